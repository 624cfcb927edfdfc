#compdef wprof
# SPDX-License-Identifier: GPL-3.0-or-later
# Completion of wprof's arguments in zsh.

local formats='(text folded svg html pprof speedscope trace json recording)'

_arguments -s -S -A '-*' \
	'*'{-p+,--pid=}'[attach to these processes]:process:_sequence _pids' \
	'*'{-n+,--name=}'[attach to every process with this name]:name:_process_names' \
	'--cgroup=[attach to every process in this cgroup and below]:cgroup:_directories' \
	'*'{-i+,--input=}'[open a saved profile]:file:_files' \
	'--user=[launch the command as this user]:user:_users' \
	'--no-children[leave descendants out]' \
	'--tasks[sample goroutines and asyncio tasks instead of threads]' \
	'--goroutines[sample goroutines instead of threads]' \
	'(-r -F --rate)'{-r+,-F+,--rate=}'[ticks a second]:rate (1 to 10000):' \
	'(-d --duration)'{-d+,--duration=}'[stop sampling after this long]:time:' \
	'--dump[show where every thread is now, and exit]' \
	'--capture=[how to get the stack of a running thread]:mode:(auto ptrace stop-all perf passive)' \
	'--unwinder=[what walks stacks]:unwinder:(auto libdw libunwind)' \
	'*--debug-dir=[also look here for debug files]:directory:_directories' \
	'--debuginfod[fetch debug files from the servers in DEBUGINFOD_URLS]' \
	'*'{-o+,--output=}'[write to this file]:file:_files' \
	'(-f --format --folded)'{-f+,--format=}'[write this format]:format:'$formats \
	'(-f --format)--folded[write folded stacks]' \
	'--unit=[what folded values count]:unit:(us samples)' \
	'--every=[start new files each period]:time:' \
	'*--keep-if=[write only the periods with this]:condition:(deadlock hung stall=)' \
	'--keep=[keep the newest files of each output]:count:' \
	'--push=[send each period to a Pyroscope server]:URL:_urls' \
	'*--label=[add a label]:KEY=VALUE:' \
	'--diff=[compare with an earlier profile]:file:_files' \
	'--diff-scale=[how to scale the earlier profile]:scale:(none duration total)' \
	'(--no-live)--live[show the live view, also while writing files]' \
	'(--live)--no-live[print the text report instead of the live view]' \
	'--stats=[write the closing summary as JSON]:file:_files' \
	'*--fail-on=[exit with 123 if the findings have this]:condition:(deadlock hung stall=)' \
	'--group=[the root frame]:key:(name thread process cmdline tree runtime host none)' \
	'--frames=[script or native frames]:which:(all script native)' \
	'--lines[show source files and lines]' \
	'--waits[show what is waited on]' \
	'--gain=-[estimate what a speed-up would gain]::percent:' \
	'*--progress=[the threads whose speed the estimate is about]:glob:' \
	'--wakers[show the thread that ends a wait]' \
	'--blame[show the stack of the thread behind a wait]' \
	'--kernel[show kernel frames]' \
	'*--scope=[keep frames whose source file or module matches]:glob:' \
	'(--off-cpu)--on-cpu[keep running time]' \
	'(--on-cpu)--off-cpu[keep waiting time]' \
	'--no-idle[keep threads that ran]' \
	'*--thread=[keep threads whose name matches]:glob:' \
	'*--focus=[keep stacks with a matching frame]:glob:' \
	'*--ignore=[drop stacks with a matching frame]:glob:' \
	'--min-wait=[keep waits at least this long]:time:' \
	'--from=[keep the part of a recording after this]:time:' \
	'--to=[keep the part of a recording before this]:time:' \
	'(-q --quiet)'{-q,--quiet}'[say nothing but errors]' \
	'(-v --verbose)'{-v,--verbose}'[say more]' \
	'(- *)'{-h,--help}'[show the help]' \
	'(- *)'{-V,--version}'[show the version]' \
	'*::command:_normal'
