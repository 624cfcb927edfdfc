# SPDX-License-Identifier: GPL-3.0-or-later
# What wprof says about a run itself: messages, the progress line, the closing summary and --stats.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# The run is long enough for a progress line.
wprof -r 50 --stats stats.json -o run.folded -- sleep 1.5 2>messages || bail_out

check 'the summary gives the rate reached and the rate asked for' \
	contains messages '^wprof: .* at [0-9.]+ Hz \(50 asked\): .* 1 thread'
check "the summary gives wprof's own cost" contains messages '^wprof: own cost [0-9.]+ m?s of CPU'
check 'a file gets no progress line' lacks messages $'[\r\033]|sampling for'

has_every_key() {
	local key
	for key in duration_us ticks ticks_missed threads samples samples_lost samples_truncated interrupts \
		stopped_us calls_restarted calls_cut_short self_cpu_us self_peak_rss_kb; do
		contains stats.json "^ *\"$key\": [0-9]+" || return
	done
}
check '--stats has every promised key' has_every_key
check '--stats is JSON' needs python3 python3 -m json.tool stats.json
check '--stats - writes to standard output' prints duration_us --stats - -o out.folded -- true
check '--stats - is refused if the profile goes to standard output' \
	refuses 'standard output .*both' --stats - --folded -- true
check 'a run of less than two ticks has no rate' \
	says 'too brief for 1 Hz' -r 1 -d 0.1 -o out.folded -- sleep 0.2
check '-q says nothing' eval 'exits 0 wprof -q -o out.folded -- sleep 0.1 && [ ! -s stderr ]'
check '-q still reports an error, without control characters' \
	refuses '^wprof: .*no\?\[2J\?such' -q -i $'no\033[2J\nsuch'

# on_terminal TERM: what wprof writes to a terminal of that type goes to ./screen.
on_terminal() {
	needs script && start bash -c 'echo ready; read -r' &&
		TERM=$1 timeout 60 script -qec "'$wprof_program' -p $target -d 1.5 -o out.folded" /dev/null \
			</dev/null >screen
}

# What remains visible on a line is what follows its last "erase line" sequence.
shows_progress() {
	on_terminal xterm && contains screen 'sampling for' && sed $'s/.*\r\033\\[K//' screen >visible &&
		contains visible '^wprof: [0-9.]+ m?s at ' && lacks visible 'sampling for'
}
check 'a terminal gets a progress line, which is erased before the summary' shows_progress

shows_summary_alone() {
	on_terminal dumb && lacks screen $'\033|sampling for' && within "$(grep -ac asked screen)" 1
}
check 'a dumb terminal gets the summary alone' shows_summary_alone
finish
