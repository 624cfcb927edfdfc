UNIT_TESTS = \
	tests/unit/cgroup tests/unit/futex tests/unit/graph tests/unit/long_runs tests/unit/options \
	tests/unit/queries tests/unit/refusal tests/unit/report tests/unit/round_trips tests/unit/scatter \
	tests/unit/screens tests/unit/table tests/unit/text tests/unit/view tests/unit/waits \
	tests/unit/weigher

check_PROGRAMS = $(UNIT_TESTS) tests/bench/unwind tests/bench/view tests/stepper
sketch = tests/unit/sketch.c tests/unit/sketch.h
stage = tests/unit/stage.c tests/unit/stage.h
tests_bench_view_SOURCES = tests/bench/view.c $(stage)
tests_stepper_SOURCES = tests/stepper.c tests/tracee.h
tests_unit_long_runs_SOURCES = tests/unit/long_runs.c $(sketch)
tests_unit_queries_SOURCES = tests/unit/queries.c $(sketch)
tests_unit_report_SOURCES = tests/unit/report.c tests/unit/reading.c tests/unit/reading.h
tests_unit_round_trips_SOURCES = tests/unit/round_trips.c $(sketch)
tests_unit_screens_SOURCES = tests/unit/screens.c $(stage)
tests_unit_view_SOURCES = tests/unit/view.c $(stage)
