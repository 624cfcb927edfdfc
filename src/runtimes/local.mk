libwprof_a_SOURCES += \
	src/runtimes/go/go_cpu.h src/runtimes/go/go_batch.c \
	src/runtimes/go/go_frame.c src/runtimes/go/go_frame.h \
	src/runtimes/go/go_batch.h src/runtimes/go/go_layout.c src/runtimes/go/go_layout.h \
	src/runtimes/go/go_module.c src/runtimes/go/go_module.h src/runtimes/go/go_ops.c \
	src/runtimes/go/go_ops.h src/runtimes/go/go_pc_cache.c src/runtimes/go/go_pc_cache.h \
	src/runtimes/go/go_process.c src/runtimes/go/go_process.h src/runtimes/go/go_runtime.c \
	src/runtimes/go/go_runtime.h src/runtimes/go/go_scan.c src/runtimes/go/go_scan.h \
	src/runtimes/go/go_step.c src/runtimes/go/go_step.h src/runtimes/go/go_table.c \
	src/runtimes/go/go_table.h src/runtimes/go/go_thread.c src/runtimes/go/go_thread.h \
	src/runtimes/perfmap/jit_map.c src/runtimes/perfmap/jit_map.h src/runtimes/perfmap/perfmap.c \
	src/runtimes/perfmap/perfmap.h src/runtimes/runtimes.c src/runtimes/runtimes.h

libwprof_a_SOURCES += \
	src/runtimes/v8/v8_amd64.c src/runtimes/v8/v8_amd64.h src/runtimes/v8/v8_cache.c \
	src/runtimes/v8/v8_cache.h src/runtimes/v8/v8_code.c src/runtimes/v8/v8_code.h \
	src/runtimes/v8/v8_copy.c src/runtimes/v8/v8_copy.h \
	src/runtimes/v8/v8_exits.c src/runtimes/v8/v8_exits.h \
	src/runtimes/v8/v8_function.c src/runtimes/v8/v8_function.h src/runtimes/v8/v8_heap.c \
	src/runtimes/v8/v8_heap.h src/runtimes/v8/v8_layout.c src/runtimes/v8/v8_layout.h \
	src/runtimes/v8/v8_names.c src/runtimes/v8/v8_names.h src/runtimes/v8/v8_ops.c \
	src/runtimes/v8/v8_ops.h src/runtimes/v8/v8_positions.c src/runtimes/v8/v8_positions.h \
	src/runtimes/v8/v8_process.h src/runtimes/v8/v8_step.c src/runtimes/v8/v8_step.h

libwprof_a_SOURCES += \
	src/runtimes/python/python_cpu.h \
	src/runtimes/python/python_advice.c src/runtimes/python/python_advice.h \
	src/runtimes/python/python_asyncio.c src/runtimes/python/python_asyncio.h \
	src/runtimes/python/python_code.c src/runtimes/python/python_code.h \
	src/runtimes/python/python_copy.c src/runtimes/python/python_copy.h \
	src/runtimes/python/python_frame.c src/runtimes/python/python_frame.h \
	src/runtimes/python/python_holder.c src/runtimes/python/python_holder.h \
	src/runtimes/python/python_layout.c src/runtimes/python/python_layout.h \
	src/runtimes/python/python_merge.c src/runtimes/python/python_merge.h \
	src/runtimes/python/python_module.c src/runtimes/python/python_module.h \
	src/runtimes/python/python_naming.c src/runtimes/python/python_naming.h \
	src/runtimes/python/python_object.c src/runtimes/python/python_object.h \
	src/runtimes/python/python_ops.c src/runtimes/python/python_ops.h \
	src/runtimes/python/python_process.h \
	src/runtimes/python/python_reader.c src/runtimes/python/python_reader.h \
	src/runtimes/python/python_runtime.c src/runtimes/python/python_runtime.h \
	src/runtimes/python/python_sampling.c src/runtimes/python/python_sampling.h \
	src/runtimes/python/python_state.c src/runtimes/python/python_state.h \
	src/runtimes/python/python_survey.c src/runtimes/python/python_survey.h \
	src/runtimes/python/python_tables.c src/runtimes/python/python_tables.h \
	src/runtimes/python/python_wait.c src/runtimes/python/python_wait.h
libwprof_a_SOURCES += \
	src/runtimes/hotspot/hotspot_amd64.c src/runtimes/hotspot/hotspot_amd64.h \
	src/runtimes/hotspot/hotspot_code.c src/runtimes/hotspot/hotspot_code.h \
	src/runtimes/hotspot/hotspot_frames.c src/runtimes/hotspot/hotspot_frames.h \
	src/runtimes/hotspot/hotspot_heap.c src/runtimes/hotspot/hotspot_heap.h \
	src/runtimes/hotspot/hotspot_locks.c src/runtimes/hotspot/hotspot_locks.h \
	src/runtimes/hotspot/hotspot_methods.c src/runtimes/hotspot/hotspot_methods.h \
	src/runtimes/hotspot/hotspot_ops.c src/runtimes/hotspot/hotspot_ops.h \
	src/runtimes/hotspot/hotspot_process.c src/runtimes/hotspot/hotspot_process.h \
	src/runtimes/hotspot/hotspot_reader.c src/runtimes/hotspot/hotspot_reader.h \
	src/runtimes/hotspot/hotspot_stamp.c src/runtimes/hotspot/hotspot_stamp.h \
	src/runtimes/hotspot/hotspot_state.c src/runtimes/hotspot/hotspot_state.h \
	src/runtimes/hotspot/hotspot_thread.c src/runtimes/hotspot/hotspot_thread.h \
	src/runtimes/hotspot/hotspot_threads.c src/runtimes/hotspot/hotspot_threads.h \
	src/runtimes/hotspot/hotspot_vm.c src/runtimes/hotspot/hotspot_vm.h \
	src/runtimes/hotspot/hotspot_walk.c src/runtimes/hotspot/hotspot_walk.h

if ARM64
libwprof_a_SOURCES += src/runtimes/go/go_arm64.c src/runtimes/python/python_arm64.c
else
libwprof_a_SOURCES += src/runtimes/go/go_amd64.c src/runtimes/python/python_amd64.c
endif
