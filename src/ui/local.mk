libwprof_a_SOURCES += \
	src/ui/canvas.c src/ui/canvas.h src/ui/conclusions.c src/ui/conclusions.h \
	src/ui/describe.c src/ui/describe.h src/ui/header.c src/ui/header.h \
	src/ui/history.c src/ui/history.h src/ui/keys.c src/ui/keys.h src/ui/list.c src/ui/list.h \
	src/ui/live.c src/ui/live.h src/ui/model.c src/ui/model.h src/ui/paths.c src/ui/paths.h \
	src/ui/picker.c src/ui/picker.h src/ui/prompt.c src/ui/prompt.h src/ui/pty.c src/ui/pty.h \
	src/ui/save_dialog.c src/ui/save_dialog.h src/ui/signal_restore.c src/ui/signal_restore.h \
	src/ui/sparkline.c src/ui/sparkline.h src/ui/terminal.c src/ui/terminal.h src/ui/transcript.c \
	src/ui/transcript.h src/ui/ui.c src/ui/ui.h src/ui/view.h src/ui/view_calls.c src/ui/view_flame.c \
	src/ui/view_functions.c src/ui/view_help.c src/ui/view_output.c src/ui/view_stacks.c \
	src/ui/view_threads.c src/ui/view_tree.c src/ui/view_waits.c
