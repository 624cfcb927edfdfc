libwprof_a_SOURCES += \
	src/process/access.c src/process/access.h src/process/cgroup.c src/process/cgroup.h \
	src/process/cgroup_mounts.c src/process/cgroup_mounts.h src/process/child.c src/process/child.h \
	src/process/guard.c src/process/guard.h src/process/late_read.c src/process/late_read.h \
	src/process/launch.c src/process/launch.h src/process/libc.c src/process/libc.h src/process/maps.c \
	src/process/maps.h src/process/memory.c src/process/memory.h src/process/proc.c src/process/proc.h \
	src/process/refusal.c src/process/refusal.h src/process/runtime_wait.h src/process/snapshot.c \
	src/process/snapshot.h src/process/stuck.c src/process/stuck.h src/process/task.c src/process/task.h \
	src/process/name_match.c src/process/name_match.h
