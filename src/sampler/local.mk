libwprof_a_SOURCES += \
	src/sampler/behaviour.c src/sampler/behaviour.h \
	src/sampler/blocked.c src/sampler/blocked.h src/sampler/budget.h src/sampler/discovery.c \
	src/sampler/discovery.h src/sampler/event.c src/sampler/event.h src/sampler/exited_cpu.c src/sampler/exited_cpu.h \
	src/sampler/exec_reaper.c src/sampler/exec_reaper.h src/sampler/fd_cache.c \
	src/sampler/fd_cache.h src/sampler/hazards.c src/sampler/hazards.h src/sampler/idle.c \
	src/sampler/idle.h src/sampler/interrupts.c src/sampler/interrupts.h src/sampler/maps_cache.c \
	src/sampler/maps_cache.h src/sampler/mode.h src/sampler/perf.c src/sampler/perf.h \
	src/sampler/perf_sampling.c src/sampler/perf_sampling.h src/sampler/policy.c src/sampler/policy.h \
	src/sampler/perf_ring.c src/sampler/perf_ring.h src/sampler/queued.c src/sampler/queued.h \
	src/sampler/restart_doubt.c src/sampler/restart_doubt.h \
	src/sampler/sampler.c src/sampler/sampler.h src/sampler/sampler_state.c src/sampler/sampler_state.h \
	src/sampler/syscall_restart.c src/sampler/syscall_restart.h src/sampler/syscall_rules.c \
	src/sampler/syscall_rules.h src/sampler/system_load.c src/sampler/system_load.h \
	src/sampler/target_set.c src/sampler/target_set.h src/sampler/target_state.h \
	src/sampler/target_thread.c src/sampler/target_thread.h src/sampler/tick.c src/sampler/tick.h \
	src/sampler/tick_timer.c src/sampler/tick_timer.h src/sampler/tracer.c src/sampler/tracer.h \
	src/sampler/visit.c src/sampler/visit.h src/sampler/worker.c src/sampler/worker.h
