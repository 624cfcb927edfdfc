AM_CPPFLAGS = -include config.h -iquote $(top_srcdir)/src -iquote $(top_builddir)/src \
	$(DEPS_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fexceptions -Wall -Wextra -Wshadow -Wconversion -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wvla -Wundef \
	-Wno-missing-field-initializers $(WARNINGS) $(WERROR)
LDADD = libwprof.a $(DEPS_LIBS) $(CMOCKA_LIBS)

## The program

bin_PROGRAMS = wprof
wprof_SOURCES = src/cli/main.c
wprof_LDADD = libwprof.a $(DEPS_LIBS)

noinst_LIBRARIES = libwprof.a
libwprof_a_SOURCES = \
	src/base/alloc.c src/base/alloc.h src/base/array.c src/base/array.h src/base/clock.h \
	src/base/errand.c src/base/errand.h src/base/error.c src/base/error.h src/base/macros.h \
	src/base/random.h src/base/strings.c src/base/strings.h src/base/table.c src/base/table.h \
	src/base/text.c src/base/text.h \
	src/arch/arch.c src/arch/arch.h src/arch/code.h src/arch/native.h src/arch/x86.c \
	src/arch/x86_decode.c src/arch/x86_idioms.c \
	src/target/access.c src/target/access.h src/target/cgroup.c src/target/cgroup.h \
	src/target/cgroup_mounts.c src/target/cgroup_mounts.h src/target/guard.c src/target/guard.h \
	src/target/launch.c src/target/launch.h src/target/maps.c src/target/maps.h src/target/memory.c \
	src/target/memory.h src/target/proc.c src/target/proc.h src/target/refusal.c src/target/refusal.h \
	src/target/scatter.c src/target/scatter.h src/target/task.c src/target/task.h \
	src/capture/allowance.h src/capture/balance.c src/capture/balance.h src/capture/blocked.c \
	src/capture/blocked.h src/capture/calls.c src/capture/calls.h src/capture/capture.c \
	src/capture/capture.h src/capture/discovery.c src/capture/discovery.h src/capture/event.c \
	src/capture/event.h src/capture/files.c src/capture/files.h src/capture/idle.c src/capture/idle.h \
	src/capture/interrupts.c src/capture/interrupts.h src/capture/layout.c src/capture/layout.h \
	src/capture/load.c src/capture/load.h src/capture/mode.h src/capture/perf.c src/capture/perf.h \
	src/capture/repair.c src/capture/repair.h src/capture/running.c src/capture/running.h \
	src/capture/sampler.c src/capture/sampler.h src/capture/snapshot.c src/capture/snapshot.h \
	src/capture/tick.c src/capture/tick.h src/capture/ticker.c src/capture/ticker.h \
	src/capture/tracer.c src/capture/tracer.h src/capture/visit.c src/capture/visit.h \
	src/capture/watchlist.c src/capture/watchlist.h src/capture/weigher.c src/capture/weigher.h \
	src/capture/worker.c src/capture/worker.h \
	src/symbols/blob.c src/symbols/blob.h src/symbols/catalog.c src/symbols/catalog.h \
	src/symbols/cfi.c src/symbols/cfi.h src/symbols/cfi_apply.c src/symbols/debug_files.c \
	src/symbols/debug_files.h src/symbols/demangle.c src/symbols/demangle.h src/symbols/download.c \
	src/symbols/download.h src/symbols/elf_file.c src/symbols/elf_file.h src/symbols/fde_index.c \
	src/symbols/fde_index.h src/symbols/fetch.c src/symbols/fetch.h src/symbols/go_layout.c \
	src/symbols/go_layout.h src/symbols/go_module.c src/symbols/go_module.h src/symbols/go_table.c \
	src/symbols/go_table.h src/symbols/image.c src/symbols/image.h src/symbols/jit.c src/symbols/jit.h \
	src/symbols/jit_map.c src/symbols/jit_map.h src/symbols/missing.c src/symbols/plt.c \
	src/symbols/plt.h src/symbols/qualify.c src/symbols/qualify.h src/symbols/sorted.c \
	src/symbols/sorted.h src/symbols/source.c src/symbols/source.h src/symbols/space.c \
	src/symbols/space.h src/symbols/split_dwarf.c src/symbols/split_dwarf.h src/symbols/symbols.c \
	src/symbols/symbols.h src/symbols/symtab.c src/symbols/symtab.h src/symbols/viewpoint.c \
	src/symbols/viewpoint.h \
	src/unwind/go_batch.c src/unwind/go_batch.h src/unwind/go_census.c src/unwind/go_census.h \
	src/unwind/go_process.c src/unwind/go_process.h src/unwind/go_runtime.c src/unwind/go_runtime.h \
	src/unwind/go_site.c src/unwind/go_site.h src/unwind/go_state.c src/unwind/go_state.h \
	src/unwind/go_step.c src/unwind/go_step.h src/unwind/go_thread.c src/unwind/go_thread.h \
	src/unwind/go_walk.h src/unwind/libunwind.c src/unwind/libunwind.h src/unwind/recover.c \
	src/unwind/recover.h src/unwind/site.c src/unwind/site.h src/unwind/stack_copy.c \
	src/unwind/stack_copy.h src/unwind/step.c src/unwind/step.h src/unwind/trace.c src/unwind/trace.h \
	src/unwind/unwind.c src/unwind/unwind.h src/unwind/walk.c src/unwind/walk.h \
	src/waits/channels.c src/waits/channels.h src/waits/cycles.c src/waits/cycles.h \
	src/waits/descriptor.c src/waits/descriptor.h src/waits/file_locks.c src/waits/file_locks.h \
	src/waits/finding.h src/waits/futex.c src/waits/futex.h src/waits/futex_caller.c \
	src/waits/futex_caller.h src/waits/graph.c src/waits/graph.h src/waits/holders.c \
	src/waits/holders.h src/waits/kernel.c src/waits/kernel.h src/waits/pace.c src/waits/pace.h \
	src/waits/poll_sets.c src/waits/poll_sets.h src/waits/probe.c src/waits/probe.h \
	src/waits/resolver.c src/waits/resolver.h src/waits/roster.c src/waits/roster.h \
	src/waits/socket_list.c src/waits/socket_list.h src/waits/socket_query.c src/waits/socket_query.h \
	src/waits/sockets.c src/waits/sockets.h src/waits/topics.c src/waits/topics.h src/waits/waiter.h \
	src/waits/watch.c src/waits/watch.h \
	src/profile/command.c src/profile/command.h src/profile/excerpt.c src/profile/excerpt.h \
	src/profile/functions.c src/profile/functions.h src/profile/gate.c src/profile/gate.h \
	src/profile/gist.c src/profile/gist.h src/profile/glob.c src/profile/glob.h src/profile/label.c \
	src/profile/label.h src/profile/lens.c src/profile/lens.h src/profile/memo.h \
	src/profile/plumbing.c src/profile/plumbing.h src/profile/profile.c src/profile/profile.h \
	src/profile/schema.c src/profile/schema.h src/profile/stall_log.c src/profile/stall_log.h \
	src/profile/stalls.c src/profile/stalls.h src/profile/summary.c src/profile/summary.h \
	src/profile/timeline.c src/profile/timeline.h src/profile/tone.c src/profile/tone.h \
	src/profile/tree.c src/profile/tree.h \
	src/formats/caption.c src/formats/caption.h src/formats/dump.c src/formats/dump.h \
	src/formats/folded.c src/formats/folded_reader.c src/formats/folded_reader.h \
	src/formats/folded_stack.c src/formats/folded_stack.h src/formats/format.c src/formats/format.h \
	src/formats/graph.c src/formats/graph.h src/formats/html.c src/formats/infile.c \
	src/formats/infile.h src/formats/pprof.c src/formats/protobuf.c src/formats/protobuf.h \
	src/formats/quote.c src/formats/quote.h src/formats/recording_reader.c \
	src/formats/recording_reader.h src/formats/recording_wire.c src/formats/recording_wire.h \
	src/formats/recording_writer.c src/formats/recording_writer.h src/formats/speedscope.c \
	src/formats/svg.c src/formats/text.c src/formats/text_commands.c src/formats/text_diff.c \
	src/formats/text_digest.c src/formats/text_digest.h src/formats/text_functions.c \
	src/formats/text_page.c src/formats/text_page.h src/formats/text_sections.h \
	src/formats/text_threads.c src/formats/text_waits.c src/formats/trace.c src/formats/tracks.c \
	src/formats/tracks.h src/formats/web_data.c src/formats/web_data.h src/formats/web_files.h \
	src/ui/canvas.c src/ui/canvas.h src/ui/columns.c src/ui/columns.h src/ui/describe.c \
	src/ui/describe.h src/ui/header.c src/ui/header.h src/ui/input.h src/ui/keys.c src/ui/keys.h \
	src/ui/ledger.c src/ui/ledger.h src/ui/list.c src/ui/list.h src/ui/name.c src/ui/name.h \
	src/ui/paths.c src/ui/paths.h src/ui/picker.c src/ui/picker.h src/ui/prompt.c src/ui/prompt.h \
	src/ui/rescue.c src/ui/rescue.h src/ui/saver.c src/ui/saver.h src/ui/scene.c src/ui/scene.h \
	src/ui/strip.c src/ui/strip.h src/ui/terminal.c src/ui/terminal.h src/ui/transcript.c \
	src/ui/transcript.h src/ui/ui.c src/ui/ui.h src/ui/view.c src/ui/view.h src/ui/view_calls.c \
	src/ui/view_flame.c src/ui/view_functions.c src/ui/view_help.c src/ui/view_output.c \
	src/ui/view_stacks.c src/ui/view_threads.c src/ui/view_tree.c src/ui/view_waits.c \
	src/ui/wait_list.c src/ui/wait_list.h \
	src/cli/accounts.c src/cli/accounts.h src/cli/blame.c src/cli/blame.h src/cli/closing.c \
	src/cli/closing.h src/cli/collector.c src/cli/collector.h src/cli/command.c src/cli/command.h \
	src/cli/goroutines.c src/cli/goroutines.h src/cli/input.c src/cli/input.h src/cli/ledger.c \
	src/cli/ledger.h src/cli/live.c src/cli/live.h src/cli/live_pick.c src/cli/live_pty.c \
	src/cli/live_pty.h src/cli/live_wait.c src/cli/live_wait.h src/cli/message.c src/cli/message.h \
	src/cli/namer.c src/cli/namer.h src/cli/options.c src/cli/options.h src/cli/outfile.c \
	src/cli/outfile.h src/cli/outlets.c src/cli/outlets.h src/cli/outputs.c src/cli/outputs.h \
	src/cli/periods.c src/cli/periods.h src/cli/replay.c src/cli/replay.h src/cli/run.c src/cli/run.h \
	src/cli/signals.c src/cli/signals.h src/cli/sinks.c src/cli/sinks.h src/cli/targets.c \
	src/cli/targets.h src/cli/values.c src/cli/values.h

# The names of system calls, from the kernel's headers.
BUILT_SOURCES = src/arch/calls_32.inc src/arch/calls_64.inc
$(BUILT_SOURCES):
	$(AM_V_GEN)$(MKDIR_P) src/arch && bits=$$(echo $@ | tr -cd 0-9) && \
	echo "#include <asm/unistd_$$bits.h>" | $(CPP) $(CPPFLAGS) -dM - | \
	sed -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/[\2] = "\1",/p' | sort >$@.tmp && \
	test -s $@.tmp && mv $@.tmp $@

web_files = \
	src/formats/web/cards.css src/formats/web/colours.css src/formats/web/data.js \
	src/formats/web/dom.js src/formats/web/embed.sh src/formats/web/figures.js \
	src/formats/web/flame.js src/formats/web/model.js src/formats/web/page.css \
	src/formats/web/page.html src/formats/web/page.js src/formats/web/picture.css \
	src/formats/web/picture.js src/formats/web/ruler.js src/formats/web/spans.js \
	src/formats/web/tables.js src/formats/web/threads.js src/formats/web/tiles.js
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
EXTRA_DIST = $(web_files) .ci/run .clang-format .clang-tidy src/README \
	scripts/bench scripts/completion scripts/deb scripts/fuzz scripts/lib.sh scripts/lint \
	scripts/packages.txt scripts/run scripts/stress scripts/test

## Tests

include tests/unit/local.mk
include tests/local.mk

# A folder is taken from the build tree as well.
dist-hook:
	cd $(distdir) && rm -f $(FUZZERS)
