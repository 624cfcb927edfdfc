libwprof_a_SOURCES += \
	src/arch/arch.c src/arch/arch.h src/arch/code.h src/arch/native.h src/arch/syscalls.c \
	src/arch/syscalls.h src/arch/x86/x86.h src/arch/x86/x86_abi.c src/arch/x86/x86_decode.c \
	src/arch/x86/x86_native.c src/arch/x86/x86_sizes.h
