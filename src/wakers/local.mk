libwprof_a_SOURCES += \
	src/wakers/disarmer.c src/wakers/disarmer.h \
	src/wakers/tracefs.c src/wakers/tracefs.h src/wakers/wake_ring.c src/wakers/wake_ring.h \
	src/wakers/wake_source.c src/wakers/wake_source.h src/wakers/wake_state.h \
	src/wakers/wake_trace.c src/wakers/wake_trace.h src/wakers/watchpoints.c src/wakers/watchpoints.h
