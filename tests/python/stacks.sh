# SPDX-License-Identifier: GPL-3.0-or-later
# The Python frames of blocked threads.
. "$WPROF_SOURCE/tests/lib/python.sh" || exit 99

# Python's own account of its stack is in $reply.
has_own_stack() {
	eventually has_state "$target" S && profile --dump --lines "$@" && cat script &&
		grep -F ";$reply;[wait:read]" script
}

# With debug information, the functions that are inlined in the evaluator come before its Python frames.
is_in_place() {
	local native='(;[^;]*[^];]|;\[[^;]*)*'
	local evaluator=";_PyEval_EvalFrameDefault$native"
	run_script callback && has_own_stack && profile --dump && contains stacks \
		";Py_RunMain$native$evaluator;callback.<module>_" \
		"\.Sorter\.sort_\[py\]$native;ffi_call$native;qsort(_r)?$native$evaluator;[^;]*\.compare_" \
		"\.compare_\[py\];[^;]+$native$evaluator;callback\.numbers_"
}
check_each "a stack through C and a generator has Python's own names and lines, in their places" is_in_place

in_mode() {
	run_script callback && has_own_stack --capture "$1"
}
for mode in ptrace stop-all passive; do
	check "a blocked thread has its frames with --capture $mode" in_mode $mode
done
check 'a blocked thread has its frames with --capture perf' needs_perf in_mode perf
check 'an ordinary user gets the frames' as_ordinary_user in_mode auto

chooses_frames() {
	run_script callback && eventually has_state "$target" S && profile --dump --frames native &&
		lacks stacks '_\[py\]|\[gap\]' && profile --dump --frames script &&
		contains stacks '\.compare_\[py\];callback\.numbers_\[py\];' ';ffi_call;' &&
		profile --dump --scope '*callback.py' && contains stacks 'Sorter\.sort_' && lacks stacks qsort &&
		prints '^ +callback\.Sorter\.sort \(callback\.py:[0-9]+\)_\[py\]$' --dump -p "$target"
}
check '--frames, --scope and the listing of --dump apply to Python frames' chooses_frames

# Prints "FUNCTION FILE:LINE" for each frame of a dump, sorted, with the thread's id and the frame's depth.
spy_frames() {
	"$1" dump --json --pid "$target" | "$python" -c 'import json, sys
for thread in json.load(sys.stdin):
    for depth, frame in enumerate(reversed(thread["frames"])):
        print(thread["os_thread_id"], depth, frame["name"],
              "%s:%d" % (frame["filename"].split("/")[-1], frame["line"]))' | sort
}

our_frames() {
	wprof -q --dump --folded --lines --group thread -p "$target" | "$python" -c 'import re, sys
for line in sys.stdin:
    for depth, frame in enumerate(re.findall(r"([^.;]+) \(([^;]*)\)_\[py\];", line)):
        print(re.search(r"(\d+)\D*?;", line)[1], depth, *frame)' | sort
}

same_frames() {
	our_frames >ours && spy_frames "$1" >theirs && same_text ours theirs
}

equals_py_spy() {
	local spy
	spy=$(runtime_programs py-spy py-spy | tail -n 1)
	[ "$spy" ] || spy=$(command -v py-spy) || skip 'py-spy is not installed'
	python_has 'sys.version_info < (3, 15) and not sysconfig.get_config_var("Py_GIL_DISABLED")' ||
		skip 'py-spy cannot read this Python'
	run_script locks && eventually same_frames "$spy" && at_least "$(wc -l <ours)" 40
}
check_each "the stacks of a dozen blocked threads equal py-spy's" equals_py_spy

count_frames() {
	grep -o "$1" script | wc -l
}

is_deep() {
	run_script places deep 3000 && dump_has -- ';places\.block;\[wait:read' &&
		within "$(count_frames ';places\.deep')" 3000 && lacks script 'gap|truncated'
}
check 'a recursion of 3,000 frames is whole' is_deep

is_too_deep() {
	python_has 'sys.version_info >= (3, 11)' || skip 'its C stack would overflow'
	run_script places deep 5000 && dump_has -- '^[^;]*;\[gap\];places\.deep;.*;places\.block;\[wait:read'
}
check 'past 4,096 frames the outer ones are a gap' is_too_deep

follows_fork() {
	run_script places forked && mapfile -t descendants < <(pgrep -P "$target") &&
		dump_has -- '\.<lambda>;places\.block;\[wait:read' '\.<lambda>;\[wait:wait4'
}
check 'the child of a thread that forked has its frames' follows_fork

follows_exec() {
	wprof -q --folded -o stacks -- "$python" "$scripts/places.py" executed >/dev/null &&
		contains stacks ';places\.executed_\[py\];' ';places\.after_exec_\[py\];'
}
check 'a launched script has its frames, before and after an exec' follows_exec

survives_stripping() {
	local home copy=$scratch/stripped
	home=$("$python" -c 'import sys; print(sys.prefix)') && strip -o "$copy" "$(realpath "$python")" &&
		start env PYTHONHOME="$home" "$copy" "$scripts/places.py" cold &&
		dump_has -- '^stripped;places\.<module>;places\.cold;places\.Matrix\.__imatmul__;places\.block;\[wait:read' &&
		contains stacks ';PyEval_EvalCode;.*\.<module>_' '\.cold_\[py\];[^;]+;.*__imatmul__' &&
		lacks stacks '_\[py\];(_start|__libc_start|Py_RunMain)'
}
check_each "frames are in place in a stripped program, also under the evaluator's cold part" \
	needs strip survives_stripping

marks_subinterpreter() {
	needs_modules _testcapi && run_script places subinterpreter &&
		dump_has -- '^[^;]*;\[gap\];__main__\.<module>;__main__\.inside;\[wait:read'
}
check "a thread in a second interpreter has that one's frames, and a gap for the first's" marks_subinterpreter

notes_unknown_version() {
	build python/future future -rdynamic && start ./future && eventually has_state "$target" S &&
		profile --dump && contains stacks ';main;PyEval_EvalFrameEx;_PyEval_EvalFrameDefault;' &&
		lacks stacks '_\[py\]|\[gap\]' && contains messages 'the Python in future shows only native frames'
}
check 'an unknown version gets a note and native frames' notes_unknown_version
finish
