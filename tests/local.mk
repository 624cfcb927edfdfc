SHELL_TESTS = \
	tests/browser.sh tests/canary.sh tests/closing.sh tests/debug_files.sh tests/detach.sh \
	tests/folded.sh tests/foreign.sh tests/fuzz.sh tests/go.sh tests/goroutines.sh tests/hostile.sh \
	tests/hostile_files.sh tests/images.sh tests/job_build.sh tests/job_container.sh \
	tests/job_stalls.sh tests/launch.sh tests/live.sh tests/outputs.sh tests/recording.sh \
	tests/refusals.sh tests/scarcity.sh tests/stacks.sh tests/truth.sh tests/usage.sh tests/viewers.sh \
	tests/waits_blame.sh tests/waits_channels.sh tests/waits_locks.sh

TESTS = $(UNIT_TESTS) $(SHELL_TESTS)
TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
LOG_COMPILER = timeout -k 5 120
SH_LOG_COMPILER = timeout -k 5 600 bash
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP WPROF_BUILD='$(abs_top_builddir)' \
	WPROF_SOURCE='$(abs_top_srcdir)';

if !HAVE_CMOCKA
check_DATA = cmocka-is-missing
cmocka-is-missing:
	@echo "The tests need cmocka: install libcmocka-dev, then run configure again." >&2; exit 1
endif

# scripts/fuzz puts libFuzzer in the place of FUZZ_MAIN.
FUZZ_MAIN = $(srcdir)/tests/fuzz-main.c
FUZZERS = $(patsubst $(srcdir)/%.c,%.fuzzer,$(wildcard $(srcdir)/tests/fuzz/*.c))
tests/fuzz/%.fuzzer: tests/fuzz/%.c tests/fuzz-main.c libwprof.a
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(COMPILE) $(LDFLAGS) -o $@ $< $(FUZZ_MAIN) libwprof.a $(DEPS_LIBS) $(LIBS)
tests/fuzz.log: $(FUZZERS)

EXTRA_DIST += $(SHELL_TESTS) tests/bench/textbook.c tests/fuzz tests/fuzz-main.c tests/install.sh \
	tests/lib tests/samples tests/targets tests/unit/screens.txt tests/web
