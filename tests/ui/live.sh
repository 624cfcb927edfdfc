# SPDX-License-Identifier: GPL-3.0-or-later
# The live view and the picker on a real terminal, which tmux provides.
# shellcheck shell=bash source=tests/lib/common.sh disable=SC2016
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

have tmux || skip_all 'tmux is not installed'
build rpc || exit 99

mux() {
	tmux -u -S "$scratch/socket" -f /dev/null "$@"
}
trap 'mux kill-server 2>/dev/null; clean_up' EXIT

# eventually COMMAND...: tries for 20 seconds, and then shows the screen.
eventually() {
	local deadline=$((SECONDS + 20))
	until "$@"; do
		if [ "$SECONDS" -ge "$deadline" ]; then
			echo "in vain: $*"
			mux capture-pane -p
			return 1
		fi
		sleep 0.05
	done
}

on_screen() {
	mux capture-pane -p | grep -Eq -- "$1"
}

see() {
	eventually on_screen "$1"
}

history() {
	mux capture-pane -p -J -S -
}

press() {
	mux send-keys "$@"
}

# enter LINE: types it at the prompt of a new shell, on a new terminal of 80 by 24.
enter() {
	local old
	old=$(mux display-message -p '#{window_id}')
	rm -f pid status
	mux new-window "${shell[@]}" \; kill-window -t "$old" && see '^\$' || return
	press -l "stty -g >modes; $1" && press Enter
}

# The shell has its terminal back as it was, and the last command's status was this.
restored() {
	see '^\$$' || return
	press -l 'status=$?; stty -g >modes.now; echo $status >status' && press Enter
	eventually test -s status && within "$(cat status)" "$1" "$1" && cmp modes modes.now &&
		[ "$(mux display-message -p '#{alternate_on}#{cursor_flag}#{mouse_any_flag}')" = 010 ]
}

state_is() {
	grep -q "^State:.$2" "/proc/$1/status"
}

# Without line editing, the shell leaves the terminal's modes as it finds them.
shell=(env -u NO_COLOR TERM=screen PS1='$ ' HISTFILE= PATH="$WPROF_BUILD:$PATH" bash --norc --noediting)
mux set -g history-limit 50000 \; set -g status off \; \
	new-session -d -x 80 -y 24 -c "$scratch" "${shell[@]}" ||
	skip_all 'tmux cannot start'

./rpc 600 deadlock &
stuck=$!
started+=("$stuck")

picker_to_exit() {
	enter wprof && see 'Pick a process' && press / "$stuck" Enter && see "^ *$stuck .* rpc" &&
		press Enter && see "rpc \(pid $stuck\)" && see 'take_both +.*mutex' &&
		see 'DEADLOCK: .*journal_lock' &&
		press 2 && see 'indexer +deadlock' && press Enter && see 'take_both +rpc.c:[0-9]+' &&
		press Escape && see 'HISTORY' && press 3 && see '▾ take_both' &&
		press Tab && see 'LONGEST' &&
		press 5 && see '│take_both' && press '?' && see 'HELP' && press q && restored 0 &&
		history | grep -q journal_lock && state_is "$stuck" S
}
check 'from the picker through every view to the report' picker_to_exit

picker_with_output_redirected() {
	enter 'wprof --folded -d 0.5 >stacks' && see 'Pick a process' && press / "$stuck" Enter &&
		see "^ *$stuck .* rpc" && press Enter && restored 0 && share stacks take_both . 90
}
check 'the picker draws on the terminal while the stacks go to a file' picker_with_output_redirected

no_view() {
	rm -f raw
	enter "$1 -d 0.3 -p $stuck" && eventually grep -qs 'own cost' raw && grep -q journal_lock raw &&
		! grep -q 'Functions' raw
}
mux set-hook -g after-new-window "pipe-pane 'cat >$scratch/raw'"
for command in 'wprof --no-live' 'TERM=dumb wprof' 'CI=true wprof'; do
	check "no view for: $command" no_view "$command"
done
mux set-hook -gu after-new-window

saves_and_reopens() {
	enter "wprof --live -o whole.folded -p $stuck" && see take_both && press w saved.wprof Enter &&
		see 'Saved saved.wprof' && press q && restored 0 && share whole.folded take_both . 90 &&
		enter 'wprof -i saved.wprof' && see 'take_both +.*mutex' && press q && restored 0 &&
		enter 'wprof -i - <whole.folded' && see 'take_both +futex' && press q && restored 0
}
check 'a saved recording and the folded file of --live open in the view' saves_and_reopens

