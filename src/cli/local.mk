libwprof_a_SOURCES += \
	src/cli/help.c src/cli/help.h src/cli/option_table.c src/cli/option_table.h \
	src/cli/input.c src/cli/input.h src/cli/input_sum.c src/cli/input_sum.h \
	src/cli/option_rules.c src/cli/option_rules.h \
	src/cli/message.c src/cli/message.h src/cli/options.c src/cli/options.h src/cli/pick.c \
	src/cli/pick.h src/cli/profile_file.c src/cli/profile_file.h src/cli/results.c src/cli/results.h \
	src/cli/run.c src/cli/run.h src/cli/run_summary.c src/cli/run_summary.h src/cli/signals.c \
	src/cli/signals.h src/cli/targets.c src/cli/targets.h src/cli/values.c src/cli/values.h
