libwprof_a_SOURCES += \
	src/arch/arch.c src/arch/arch.h src/arch/code.h src/arch/native.h src/arch/syscalls.c \
	src/arch/syscalls.h

# Any CPU can build this decoder, so that it is tested everywhere.
libwprof_a_SOURCES += src/arch/arm64/arm64.h src/arch/arm64/arm64_decode.c

if ARM64
libwprof_a_SOURCES += src/arch/arm64/arm64_abi.c src/arch/arm64/arm64_native.c src/arch/arm64/arm64_sizes.h
BUILT_SOURCES = src/arch/calls_arm64.inc
else
libwprof_a_SOURCES += \
	src/arch/x86/x86.h src/arch/x86/x86_abi.c src/arch/x86/x86_decode.c src/arch/x86/x86_native.c \
	src/arch/x86/x86_sizes.h
BUILT_SOURCES = src/arch/calls_32.inc src/arch/calls_64.inc
endif

# The names of system calls, from the kernel's headers.  aarch64's define some of them as other macros.
src/arch/calls_%.inc:
	$(AM_V_GEN)$(MKDIR_P) src/arch && include='#include <asm/unistd$(subst _arm64,,_$*).h>' && \
	{ echo "$$include" && echo "$$include" | $(CPP) $(CPPFLAGS) -dM - | \
		sed -n '/__NR_syscalls/d; s/^#define __NR_\([a-z0-9_]*\) .*/[__NR_\1] = "\1",/p'; } | \
	$(CPP) $(CPPFLAGS) -P - | grep '^\[' | sort >$@.tmp && test -s $@.tmp && mv $@.tmp $@
