# SPDX-License-Identifier: GPL-3.0-or-later
# Tight limits, missing kernel features, and programs that mind being traced.
# shellcheck shell=bash source=tests/lib/sampling.sh
. "$WPROF_SOURCE/tests/lib/sampling.sh" || exit 99

build steady && build rpc && build many_libraries &&
	build many_libraries library.so -DLIBRARY -shared -fPIC &&
	build old_kernel old_kernel.so -shared -fPIC -U_FORTIFY_SOURCE && build without_call || exit 99

few_descriptors() {
	local i
	for i in {1..300}; do
		cp library.so "library$i.so"
	done
	start ./many_libraries 2000 ./library[0-9]*.so || return
	wrapper=(prlimit --nofile=64:64)
	attach -d 1 --capture "$1" && await_profiler && within "$(stat_of stats threads)" 2001 2001 &&
		whole_run ';rest_in_library;pause;' 2000 && ends_well
}
in_each_mode '2,000 threads and 300 libraries under ulimit -n 64' few_descriptors auto stop-all

lacking() {
	wrapper=(env "LACKING=$1" LD_PRELOAD="$PWD/old_kernel.so"
		ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS:-}")
}

samples_steady() {
	start ./steady && attach -d 0.7 && await_profiler && whole_run '^spinner;' && whole_run '^poller;' &&
		share stacks ';spinner' '^spinner;' 90 &&
		share stacks ';poller;.*\[wait:epoll_wait\]$' '^poller;' 70 &&
		ends_well
}

lacking schedstat
check 'without schedstat, threads are still sampled' samples_steady
says_so() {
	"${wrapper[@]}" "$wprof_program" --folded -- true 2>&1 | grep "$1"
}
check 'and the summary says what is missing' says_so schedstat

lacking loadavg
finds_children() {
	"${wrapper[@]}" "$wprof_program" --folded -- ./rpc 2 >stacks &&
		share stacks flush_journal '^flusher;' 50
}
check 'without loadavg, children and threads are still found' finds_children
lacking children
check 'and without the children file' finds_children

lacking syscall
names_the_file() {
	start ./steady && "${wrapper[@]}" "$wprof_program" --folded -d 0.2 -p "$target" 2>&1 |
		grep '^wprof:.*syscall'
}
check 'without the syscall file, wprof says so' names_the_file

wrapper=(./without_call process_vm_readv)
check 'where process_vm_readv is forbidden, memory is read from /proc' samples_steady
wrapper=()
stop_targets

cat >leak.c <<'END'
#include <stdlib.h>
void *volatile last;
int main(void) { for (volatile int i = 0; i < 30000000; i++) if (i % 100000 == 0) last = malloc(9); }
END
finds_the_leak() {
	for _ in 1 2 3 4 5; do
		exits 23 wprof -r 5000 --capture "$1" --folded -o stacks -- env ASAN_OPTIONS=exitcode=23 \
			./leak ||
			return
		grep -Eq 'detected memory leaks|built with a sanitizer' stderr || return
	done
}
if cc -fsanitize=address -o leak leak.c 2>/dev/null; then
	in_each_mode "LeakSanitizer's check at exit gives the same result, or there is a warning" \
		finds_the_leak
else
	skip 'LeakSanitizer' 'cc cannot build with it'
fi

keeps_privilege() {
	for _ in {1..20}; do
		"${ordinary[@]}" ./wprof -r 10000 --capture "$1" --folded -o /dev/null -- sh -c \
			'./id -u; true' >stdout 2>stderr
		cat stdout stderr
		grep -qx 0 stdout || grep -q setuid stderr || return
	done
}
if [ "$(id -u)" = 0 ] && prepare_ordinary_user && install -m 4755 "$(command -v id)" id &&
	[ "$("${ordinary[@]}" ./id -u)" = 0 ]; then
	in_each_mode 'a setuid program keeps its privilege, or there is a warning' keeps_privilege auto \
		passive
else
	skip 'a setuid program' 'making one needs root'
fi

finish
