libwprof_a_SOURCES += \
	src/unwind/candidate.c src/unwind/candidate.h src/unwind/cfi_apply.c src/unwind/insn_analysis.c \
	src/unwind/insn_analysis.h src/unwind/libunwind.c src/unwind/libunwind.h src/unwind/pc_cache.c \
	src/unwind/pc_cache.h src/unwind/runtime.h src/unwind/script_frames.c src/unwind/script_frames.h \
	src/unwind/stack_copy.c src/unwind/stack_copy.h src/unwind/step.c src/unwind/step.h \
	src/unwind/symbolic.c src/unwind/symbolic.h src/unwind/unwind.c src/unwind/unwind.h \
	src/unwind/unwind_types.h src/unwind/walk.c src/unwind/walk.h
