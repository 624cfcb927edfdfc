# SPDX-License-Identifier: GPL-3.0-or-later
# Tight resource limits, missing kernel features, and programs that behave differently when traced.
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build steady && build rpc && build many_libraries && build without_syscall &&
	build many_libraries library.so -DLIBRARY -shared -fPIC &&
	build old_kernel old_kernel.so -shared -fPIC -U_FORTIFY_SOURCE && prepare_unprivileged_user ||
	bail_out

few_descriptors() {
	wrapper=(prlimit --nofile=64:64)
	tee library{1..300}.so <library.so >/dev/null && start ./many_libraries 2000 ./library[0-9]*.so &&
		attach -d 1 --capture "$1" && await_profiler && within "$(stat_of stats threads)" 2001 &&
		covers_run ';sleep_in_library;pause;' 2000 && target_is_unharmed
}
in_each_mode '2,000 threads and 300 libraries are sampled under ulimit -n 64' few_descriptors auto stop-all

# lacking FILE COMMAND...: wprof finds no file of that name in /proc.
lacking() {
	preload old_kernel.so && LACKING=$1 "${@:2}"
}

samples_steady() {
	start ./steady && attach -d 0.7 && await_profiler && covers_run '^spinner;' &&
		covers_run '^poller;' &&
		share stacks ';spinner' '^spinner;' 90 &&
		share stacks ';poller;.*\[wait:epoll_wait\]$' '^poller;' 70 && target_is_unharmed
}
check 'without schedstat, threads are still sampled' lacking schedstat samples_steady
check 'without schedstat, the summary says so' lacking schedstat says schedstat --folded -- true
check 'where process_vm_readv is forbidden, memory is read from /proc' \
	eval 'wrapper=(./without_syscall process_vm_readv) && samples_steady'

finds_children() {
	wprof --folded -- ./rpc 2 >stacks && share stacks flush_journal '^flusher;' 50
}
check 'without loadavg, children and threads are still found' lacking loadavg finds_children
check 'without the children file, children and threads are still found' lacking children finds_children

names_the_file() {
	start ./steady && says '^wprof:.*syscall' --folded -d 0.2 -p "$target"
}
check 'without the syscall file, wprof says so' lacking syscall names_the_file

finds_the_leak() {
	cc -fsanitize=address -o leak -x c - <<-'END' || skip 'cc cannot build with AddressSanitizer'
		#include <stdlib.h>
		void *volatile last;
		int main() { for (volatile int i = 0; i < 3e7; i++) if (i % 99999 == 0) last = malloc(9); }
	END
	for _ in 1 2 3 4 5; do
		exits 23 wprof -r 5000 --capture "$1" --folded -- env ASAN_OPTIONS=exitcode=23 ./leak &&
			contains stderr 'detected memory leaks|built with a sanitizer' || return
	done
}
in_each_mode "LeakSanitizer's check at exit gives the same result, or there is a warning" finds_the_leak

# This one is linked into the program, and has no shadow memory.
knows_static_leak_check() {
	echo 'int main() { for (volatile int i = 0; i < 2e7; i++); }' | clang -fsanitize=leak -o checked -x c - &&
		./checked || skip 'clang cannot build or run with LeakSanitizer'
	for _ in {1..10}; do
		says 'built with a sanitizer' -r 5000 --capture ptrace --folded -- ./checked || return
	done
}
check "clang's LeakSanitizer is recognised, and left to do its check" needs clang knows_static_leak_check

keeps_privilege() {
	needs_root && install -m 4755 "$(command -v id)" id || return
	[ "$("${unprivileged[@]}" ./id -u)" = 0 ] || skip 'setuid has no effect here'
	for _ in {1..20}; do
		exits 0 without_privilege wprof -r 10000 --capture "$1" -f text -o /dev/null -- \
			sh -c './id -u; true' && { grep -x 0 stdout || contains stderr setuid; } || return
	done
}
in_each_mode 'a setuid program keeps its privilege, or there is a warning' keeps_privilege auto ptrace passive
finish
