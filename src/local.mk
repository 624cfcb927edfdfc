libwprof_a_SOURCES = \
	src/base/alloc.c src/base/alloc.h src/base/array.c src/base/array.h src/base/clock.h \
	src/base/completion.h src/base/error.c src/base/error.h src/base/glob.c src/base/glob.h \
	src/base/macros.h src/base/random.h src/base/strings.c src/base/strings.h src/base/table.c \
	src/base/table.h src/base/text.c src/base/text.h src/base/timeout.c src/base/timeout.h \
	src/base/token_bucket.h \
	src/arch/arch.c src/arch/arch.h src/arch/code.h src/arch/native.h src/arch/syscalls.c \
	src/arch/syscalls.h src/arch/x86/x86.h src/arch/x86/x86_abi.c src/arch/x86/x86_decode.c \
	src/arch/x86/x86_native.c src/arch/x86/x86_sizes.h \
	src/process/access.c src/process/access.h src/process/cgroup.c src/process/cgroup.h \
	src/process/cgroup_mounts.c src/process/cgroup_mounts.h src/process/child.c src/process/child.h \
	src/process/guard.c src/process/guard.h src/process/launch.c src/process/launch.h src/process/libc.c \
	src/process/libc.h src/process/maps.c src/process/maps.h src/process/memory.c src/process/memory.h \
	src/process/proc.c src/process/proc.h src/process/refusal.c src/process/refusal.h \
	src/process/snapshot.c src/process/snapshot.h src/process/stuck.c \
	src/process/stuck.h src/process/task.c src/process/task.h \
	src/sampler/blocked.c src/sampler/blocked.h src/sampler/budget.h src/sampler/discovery.c \
	src/sampler/discovery.h src/sampler/event.c src/sampler/event.h src/sampler/fd_cache.c \
	src/sampler/fd_cache.h src/sampler/hazards.c src/sampler/hazards.h src/sampler/idle.c \
	src/sampler/idle.h src/sampler/interrupts.c src/sampler/interrupts.h src/sampler/maps_cache.c \
	src/sampler/maps_cache.h src/sampler/mode.h src/sampler/perf.c src/sampler/perf.h \
	src/sampler/perf_sampling.c src/sampler/perf_sampling.h src/sampler/policy.c src/sampler/policy.h \
	src/sampler/sampler.c src/sampler/sampler.h src/sampler/sampler_state.c src/sampler/sampler_state.h \
	src/sampler/syscall_restart.c src/sampler/syscall_restart.h src/sampler/syscall_rules.c \
	src/sampler/syscall_rules.h src/sampler/system_load.c src/sampler/system_load.h \
	src/sampler/target_set.c src/sampler/target_set.h src/sampler/target_state.h \
	src/sampler/target_thread.c src/sampler/target_thread.h src/sampler/tick.c src/sampler/tick.h \
	src/sampler/tick_timer.c src/sampler/tick_timer.h src/sampler/tracer.c src/sampler/tracer.h \
	src/sampler/visit.c src/sampler/visit.h src/sampler/worker.c src/sampler/worker.h \
	src/symbols/address_space.c src/symbols/address_space.h src/symbols/cfi.c src/symbols/cfi.h \
	src/symbols/debug_files.c src/symbols/debug_files.h src/symbols/demangle.c src/symbols/demangle.h \
	src/symbols/download.c src/symbols/download.h src/symbols/elf_file.c src/symbols/elf_file.h \
	src/symbols/fde_index.c src/symbols/fde_index.h src/symbols/fs_context.c src/symbols/fs_context.h \
	src/symbols/image.c src/symbols/image.h src/symbols/image_cache.c src/symbols/image_cache.h \
	src/symbols/kallsyms.c src/symbols/kallsyms.h src/symbols/mapped_file.c src/symbols/mapped_file.h \
	src/symbols/missing.c src/symbols/plt.c src/symbols/plt.h src/symbols/safe_open.c \
	src/symbols/safe_open.h src/symbols/sorted.c src/symbols/sorted.h src/symbols/source.c \
	src/symbols/source.h src/symbols/symbols.c src/symbols/symbols.h src/symbols/symtab.c \
	src/symbols/symtab.h \
	src/unwind/candidate.c src/unwind/candidate.h src/unwind/cfi_apply.c src/unwind/insn_analysis.c \
	src/unwind/insn_analysis.h src/unwind/libunwind.c src/unwind/libunwind.h src/unwind/pc_cache.c \
	src/unwind/pc_cache.h src/unwind/runtime.h src/unwind/stack_copy.c src/unwind/stack_copy.h \
	src/unwind/step.c src/unwind/step.h src/unwind/unwind.c src/unwind/unwind.h \
	src/unwind/unwind_types.h src/unwind/walk.c src/unwind/walk.h \
	src/runtimes/go/go_amd64.c src/runtimes/go/go_amd64.h src/runtimes/go/go_batch.c \
	src/runtimes/go/go_batch.h src/runtimes/go/go_layout.c src/runtimes/go/go_layout.h \
	src/runtimes/go/go_module.c src/runtimes/go/go_module.h src/runtimes/go/go_ops.c \
	src/runtimes/go/go_ops.h src/runtimes/go/go_pc_cache.c src/runtimes/go/go_pc_cache.h \
	src/runtimes/go/go_process.c src/runtimes/go/go_process.h src/runtimes/go/go_runtime.c \
	src/runtimes/go/go_runtime.h src/runtimes/go/go_scan.c src/runtimes/go/go_scan.h \
	src/runtimes/go/go_step.c src/runtimes/go/go_step.h src/runtimes/go/go_table.c \
	src/runtimes/go/go_table.h src/runtimes/go/go_thread.c src/runtimes/go/go_thread.h \
	src/runtimes/perfmap/jit_map.c src/runtimes/perfmap/jit_map.h src/runtimes/perfmap/perfmap.c \
	src/runtimes/perfmap/perfmap.h src/runtimes/runtimes.c src/runtimes/runtimes.h \
	src/waits/deadlock_detector.c src/waits/deadlock_detector.h src/waits/fd_index.c \
	src/waits/fd_index.h src/waits/fd_waits.c src/waits/fd_waits.h src/waits/file_locks.c \
	src/waits/file_locks.h src/waits/futex_caller.c src/waits/futex_caller.h src/waits/poll_sets.c \
	src/waits/poll_sets.h src/waits/probe/descriptor.c src/waits/probe/descriptor.h \
	src/waits/probe/futex.c src/waits/probe/futex.h src/waits/probe/kernel_stack.c \
	src/waits/probe/kernel_stack.h src/waits/probe/owner_poll.c src/waits/probe/owner_poll.h \
	src/waits/probe/probe.c src/waits/probe/probe.h src/waits/rate_limit.c src/waits/rate_limit.h \
	src/waits/registry.c src/waits/registry.h src/waits/resolver.c src/waits/resolver.h \
	src/waits/socket_list.c src/waits/socket_list.h src/waits/socket_query.c src/waits/socket_query.h \
	src/waits/sockets.c src/waits/sockets.h src/waits/thread_wait.h src/waits/wait_graph.c \
	src/waits/wait_graph.h src/waits/waiter.h src/waits/waiter_index.c src/waits/waiter_index.h \
	src/profile/compact.c src/profile/compact.h src/profile/copier.c src/profile/copier.h \
	src/profile/memo.h src/profile/profile.c src/profile/profile.h src/profile/resource.c \
	src/profile/resource.h src/profile/schema.c src/profile/schema.h src/profile/stall_log.c \
	src/profile/stall_log.h src/profile/summary.c src/profile/summary.h src/profile/timeline.c \
	src/profile/timeline.h src/profile/window.c src/profile/window.h \
	src/collect/blame.c src/collect/blame.h src/collect/blame_probe.c src/collect/blame_probe.h \
	src/collect/collector.c src/collect/collector.h src/collect/config.h src/collect/hooks.c \
	src/collect/hooks.h src/collect/reconcile.c src/collect/reconcile.h src/collect/run_stats.c \
	src/collect/run_stats.h src/collect/runtime_tasks.c src/collect/runtime_tasks.h \
	src/collect/session.c src/collect/session.h src/collect/symbolizer.c src/collect/symbolizer.h \
	src/collect/thread_table.c src/collect/thread_table.h src/collect/time_account.c \
	src/collect/time_account.h \
	src/analysis/breakdown.c src/analysis/breakdown.h src/analysis/category.c src/analysis/category.h \
	src/analysis/classify.c src/analysis/classify.h src/analysis/command_name.c \
	src/analysis/command_name.h src/analysis/frame_class.c src/analysis/frame_class.h \
	src/analysis/functions.c src/analysis/functions.h src/analysis/idleness.c src/analysis/idleness.h \
	src/analysis/key_frames.c src/analysis/key_frames.h src/analysis/label.c src/analysis/label.h \
	src/analysis/query.c src/analysis/query.h src/analysis/stalls.c src/analysis/stalls.h \
	src/analysis/tree.c src/analysis/tree.h \
	src/formats/caption.c src/formats/caption.h src/formats/flat_tree.c src/formats/flat_tree.h \
	src/formats/folded.c src/formats/folded_reader.c src/formats/folded_reader.h src/formats/format.c \
	src/formats/format.h src/formats/html.c src/formats/infile.c src/formats/infile.h \
	src/formats/pprof.c src/formats/quote.c src/formats/quote.h src/formats/recording_reader.c \
	src/formats/recording_reader.h src/formats/recording_wire.c src/formats/recording_wire.h \
	src/formats/recording_writer.c src/formats/recording_writer.h src/formats/report/dump.c \
	src/formats/report/phrase.c src/formats/report/phrase.h src/formats/report/printer.c \
	src/formats/report/printer.h src/formats/report/report.c src/formats/report/section_commands.c \
	src/formats/report/section_diff.c src/formats/report/section_functions.c \
	src/formats/report/section_notices.c src/formats/report/section_threads.c \
	src/formats/report/section_waits.c src/formats/report/sections.h src/formats/speedscope.c \
	src/formats/svg.c src/formats/trace_event.c src/formats/tracks.c src/formats/tracks.h \
	src/formats/web_data.c src/formats/web_data.h \
	src/output/atomic_file.c src/output/atomic_file.h src/output/file_series.c src/output/file_series.h \
	src/output/output.c src/output/output.h src/output/period.c src/output/period.h src/output/sink.c \
	src/output/sink.h src/output/stats.c src/output/stats.h \
	src/ui/canvas.c src/ui/canvas.h src/ui/describe.c src/ui/describe.h src/ui/header.c src/ui/header.h \
	src/ui/history.c src/ui/history.h src/ui/keys.c src/ui/keys.h src/ui/list.c src/ui/list.h \
	src/ui/live.c src/ui/live.h src/ui/model.c src/ui/model.h src/ui/paths.c src/ui/paths.h \
	src/ui/picker.c src/ui/picker.h src/ui/prompt.c src/ui/prompt.h src/ui/pty.c src/ui/pty.h \
	src/ui/save_dialog.c src/ui/save_dialog.h src/ui/signal_restore.c src/ui/signal_restore.h \
	src/ui/sparkline.c src/ui/sparkline.h src/ui/terminal.c src/ui/terminal.h src/ui/transcript.c \
	src/ui/transcript.h src/ui/ui.c src/ui/ui.h src/ui/view.h src/ui/view_calls.c src/ui/view_flame.c \
	src/ui/view_functions.c src/ui/view_help.c src/ui/view_output.c src/ui/view_stacks.c \
	src/ui/view_threads.c src/ui/view_tree.c src/ui/view_waits.c \
	src/cli/message.c src/cli/message.h src/cli/options.c src/cli/options.h src/cli/pick.c \
	src/cli/pick.h src/cli/profile_file.c src/cli/profile_file.h src/cli/results.c src/cli/results.h \
	src/cli/run.c src/cli/run.h src/cli/run_summary.c src/cli/run_summary.h src/cli/signals.c \
	src/cli/signals.h src/cli/targets.c src/cli/targets.h src/cli/values.c src/cli/values.h
