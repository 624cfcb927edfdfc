AM_CPPFLAGS = -include config.h -iquote $(top_srcdir)/src -iquote $(top_builddir)/src \
	$(DEPS_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fexceptions -Wall -Wextra -Wshadow -Wconversion -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wvla -Wundef \
	-Wno-missing-field-initializers $(WARNINGS) $(WERROR)
LDADD = libtest.a libwprof.a $(DEPS_LIBS) $(CMOCKA_LIBS)

## The program

bin_PROGRAMS = wprof
wprof_SOURCES = src/cli/main.c
wprof_LDADD = libwprof.a $(DEPS_LIBS)

noinst_LIBRARIES = libwprof.a
libwprof_a_SOURCES =
include src/base/local.mk
include src/arch/local.mk
include src/process/local.mk
include src/sampler/local.mk
include src/symbols/local.mk
include src/unwind/local.mk
include src/runtimes/local.mk
include src/waits/local.mk
include src/profile/local.mk
include src/wakers/local.mk
include src/collect/local.mk
include src/analysis/local.mk
include src/formats/local.mk
include src/output/local.mk
include src/ui/local.mk
include src/cli/local.mk

web_files = \
	src/formats/web/cards.css src/formats/web/colours.css src/formats/web/data.js \
	src/formats/web/dom.js src/formats/web/embed.sh src/formats/web/figures.js \
	src/formats/web/filters.js src/formats/web/flame.js src/formats/web/model.js \
	src/formats/web/page.css src/formats/web/page.html src/formats/web/page.js \
	src/formats/web/picture.css src/formats/web/picture.js src/formats/web/ruler.js \
	src/formats/web/spans.js src/formats/web/stalls.js src/formats/web/states.js \
	src/formats/web/tables.js src/formats/web/threads.js src/formats/web/tiles.js \
	src/formats/web/toolbar.js src/formats/web/view.js
nodist_libwprof_a_SOURCES = web_files.c
web_files.c: $(web_files)
	$(AM_V_GEN)$(SHELL) $(srcdir)/src/formats/web/embed.sh >$@.new && mv $@.new $@

## What is installed beside it

dist_doc_DATA = README
dist_man_MANS = man/wprof.1 man/wprof.5 man/wprof.7

# The completions follow --program-suffix and its like.
bashdir = $(datadir)/bash-completion/completions
zshdir = $(datadir)/zsh/site-functions
installed_name = $(shell echo wprof | $(SED) '$(transform)')
bash_completion = $(DESTDIR)$(bashdir)/$(installed_name)
zsh_completion = $(DESTDIR)$(zshdir)/_$(installed_name)
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(bashdir)' '$(DESTDIR)$(zshdir)'
	$(INSTALL_DATA) $(srcdir)/scripts/completion/wprof.bash '$(bash_completion)'
	$(INSTALL_DATA) $(srcdir)/scripts/completion/wprof.zsh '$(zsh_completion)'
	$(SED) -i '/^complete \|^.compdef /s/wprof$$/$(installed_name)/' \
		'$(bash_completion)' '$(zsh_completion)'
uninstall-local:
	rm -f '$(bash_completion)' '$(zsh_completion)'

## For the scripts

EXTRA_PROGRAMS = scripts/demo
scripts_demo_LDADD =

# For clang-tidy and clangd.
compile_flags.txt: Makefile $(BUILT_SOURCES)
	$(AM_V_GEN)printf '%s\n' -I. $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) -Wno-unknown-warning-option >$@

CLEANFILES = $(BUILT_SOURCES) $(EXTRA_PROGRAMS) $(FUZZERS) compile_flags.txt screens.new web_files.c
EXTRA_DIST = $(web_files) .ci/run .clang-format .clang-tidy src/README scripts/compare-gain \
	scripts/bench scripts/compare-gdb scripts/completion scripts/deb scripts/distros \
	scripts/fuzz scripts/guest scripts/lib.sh scripts/lint scripts/packages.txt scripts/roots.sh scripts/run \
	scripts/runtimes.txt scripts/static scripts/stress scripts/test

## Tests

include tests/unit/local.mk
include tests/local.mk

# A folder is taken from the build tree as well.
dist-hook:
	cd $(distdir) && rm -f $(FUZZERS)
