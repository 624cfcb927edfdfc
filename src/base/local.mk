libwprof_a_SOURCES += \
	src/base/alloc.c src/base/alloc.h src/base/array.c src/base/array.h src/base/clock.h \
	src/base/compat.h src/base/completion.h src/base/error.c src/base/error.h src/base/glob.c \
	src/base/glob.h src/base/linkage.h src/base/macros.h src/base/random.h src/base/strings.c \
	src/base/strings.h src/base/table.c src/base/table.h src/base/text.c src/base/text.h \
	src/base/timeout.c src/base/timeout.h src/base/token_bucket.h
