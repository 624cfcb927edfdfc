libwprof_a_SOURCES += \
	src/formats/caption.c src/formats/caption.h src/formats/flat_tree.c src/formats/flat_tree.h \
	src/formats/folded.c src/formats/folded_reader.c src/formats/folded_reader.h src/formats/format.c \
	src/formats/format.h src/formats/html.c src/formats/infile.c src/formats/infile.h src/formats/json.c \
	src/formats/pprof.c src/formats/quote.c src/formats/quote.h src/formats/recording_reader.c \
	src/formats/recording_reader.h src/formats/recording_wire.c src/formats/recording_wire.h \
	src/formats/recording_writer.c src/formats/recording_writer.h src/formats/report/dump.c \
	src/formats/report/phrase.c src/formats/report/phrase.h src/formats/report/printer.c \
	src/formats/report/printer.h src/formats/report/report.c src/formats/report/section_commands.c \
	src/formats/report/section_diff.c src/formats/report/section_findings.c \
	src/formats/report/section_functions.c src/formats/report/section_notices.c \
	src/formats/report/section_gains.c src/formats/report/section_threads.c src/formats/report/section_waits.c \
	src/formats/report/sections.h src/formats/speedscope.c src/formats/svg.c src/formats/trace_event.c \
	src/formats/tracks.c src/formats/tracks.h src/formats/web_data.c src/formats/web_data.h src/formats/web_findings.c \
	src/formats/web_findings.h src/formats/foreign.c src/formats/foreign.h src/formats/pprof_reader.c \
	src/formats/pprof_reader.h src/formats/pprof_wire.h src/formats/proto_reader.c \
	src/formats/proto_reader.h src/formats/stack_parser.c src/formats/stack_parser.h \
	src/formats/pprof_index.c src/formats/pprof_index.h src/formats/pprof_stacks.c src/formats/pprof_stacks.h \
	src/formats/pprof_values.c src/formats/pprof_values.h src/formats/varint.h
