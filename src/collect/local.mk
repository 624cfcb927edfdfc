libwprof_a_SOURCES += \
	src/collect/blame_caps.c src/collect/blame_caps.h \
	src/collect/blame.c src/collect/blame.h src/collect/blame_probe.c src/collect/blame_probe.h \
	src/collect/collector.c src/collect/collector.h src/collect/config.h src/collect/hooks.c \
	src/collect/hooks.h src/collect/reconcile.c src/collect/reconcile.h src/collect/run_stats.c \
	src/collect/run_stats.h src/collect/runtime_tasks.c src/collect/runtime_tasks.h \
	src/collect/session.c src/collect/session.h src/collect/symbolizer.c src/collect/symbolizer.h \
	src/collect/thread_table.c src/collect/thread_table.h src/collect/time_account.c \
	src/collect/time_account.h \
	src/collect/thread_past.c src/collect/thread_past.h src/collect/wake_chain.c src/collect/wake_chain.h \
	src/collect/wake_join.c src/collect/wake_join.h src/collect/tail_call.c src/collect/tail_call.h \
	src/collect/external_processes.c src/collect/external_processes.h src/collect/kernel_frames.c \
	src/collect/kernel_frames.h src/collect/thread_spans.c src/collect/thread_spans.h \
	src/collect/thread_table_renumber.c src/collect/held_spans.c src/collect/held_spans.h
