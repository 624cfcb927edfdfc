libwprof_a_SOURCES += \
	src/waits/blocker_stack.c src/waits/blocker_stack.h \
	src/waits/connections.c src/waits/connections.h src/waits/conversation.c src/waits/conversation.h \
	src/waits/deadlock_detector.c src/waits/deadlock_detector.h src/waits/far_ends.c \
	src/waits/far_ends.h src/waits/fd_index.c src/waits/fd_index.h src/waits/fd_waits.c \
	src/waits/fd_waits.h src/waits/file_locks.c src/waits/file_locks.h src/waits/futex_caller.c \
	src/waits/futex_caller.h src/waits/label_set.c src/waits/label_set.h src/waits/omission.c \
	src/waits/omission.h src/waits/poll_sets.c src/waits/poll_sets.h src/waits/probe/descriptor.c \
	src/waits/probe/descriptor.h src/waits/probe/futex.c src/waits/probe/futex.h \
	src/waits/probe/kernel_stack.c src/waits/probe/kernel_stack.h src/waits/probe/nested_tids.c \
	src/waits/probe/nested_tids.h src/waits/probe/owner_poll.c src/waits/probe/owner_poll.h \
	src/waits/probe/probe.c src/waits/probe/probe.h src/waits/rate_limit.c src/waits/rate_limit.h \
	src/waits/registry.c src/waits/registry.h src/waits/resolver.c src/waits/resolver.h \
	src/waits/socket_list.c src/waits/socket_list.h src/waits/socket_query.c src/waits/socket_query.h \
	src/waits/sockets.c src/waits/sockets.h src/waits/thread_wait.h src/waits/wait_graph.c \
	src/waits/wait_graph.h src/waits/waiter.h src/waits/waiter_index.c src/waits/waiter_index.h
