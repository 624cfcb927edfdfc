# SPDX-License-Identifier: GPL-3.0-or-later
# A slow build: which command took the time, and under which others.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

have make || skip_all 'no make'
unset MAKEFLAGS MAKELEVEL MFLAGS

cat >fetch.sh <<-'END'
	sleep 0.4
	sleep 0.4
	sleep 0.4
END
printf 'all: fetch count\nfetch:\n\t@sh fetch.sh\ncount:\n\t@awk -f count.awk\n' >Makefile
echo 'BEGIN { for (i = 0; i < 5000000; i++) sum += i }' >count.awk

# commands_row PROGRAM REGEX
commands_row() {
	cat build.txt
	sed -n '/^COMMANDS/,/^$/p' build.txt | grep -Eq "^  $1 +$2"
}

check 'the build runs' wprof --group tree -o build.txt -o build.folded -- make -j2
check 'stacks are rooted in their ancestors' \
	within "$(total build.folded '^make;sh fetch.sh;sleep 0.4;')" 1000000 2500000
check 'the commands are the first section' test "$(grep -Eom1 '^[A-Z]{4,}' build.txt)" = COMMANDS
check 'runs are counted, with their wall time' commands_row sleep '3 +[12]\.[0-9]+ s '
check 'running time is set apart' commands_row awk '1 +[0-9.]+ m?s +[0-9.]+ m?s .*awk count.awk'

# At 2 Hz nearly all of these live and die between ticks.
cat >brief.sh <<-'END'
	i=0
	while [ $((i += 1)) -le 300 ]; do env true; done
END
check 'brief commands run' exits 0 wprof -r 2 --stats stats.json -o brief.folded -- sh brief.sh
check 'the summary gives sampled and counted CPU time' grep -E 'sampled, .* counted by the kernel' stderr
check 'the kernel counted the unseen' within "$(stat_of stats.json kernel_cpu_us)" 50000 60000000

finish
