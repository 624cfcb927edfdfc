# SPDX-License-Identifier: GPL-3.0-or-later
# An output that blocks stops neither sampling, nor the other outputs, nor a signal.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# Makes a FIFO that is open for reading on $reader, and has no room for another byte.
full_fifo() {
	mkfifo "$1" && exec {reader}<>"$1" && { dd if=/dev/zero of="$1" bs=1 oflag=nonblock 2>/dev/null ||
		true; }
}

# profile ARGUMENT...: starts wprof on a sleeping target, and returns once it samples.  Sets $profiler.
profile() {
	start sh -c 'echo ready; read -r _' && rm -f stderr || return
	"$wprof_program" -v -p "$target" "$@" 2>stderr {reader}<&- &
	profiler=$!
	eventually grep 'sampling has begun' stderr
}

exits_with() {
	eventually has_exited "$profiler" && cat stderr && { wait "$profiler"; [ $? = "$1" ]; }
}

holds_a_second() {
	within "$(wprof -q -i "$1" --folded | total -)" 1000000 99000000
}

gives_up_on_a_blocked_recording() {
	full_fifo blocked.wprof && profile -o blocked.wprof -o other.wprof &&
		eventually holds_a_second other.wprof && kill -TERM "$profiler" && exits_with 125 &&
		grep 'gave up writing blocked.wprof' stderr &&
		exits 0 wprof -i other.wprof --folded && [ ! -s stderr ]
}

# The second period's file is a FIFO without a reader.  %C is the century, so the names do not change.
drops_and_counts_periods() {
	local century lacking
	century=$(date +%C) && full_fifo unused && mkfifo "a${century}_2.folded" &&
		profile --every 20ms -o 'a%C.folded' -o 'b%C.folded' &&
		eventually grep 'a%C.folded is blocked' stderr &&
		eventually test -s "b${century}_60.folded" &&
		timeout 60 cat "a${century}_2.folded" >/dev/null && kill -TERM "$profiler" &&
		exits_with 125 &&
		lacking=$(sed -n 's/.*a%C.folded was blocked .* lacks \([0-9]*\) periods$/\1/p' stderr) &&
		within $(($(compgen -G 'a*.folded' | wc -l) + lacking)) "$(compgen -G 'b*.folded' | wc -l)"
}

writer_is_asleep() {
	grep -q '(wprof-writer) S' "/proc/$profiler"/task/*/stat
}

# A pager may read for as long as its user likes.  The sleep outlasts the time that a blocked write is given.
waits_for_a_slow_reader() {
	full_fifo slow.folded && profile -o slow.folded && kill -TERM "$profiler" &&
		eventually writer_is_asleep && sleep 3 &&
		timeout 60 grep -a -m 1 -F '[wait:read]' <&"$reader" >/dev/null && exits_with 0
}

gives_up_at_a_second_signal() {
	full_fifo last.folded && profile -o last.folded && kill -TERM "$profiler" &&
		eventually writer_is_asleep && kill -TERM "$profiler" && exits_with 125 &&
		grep 'gave up writing last.folded' stderr
}

check 'a signal ends a run whose recording is blocked, and the other one is whole' \
	gives_up_on_a_blocked_recording
check 'the periods that a blocked output lacks are counted, and the other has them' drops_and_counts_periods
check 'a signal does not cut short the last write to a slow reader' waits_for_a_slow_reader
check 'a second signal abandons a last write that is blocked' gives_up_at_a_second_signal
finish
