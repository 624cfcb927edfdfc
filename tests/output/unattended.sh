# SPDX-License-Identifier: GPL-3.0-or-later
# Long runs that nobody watches.  At their full length, of 10 and 30 minutes, these run outside `make check`:
#
#   WPROF_FULL_LENGTH=1 WPROF_SOURCE=$PWD WPROF_BUILD=$PWD/build bash tests/output/unattended.sh
. "$WPROF_SOURCE/tests/lib/background.sh" || exit 99

full=${WPROF_FULL_LENGTH:-}

pass_time() {
	if [ "$full" ]; then sleep "$1"; else sleep "${2:-0}"; fi
}

restart() {
	stop_service && start "./$service" && eventually is_watched && pass_time 150
}

leaves_only_the_stall() {
	local every=1h
	[ ! "$full" ] || every=1m
	start "./$service" &&
		begin --name "$service" --every $every --keep-if stall=500ms -o 'stall-%H%M%S.wprof' &&
		eventually is_watched && pass_time 150 && restart && restart && request wait 800 &&
		pass_time 150 0.3 && end && within "$(count_files '*.wprof')" 1 &&
		first_finding stall-*.wprof stall "^$service .* stalled .* in flush_journal" &&
		within "$(grep -c 'keeping the period.*flush_journal' stderr)" 1 &&
		contains stderr ' in 3 processes'
}
check 'a service that restarts twice and stalls once leaves one file, which names the stall' \
	leaves_only_the_stall

# For each line, a new program is compiled and run, with threads in a function of a new name.
churning_build='
for ((n = 0; ; n++)); do
	echo $n && read -r _ && rm -f step || exit
	cat >step.c <<END
#include <pthread.h>
#include <unistd.h>
static void *step_$n(void *none) { usleep(80000); return none; }
int main(void) {
	pthread_t threads[4];
	for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, step_$n, 0);
	for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
}
END
	cc -g -pthread -o step step.c && ./step
done'

# build_for SECONDS: or once, in a short run.  Sets $peak_kb to the most memory that wprof had meanwhile.
build_for() {
	local until=$((SECONDS + $1)) count=0
	peak_kb=0
	while if [ "$full" ]; then [ $SECONDS -lt $until ]; else [ $((count++)) -lt 1 ]; fi; do
		pass_time 0.8 && send_line && read_line &&
			peak_kb=$(awk -v kb="$peak_kb" '$1 == "VmRSS:" { print ($2 > kb ? $2 : kb) }' \
				"/proc/$profiler/status") || return
	done
}

descriptors() {
	count_files "/proc/$profiler/fd/*"
}

has_at_most_descriptors() {
	within "$(descriptors)" 1 "$1"
}

# Memory rises and falls with each compaction, so the peaks of 30 seconds are compared.
stays_flat() {
	local early_kb early_descriptors
	start nice -n 19 bash -c "$churning_build" &&
		begin -p "$target" -r 999 --every 1s --keep 3 -o '%H%M%S.wprof' -o '%H%M%S.pb.gz' &&
		build_for 150 && build_for 30 && early_kb=$peak_kb && eventually has_files '*.pb.gz' 1 &&
		early_descriptors=$(descriptors) && build_for 1590 && build_for 30 &&
		eventually has_at_most_descriptors $((early_descriptors + 2)) || return
	if [ "$full" ]; then
		percent_of "$early_kb" "$peak_kb" 90 110 | tee /dev/fd/"$figures" || return
	fi
	end && wprof -i ./*.wprof --folded >stacks &&
		contains stacks "^step;.*;step_$((reply - 1));.*nanosleep"
}
exec {figures}>&2
check 'over a churning build, memory and descriptors stay flat, and the last period has its names' stays_flat
finish
