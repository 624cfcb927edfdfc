# SPDX-License-Identifier: GPL-3.0-or-later
# The JavaScript stacks of blocked threads, against V8's own.
. "$WPROF_SOURCE/tests/lib/node.sh" || exit 99

# dump_is_expected [OPTION...]: up to `park`, the stack is what the target wrote down.
dump_is_expected() {
	wprof -q -p "$target" --dump --folded --lines "$@" >stacks &&
		grep -F '[wait:read]' stacks | script_frames | sed 's/;park (.*//; s/^;//' | tr ';' '\n' >found &&
		same_text expected found
}

# parks COMMAND...: the command runs parked.cjs, whose stack is right in every tier.
parks() {
	local tiers=0
	start "$@" || return
	while [ "$reply" != 'done' ]; do
		echo "$reply"
		eventually dump_is_expected && send_line && read_line && tiers=$((tiers + 1)) || return
	done
	at_least "$tiers" 4
}
parked=(--allow-natives-syntax parked.cjs)

check_each_node 'names and lines are those of Error.stack, in each tier and in discarded code' parks "${parked[@]}"
check "a worker's stack is that of Error.stack" parks node "${parked[@]}" worker
check 'functions that each have a copy of the interpreter are named' \
	parks node --interpreted-frames-native-stack "${parked[@]}"

in_each_mode() {
	local mode
	start node "${parked[@]}" || return
	for mode in auto passive ptrace stop-all; do
		eventually dump_is_expected --capture "$mode" || return
	done
}
check 'each capture mode gives the stack of a blocked thread' in_each_mode

as_ordinary_user() {
	prepare_unprivileged_user && start "${unprivileged[@]}" node "${parked[@]}" &&
		without_privilege eventually dump_is_expected
}
check 'an ordinary user gets the same stack' as_ordinary_user

in_pid_namespace() {
	unshare -rpf true || skip 'namespaces are not allowed'
	start unshare -rpf --kill-child node "${parked[@]}" && target=$(pgrep -P "$target") &&
		eventually dump_is_expected
}
check 'a process in another PID namespace has the same stack' in_pid_namespace

is_module_by_path() {
	printf %s 'import fs from "fs"; function ask() { fs.writeSync(1, "\n"); fs.readSync(0, Buffer.alloc(1)) }
ask()' >'my app.mjs' && start node 'my app.mjs' &&
		eventually prints ';\(anonymous my app\.mjs:1\) \(my app\.mjs:2\)_\[j\];ask \(my app\.mjs:1\)_\[j\]' \
			-p "$target" --dump --folded --lines --frames script &&
		prints ';ask_\[j\]' -p "$target" --dump --folded --scope "$PWD/my app.mjs" && lacks stdout readSync
}
check "an ES module's file is a path, which --scope matches" is_module_by_path

leaves_out_scripts() {
	start node "${parked[@]}" && eventually dump_is_expected &&
		prints 'wait:read' -p "$target" --dump --folded --frames native && lacks stdout 'parked|outermost'
}
check '--frames native reads no JavaScript' leaves_out_scripts

notes_unknown_version() {
	build node/future_v8 future_v8 -rdynamic && start ./future_v8 &&
		says 'V8 99\.1 whose JavaScript frames wprof cannot read' -p "$target" --dump --folded &&
		contains stdout ';main;'
}
check 'an unknown version of V8 gets a note and native frames' notes_unknown_version
finish
