libwprof_a_SOURCES += \
	src/analysis/breakdown.c src/analysis/breakdown.h src/analysis/category.c src/analysis/category.h \
	src/analysis/classify.c src/analysis/classify.h src/analysis/command_name.c \
	src/analysis/command_name.h src/analysis/conditions.c src/analysis/conditions.h src/analysis/cue.c \
	src/analysis/cue.h src/analysis/finder.c src/analysis/finder.h src/analysis/finding.c \
	src/analysis/finding.h src/analysis/findings.c src/analysis/findings.h src/analysis/frame_class.c \
	src/analysis/frame_class.h src/analysis/functions.c src/analysis/functions.h src/analysis/hot_spot.c \
	src/analysis/hot_spot.h src/analysis/idleness.c src/analysis/idleness.h src/analysis/key_frames.c \
	src/analysis/key_frames.h src/analysis/label.c src/analysis/label.h src/analysis/purpose.c \
	src/analysis/purpose.h src/analysis/query.c src/analysis/query.h src/analysis/script_name.c \
	src/analysis/script_name.h src/analysis/sentence.c src/analysis/sentence.h src/analysis/stalls.c \
	src/analysis/stalls.h src/analysis/startup.c src/analysis/startup.h src/analysis/tree.c \
	src/analysis/tree.h src/analysis/wording.c src/analysis/wording.h \
	src/analysis/gain/costs.c src/analysis/gain/costs.h src/analysis/gain/critical_path.c \
	src/analysis/gain/critical_path.h src/analysis/gain/gain.c src/analysis/gain/gain.h \
	src/analysis/gain/wake_graph.c src/analysis/gain/wake_graph.h \
	src/analysis/incidents.c src/analysis/incidents.h
