# SPDX-License-Identifier: GPL-3.0-or-later
# The Python frames of running threads.
. "$WPROF_SOURCE/tests/lib/python.sh" || exit 99

# churns OPTION...: every stack of churn.py is a true one or a gap, and most are true.
churns() {
	local a='(;churn\.a1(;churn\.a2(;churn\.a3)?)?)?'
	local true_stack="\.<module>(;churn\.descend){3};churn\.loop($a|${a//a/b})"
	run_script churn 3 && profile -r 499 -d 0.5 "$@" &&
		all_lines script "^[^;]*;(churn$true_stack|\[gap\]|\[running\])(;\[wait:[^;]*)? [0-9]+\$" &&
		share script 'churn\.loop' . 50
}
check_each 'a stack that never holds still is never torn' churns
check 'nor is it with --capture ptrace' churns --capture ptrace
check 'nor is it with --capture stop-all' churns --capture stop-all
check 'nor is it for an ordinary user' as_ordinary_user churns

# A function's name, file and line must all be of one made_N.
names_fresh_code() {
	run_script churn 1 fresh && profile -r 499 -d 0.5 --lines --capture ptrace &&
		grep -o ';[^;]*\.made_[^;]*)' script | sort -u >made && at_least "$(wc -l <made)" 5 &&
		awk -F '[.( :)]+' '$1 != ";" $2 || $2 != $3 || $4 != substr($2, length($2)) + 1 { print; bad = 1 }
			END { exit bad }' made
}
check_each 'code that is made and freed keeps its own name, file and line' names_fresh_code

keeps_lines_apart() {
	run_script churn 1 alike && profile -r 499 -d 1 --lines --capture ptrace &&
		contains script '\(alike:4\)' '\(alike:22\)' && share script '\(alike:(2|24)\)' '' 0 0.3
}
check 'so does code that differs only in its lines' keeps_lines_apart

dumps_running_thread() {
	run_script churn 1 && dump_has -- ';churn\.descend;churn\.loop'
}
check 'a dump has the frames of a running thread' dumps_running_thread

dumps_long_call() {
	start "$python" -c 'import re
def validate(): print(flush=True); re.match("(a+)+b", "a" * 60)
validate()' && eventually dump_matches '' '\.validate'
}
check 'a dump has the frames of a long call that keeps the GIL' dumps_long_call

# A thread that waits for CPU is read where it waits, so the target must get a CPU to itself now and then.
has_no_frames_by_perf() {
	profile -r 999 -d 0.3 --capture perf && contains script '\[gap\]' &&
		contains messages 'has \[gap\] in place of Python frames'
}

says_what_perf_lacks() {
	run_script churn 1 && eventually has_no_frames_by_perf
}
check '--capture perf gives a gap for a thread that runs Python, and says why' needs_perf says_what_perf_lacks

# calls ROUNDS OPTION...: no sample of one function of C is put under the other's caller.
calls() {
	build python/calls calls.so -shared -fPIC && run_script calls ./calls.so "$1" &&
		profile -r 499 -d 0.5 "${@:2}" && lacks stacks 'in_left_.*;right[; ]|in_right_.*;left[; ]'
}

proves_long_call() {
	calls 100000000000 --capture perf && share stacks 'calls\.in_left_.*;left[; ]' . 70
}
check 'a sample by perf of a long call without the GIL has its Python frames' needs_perf proves_long_call
check 'a sample by perf of brief calls never has the frames of another call' needs_perf calls 2000 --capture perf

interrupts_known_calls() {
	calls 2000 && share stacks '_\[py\].*;(left|right)[; ]' . 40
}
check 'brief calls without the GIL have their frames once they have been seen to end' interrupts_known_calls

# A write that begins just as the interrupt lands is still cut, so two may be short.  Unprotected, half are.
spares_held_write() {
	for _ in $(seq 10); do
		wprof -q -o stacks --folded -- sh -c '"$0" "$1" | wc -c' "$python" "$scripts/held_write.py" || return
	done >sizes && within "$(grep -cx 33554432 sizes)" 8 10
}
check 'a large write that keeps the GIL is not cut short' needs_perf spares_held_write

# is_whole REGEX: most of the time that is spent running is in whole stacks that match.
is_whole() {
	grep -Ev '\[(gap|truncated|lost|running)\]' script | sed 's/^/whole;/' >marked &&
		grep -E '\[(gap|truncated|lost|running)\]' script >>marked
	share marked "^whole;.*$1" . 70
}

profiles_numpy() {
	needs_modules numpy sqlite3 && run_script analysis && profile -r 199 -d 1 &&
		is_whole ';analysis\.<module>' && contains stacks 'analysis\.query_\[py\];.*;sqlite3_step;' &&
		lacks stacks 'analysis\.(solve|sort|transform)_.*;sqlite3_step;'
}
check 'a script that uses numpy and sqlite has whole stacks' profiles_numpy

profiles_gunicorn() {
	needs_modules flask gunicorn || return
	"$python" -m gunicorn --chdir "$scripts" --bind "unix:$scratch/socket" service:app &
	local server=$!
	eventually pgrep -P $server && mapfile -t descendants < <(pgrep -P $server) &&
		run_script service "$scratch/socket" && target=${descendants[0]} &&
		eventually dump_matches '' ';flask\.app\.Flask\.wsgi_app;' && profile -r 199 -d 1 &&
		is_whole ';gunicorn\.workers\.sync\.' && contains script ';service\.rows' ';service\.page;.*;jinja2\.'
}
check 'gunicorn with Flask has whole stacks under load' profiles_gunicorn
finish
