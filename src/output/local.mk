libwprof_a_SOURCES += \
	src/output/atomic_file.c src/output/atomic_file.h src/output/file_series.c src/output/file_series.h \
	src/output/finish.h src/output/http.c src/output/http.h src/output/keeper.c src/output/keeper.h \
	src/output/output_list.c src/output/output_list.h \
	src/output/output.c src/output/output.h src/output/period.c src/output/period.h src/output/push.c \
	src/output/push.h src/output/pyroscope.c src/output/pyroscope.h src/output/sink.c src/output/sink.h
