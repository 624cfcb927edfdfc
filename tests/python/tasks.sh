# SPDX-License-Identifier: GPL-3.0-or-later
# --tasks, for asyncio.
. "$WPROF_SOURCE/tests/lib/python.sh" || exit 99

# A dump gives each task 10,000 us at this rate.
lists_tasks() {
	run_script tasks 3 && dump_has --tasks -r 100 -- \
		'^task;tasks\.handle;tasks\.fetch;asyncio\.tasks\.sleep;\[wait:await\] 30000$' \
		'^task;tasks\.consume;asyncio\.queues\.Queue\.get;\[wait:await\] 10000$' \
		'^task;tasks\.stream;tasks\.produce;asyncio\.locks\.Event\.wait;\[wait:await\] 10000$' \
		'^task;tasks\.in_python;asyncio\.tasks\.sleep;\[wait:await\] 10000$' \
		'^task;tasks\.main;\[wait:await\] 10000$' && within "$(wc -l <script)" 5
}
check_each 'each suspended task has its chain of awaits, and a finished one is left out' lists_tasks

has_lines() {
	local line
	line=$(grep -n 'await fetch()' "$scripts/tasks.py") && run_script tasks 1 &&
		dump_has --tasks --lines -- ";tasks\.handle \(tasks\.py:${line%%:*}\);"
}
check "a task's frames have their lines" has_lines

counts_many() {
	run_script tasks 20000 && profile --tasks -d 0.5 --stats stats &&
		percent_of "$((20000 * $(stat_of stats duration_us)))" "$(total script 'tasks\.fetch')" 80 110
}
check 'the time of 20,000 tasks adds up' counts_many

shows_running_task() {
	run_script tasks 1 busy && profile --tasks -d 0.5 &&
		contains stacks '^task;.*\.Handle\._run_\[py\];.*tasks\.compute_\[py\];' '^task;tasks\.main_'
}
check "a running task has its thread's stack" shows_running_task

keeps_own_name() {
	run_script tasks 1 threaded && dump_has --tasks --group runtime -- '^task;tasks\.handle;'
}
check "tasks do not take the name of one of Python's threads" keeps_own_name

leaves_threads() {
	run_script tasks 1 && dump_has --goroutines -- '^python[^;]*;.*\._run_once;' && stop_targets &&
		run_script callback && dump_has --tasks -- '^python[^;]*;callback\.' &&
		contains messages 'found no goroutines and no asyncio tasks'
}
check 'threads are shown for --goroutines, and for a program without tasks' leaves_threads
finish
