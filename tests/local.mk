# Every tests/FOLDER/NAME.sh is a test, except the helpers in tests/lib.  They are added through eval,
# because Automake would read the words of the wildcard expression as file names.
SHELL_TESTS = $(filter-out tests/lib/%,$(patsubst $(srcdir)/%,%,$(sort $(wildcard $(srcdir)/tests/*/*.sh))))
TESTS = $(UNIT_TESTS)
$(eval TESTS += $(SHELL_TESTS))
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

# For scripts/compare-gdb.
EXTRA_PROGRAMS += tests/unwind_stopped
tests_unwind_stopped_SOURCES = tests/unwind_stopped.c tests/tracee.h
tests_unwind_stopped_LDADD = libwprof.a $(DEPS_LIBS)

# scripts/fuzz puts libFuzzer in the place of FUZZ_MAIN.
FUZZ_MAIN = $(srcdir)/tests/fuzz-main.c
FUZZERS = $(patsubst $(srcdir)/%.c,%.fuzzer,$(wildcard $(srcdir)/tests/fuzz/*.c))
tests/fuzz/%.fuzzer: tests/fuzz/%.c tests/fuzz/fake_target.h tests/fuzz-main.c libwprof.a
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(COMPILE) $(LDFLAGS) -o $@ $< $(FUZZ_MAIN) libwprof.a $(DEPS_LIBS) $(LIBS)
tests/fuzz/replay.log: $(FUZZERS)

EXTRA_DIST += $(SHELL_TESTS) tests/.shellcheckrc tests/README tests/bench tests/compare-gdb.py tests/fuzz \
	tests/fuzz-main.c tests/install.sh tests/static.sh tests/golden tests/guest tests/lib tests/targets \
	tests/unit/screens.txt tests/web
