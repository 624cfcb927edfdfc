# SPDX-License-Identifier: GPL-3.0-or-later
# What wprof says about a run itself: messages, the progress line, the closing summary and --stats.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

has_every_key() {
	local key
	for key in duration_us ticks ticks_missed threads samples samples_lost samples_truncated interrupts \
		stopped_us calls_restarted calls_cut_short self_cpu_us self_peak_rss_kb; do
		[ -n "$(stat_of stats.json "$key")" ] || { echo "no $key" && return 1; }
	done
}

# on_terminal TERM ARGUMENT...: what wprof writes to a terminal goes to ./screen.
on_terminal() {
	TERM=$1 timeout 60 script -qec "'$wprof_program' ${*:2}" /dev/null </dev/null >screen
}

# What stays on a line is what follows its last erasure.
progress_is_erased() {
	sed $'s/.*\r\033\\[K//' screen >left
	cat left
	grep -aE '^wprof: [0-9.]+ m?s at ' left && ! grep -a 'sampling for' left
}

check 'a run ends well' exits 0 wprof -r 50 --stats stats.json -o out.folded -- sleep 0.5
check 'the summary gives both rates' grep -E '^wprof: .* at [0-9.]+ Hz \(50 asked\): .* 1 thread' stderr
check "and wprof's own cost" grep -E '^wprof: own cost [0-9.]+ m?s of CPU' stderr
check 'a file gets no progress line' test "$(grep -c $'[\r\033]' stderr)" = 0
check '--stats has every promised key' has_every_key
if have python3; then
	check '--stats is JSON' python3 -m json.tool stats.json
else
	skip '--stats is JSON' 'no python3'
fi

check '--stats - is standard output' eval 'wprof -q --stats - -o out.folded -- true | grep duration_us'
check 'unless the profile goes there' refuses 'both' --stats - --folded -- true
check 'a run of less than two ticks has no rate' \
	eval 'exits 0 wprof -r 1 -d 0.1 -o out.folded -- sleep 0.2 && grep "too brief for 1 Hz" stderr'

check '-q ends well' exits 0 wprof -q -o out.folded -- sleep 0.1
check 'and says nothing' test ! -s stderr
check 'an error is said under -q, harmlessly' refuses '^wprof: .*no\?\[2J\?such' -q -i $'no\033[2J\nsuch'

if have script; then
	start bash -c 'echo ready; read -r'
	on_terminal xterm -p "$target" -d 1.5 -o out.folded
	check 'a terminal gets a progress line' grep -a 'sampling for' screen
	check 'which is erased before the summary' progress_is_erased
	on_terminal dumb -p "$target" -d 1.5 -o out.folded
	check 'a dumb terminal gets the summary alone' \
		test "$(grep -ac $'\033' screen) $(grep -ac asked screen)" = '0 1'
else
	skip 'a terminal gets a progress line' 'no script'
fi

finish