plain_terminal() {
	enter "LC_ALL=C NO_COLOR=1 wprof -p $stuck" && see take_both && press 5 && see '\|take_both !' &&
		! mux capture-pane -p -e | LC_ALL=C grep -P '[\x80-\xff]|\e\[[34][0-8]' &&
		press q && restored 0
}
check 'neither UTF-8 nor colour reaches a terminal without them' plain_terminal

resizes() {
	enter "wprof -p $stuck" && see take_both && mux resize-window -x 1 -y 1 && press 2 3 4 5 1 &&
		mux resize-window -x 200 -y 50 && see '^wprof .{150,}CPU' && mux resize-window -x 80 -y 24 &&
		see 'q Quit$' && press q && restored 0
}
check 'it follows the size of the terminal' resizes

# A shell puts the modes right after a job that a signal killed, so a script stands between.
dies_tidily() {
	echo "sh -c 'echo \$\$ >pid; exec wprof -p $stuck'; exit \$?" >script
	enter 'ulimit -c 0; sh script' && see take_both && kill "-$1" "$(cat pid)" && restored "$2"
}
check 'TERM restores the terminal' dies_tidily TERM 0
check 'so does a crash' dies_tidily ABRT 134

suspends() {
	enter "wprof -- sh -c 'echo \$\$ >pid; read -r line'" && see Functions && eventually test -s pid &&
		press C-z && see Stopped && restored 148 && eventually state_is "$(cat pid)" T && rm status &&
		press fg Enter && see Functions && press 6 Enter && see 'exited with status 0' &&
		press q && restored 0
}
check 'Ctrl-Z stops wprof with its command, and fg brings both back' suspends

answers_a_prompt() {
	echo 'test -t 0 && test -t 1 && printf "Name? " &&
		read -r name && echo "Hello, $name" && exit 3' >script
	enter 'wprof -- sh script' && see 'Output \(new\)' && press 6 && see '^Name\?' && press q1 Enter &&
		see '^Hello, q1' && see 'exited with status 3' && press q && restored 3 &&
		history | grep -q '^Name? q1$' && history | grep -q '^Hello, q1$'
}
check 'a prompt is answered in the output pane, and replayed afterwards' answers_a_prompt

# The view is stopped in a write to its terminal while the command writes far more than a terminal holds.
never_blocks() {
	local terminal
	mkfifo go
	echo 'read -r line <go; seq 40000; touch written' >script
	enter 'wprof -- sh script' && see Functions && terminal=$(mux display-message -p '#{pane_tty}') &&
		flow "$terminal" TCOOFF && press 2 && echo >go && eventually test -e written &&
		flow "$terminal" TCOON && see exited && press q && restored 0 &&
		history | grep -Ex '[0-9]+' | cmp - <(seq 40000)
}
flow() {
	perl -MPOSIX -e "tcflow(POSIX::open('$1', O_RDWR | O_NOCTTY), $2) or die"
}
if have perl; then
	check 'a command neither waits for a stuck view nor loses a line' never_blocks
else
	skip 'a command neither waits for a stuck view nor loses a line' 'perl is not installed'
fi

spool_runs_out() {
	enter 'ulimit -f 50; wprof -- seq 40000' && see 'own cost|^40000' && restored 0 &&
		history | grep -q 'no more room' && history | grep -q '^40000$'
}
check 'with no room left for its output, the command gets the terminal' spool_runs_out

finishes_on_the_terminal() {
	echo 'echo early; read -r line; echo "got $line"; exec sleep 600' >script
	enter 'wprof -- sh script' && see 'Output \(new\)' && press q && see 'own cost' &&
		press later Enter && see '^got later' && history | grep -q '^early' &&
		press C-c && see '\$$' && press Enter && restored 130
}
check 'after the view, the command has the terminal and its Ctrl-C' finishes_on_the_terminal

interrupted_in_the_pane() {
	enter "wprof -- sh -c 'echo ready; exec sleep 600'" && see 'Output \(new\)' && press 6 C-c &&
		see 'killed|signal' && press q && see '\$$' && press Enter && restored 130
}
check 'Ctrl-C in the output pane reaches the command' interrupted_in_the_pane

duration_closes() {
	enter 'wprof -d 1 -- echo written 2>errors' && restored 0 && history | grep -q '^written' &&
		grep -q 'own cost' errors
}
check '-d closes the view' duration_closes

finish
