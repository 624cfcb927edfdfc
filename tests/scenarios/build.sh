# SPDX-License-Identifier: GPL-3.0-or-later
# A slow build: which command took the time, and under which others.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

have make || skip_all 'make is not installed'
unset MAKEFLAGS MAKELEVEL MFLAGS

printf 'sleep 0.4\nsleep 0.4\nsleep 0.4\n' >fetch.sh
printf 'all: fetch count\nfetch:\n\t@sh fetch.sh\ncount:\n\t@awk -f count.awk\n' >Makefile
echo 'BEGIN { for (i = 0; i < 5000000; i++) sum += i }' >count.awk
wprof --group tree -o build.txt -o build.folded -- make -j2 &&
	sed -n '/^COMMANDS/,/^$/p' build.txt >commands ||
	bail_out

check '--group tree roots each stack in the ancestors of its process' \
	within "$(total build.folded '^make;sh fetch.sh;sleep 0.4;')" 1000000 2500000
check "the commands are the report's first section" test "$(grep -Eom1 '^[A-Z]{4,}' build.txt)" = COMMANDS
check "a command's runs are counted, with their wall time" contains commands '^  sleep +3( +[12]\.[0-9]+ s){2} '
check "a command's running time has its own column" \
	contains commands '^  awk +1( +[0-9.]+ m?s){4} +awk count.awk'

# At 2 Hz nearly all of these commands start and exit between two ticks.
counts_unsampled_commands() {
	says 'sampled, .* counted by the kernel' -r 2 --stats stats.json -o brief.folded -- \
		sh -c 'i=0; while [ $((i += 1)) -le 300 ]; do env true; done' &&
		within "$(stat_of stats.json kernel_cpu_us)" 50000 60000000
}
check "the summary gives the kernel's count of CPU time, which includes commands too brief to sample" \
	counts_unsampled_commands
finish
