UNIT_TESTS = \
	tests/unit/arch tests/unit/arm64 tests/unit/backoff tests/unit/behaviour tests/unit/blame tests/unit/cgroup \
	tests/unit/collector tests/unit/exec_reaper tests/unit/findings tests/unit/flat_tree tests/unit/futex tests/unit/gain tests/unit/long_runs tests/unit/options tests/unit/policy \
	tests/unit/queries tests/unit/refusal tests/unit/report tests/unit/restart tests/unit/round_trips tests/unit/sampler tests/unit/scatter \
	tests/unit/screens tests/unit/signals tests/unit/table tests/unit/text tests/unit/time_account tests/unit/view \
	tests/unit/view_parts tests/unit/waits

check_LIBRARIES = libtest.a
libtest_a_SOURCES = \
	tests/unit/lib/fake_profile.c tests/unit/lib/fake_profile.h \
	tests/unit/lib/unit.h tests/unit/lib/view_fixture.c tests/unit/lib/view_fixture.h

check_PROGRAMS = $(UNIT_TESTS) tests/bench/unwind tests/bench/view tests/stepper
tests_stepper_SOURCES = tests/stepper.c tests/tracee.h
