libwprof_a_SOURCES += \
	src/profile/compact.c src/profile/compact.h src/profile/copier.c src/profile/copier.h \
	src/profile/memo.h src/profile/profile.c src/profile/profile.h src/profile/resource.c \
	src/profile/resource.h src/profile/schema.c src/profile/schema.h src/profile/stall_log.c \
	src/profile/stall_log.h src/profile/summary.c src/profile/summary.h src/profile/timeline.c \
	src/profile/timeline.h src/profile/window.c src/profile/window.h src/profile/merge.c src/profile/merge.h \
	src/profile/run_labels.c src/profile/run_labels.h src/profile/wake_event.h
