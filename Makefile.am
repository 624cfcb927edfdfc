AM_CPPFLAGS = -include config.h -iquote $(top_srcdir)/src -iquote $(top_builddir)/src $(DEPS_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fexceptions -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wvla -Wundef -Wno-missing-field-initializers $(WARNINGS) $(WERROR)
LDADD = libwprof.a $(DEPS_LIBS) $(CMOCKA_LIBS)

noinst_LIBRARIES = libwprof.a
libwprof_a_SOURCES =
bin_PROGRAMS =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
UNIT_TESTS =
SHELL_TESTS =

check_PROGRAMS += $(UNIT_TESTS)
EXTRA_DIST += $(SHELL_TESTS) tests/lib.sh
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

# For clang-tidy and clangd.
compile_flags.txt: Makefile $(BUILT_SOURCES)
	$(AM_V_GEN)printf '%s\n' -I. $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) -Wno-unknown-warning-option >$@
CLEANFILES += compile_flags.txt

include .am/core.am
include .am/unwind.am
include .am/go.am
include .am/waits.am
include .am/profile.am
include .am/formats.am
include .am/ui.am
include .am/project.am
include .am/report.am
