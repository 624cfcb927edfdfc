# SPDX-License-Identifier: GPL-3.0-or-later
# The live view and the picker on a real terminal, which tmux provides.
. "$WPROF_SOURCE/tests/lib/tmux.sh" || exit 99

have tmux || skip_all 'tmux is not installed'
build rpc || bail_out

trap 'mux kill-server 2>/dev/null; clean_up' EXIT

# in_scrollback REGEX...: leaves the screen and its scrollback in ./scrollback.
in_scrollback() {
	mux capture-pane -p -J -S - >scrollback && contains scrollback "$@"
}

# enter LINE: types it at the prompt of a new shell, on a new terminal of 80 by 24.
enter() {
	local old
	old=$(mux display-message -p '#{window_id}')
	rm -f pid status
	mux new-window "${shell[@]}" \; kill-window -t "$old" && see '^\$' || return
	press -l "stty -g >modes; $1" && press Enter
}

# restored STATUS: the shell has its terminal back as it was, and the last command had this exit status.
restored() {
	see '^\$$' || return
	press -l 'status=$?; stty -g >modes.now; echo $status >status' && press Enter
	eventually test -s status && within "$(<status)" "$1" && cmp modes modes.now &&
		[ "$(mux display-message -p '#{alternate_on}#{cursor_flag}#{mouse_any_flag}')" = 010 ]
}

# Without line editing, the shell leaves the terminal's modes as it finds them.
shell=(env -u NO_COLOR TERM=screen PS1='$ ' HISTFILE= PATH="$WPROF_BUILD:$PATH" bash --norc --noediting)
mux set -g history-limit 50000 \; set -g status off \; \
	new-session -d -x 80 -y 24 -c "$scratch" "${shell[@]}" ||
	skip_all 'tmux cannot start'

./rpc 600 deadlock &
stuck=$!

picker_to_exit() {
	enter wprof && see 'Pick a process' && press / "$stuck" Enter && see "^ *$stuck .* rpc" &&
		press Enter && see "rpc \(pid $stuck\)" && see 'take_both +.*mutex' &&
		see '^1\) Deadlock' && press f && see 'FINDINGS' && see 'mutex journal_lock' &&
		press 2 && see 'indexer +deadlock' && press Enter && see 'take_both +rpc.c:[0-9]+' &&
		press Escape && see 'HISTORY' && press 3 && see '▾ take_both' &&
		press Tab && see 'LONGEST' &&
		press 5 && see '│take_both' && press '?' && see 'HELP' && press q && restored 0 &&
		in_scrollback journal_lock && has_state "$stuck" S
}
check 'the picker leads to every view, and q prints the report' picker_to_exit

picker_with_output_redirected() {
	enter 'wprof --folded -d 0.5 >stacks' && see 'Pick a process' && press / "$stuck" Enter &&
		see "^ *$stuck .* rpc" && press Enter && restored 0 && share stacks take_both . 90
}
check 'the picker draws on the terminal while the stacks go to a file' picker_with_output_redirected

# ./raw gets everything that is written to the new terminal.
no_view() {
	mux set-hook -g after-new-window "pipe-pane 'cat >$scratch/raw'" && enter "$1 -d 0.3 -p $stuck" &&
		mux set-hook -gu after-new-window && eventually contains raw 'own cost' journal_lock &&
		lacks raw Functions
}
for command in 'wprof --no-live' 'TERM=dumb wprof' 'CI=true wprof'; do
	check "$command prints the report instead of the view" no_view "$command"
done

saves_and_reopens() {
	enter "wprof --live -o whole.folded -p $stuck" && see Deadlock && press w saved.wprof Enter &&
		see 'Saved saved.wprof' && press q && restored 0 && share whole.folded take_both . 90 &&
		enter 'wprof -i saved.wprof' && see 'take_both +.*mutex' && press q && restored 0 &&
		enter 'wprof -i - <whole.folded' && see 'take_both +futex' && press q && restored 0
}
check 'a saved recording and the folded file of --live open in the view' saves_and_reopens

key_turns_on_wakers() {
	wprof --wakers --folded -- true 2>&1 | grep 'wakers, by' || skip 'perf events are forbidden'
	build wakers && start ./wakers sem && enter "wprof --thread waiter -p $target" && see await_result &&
		press W && see 'Looking for the thread' && press f && see 'ended by' && see 'woken by (rare|chatty)' &&
		press q && restored 0
}
check 'a key turns on --wakers' key_turns_on_wakers

plain_terminal() {
	enter "LC_ALL=C NO_COLOR=1 wprof -p $stuck" && see take_both && press 5 && see '\|take_both !' &&
		mux capture-pane -p -e >styled && LC_ALL=C lacks styled $'[\x80-\xff]|\e\\[[34][0-8]' &&
		press q && restored 0
}
check 'neither UTF-8 nor colour reaches a terminal without them' plain_terminal

resizes() {
	enter "wprof -p $stuck" && see take_both && mux resize-window -x 1 -y 1 && press 2 3 4 5 1 &&
		mux resize-window -x 200 -y 50 && see '^wprof .{150,}CPU' && mux resize-window -x 80 -y 24 &&
		see 'q Quit$' && press q && restored 0
}
check 'the view follows the size of the terminal' resizes

# An interactive shell restores the terminal itself after a job dies of a signal, so a script runs wprof.
restores_on() {
	echo "sh -c 'echo \$\$ >pid; exec wprof -p $stuck'; exit \$?" >script
	enter 'ulimit -c 0; sh script' && see take_both && kill "-$1" "$(cat pid)" && restored "$2"
}
check 'TERM restores the terminal' restores_on TERM 0
check 'a crash restores the terminal' restores_on ABRT 134

# The script outlives its terminal, to keep wprof's exit status.
hangs_up() {
	echo "trap : HUP; wprof --live -o last.folded -p $stuck; echo \$? >status" >script
	enter 'exec sh script' && see take_both && mux respawn-pane -k "${shell[@]}" &&
		eventually test -s status && within "$(<status)" 0 && share last.folded take_both . 90
}
check 'when the terminal closes under the view, the files are written' hangs_up

suspends() {
	enter "wprof -- sh -c 'echo \$\$ >pid; read -r line'" && see Functions && eventually test -s pid &&
		press C-z && see Stopped && restored 148 && eventually has_state "$(cat pid)" T &&
		rm status &&
		press fg Enter && see Functions && press 6 Enter && see 'exited with status 0' &&
		press q && restored 0
}
check 'Ctrl-Z stops wprof with its command, and fg brings both back' suspends

answers_a_prompt() {
	echo 'test -t 0 && test -t 1 && printf "Name? " &&
		read -r name && echo "Hello, $name" && exit 3' >script
	enter 'wprof -- sh script' && see 'Output \(new\)' && press 6 && see '^Name\?' && press q1 Enter &&
		see '^Hello, q1' && see 'exited with status 3' && press q && restored 3 &&
		in_scrollback '^Name\? q1$' '^Hello, q1$'
}
check 'a prompt is answered in the Output tab, and replayed afterwards' answers_a_prompt

# The view is stopped in a write to its terminal while the command writes far more than a terminal holds.
never_blocks() {
	local terminal
	mkfifo go
	echo 'read -r line <go; seq 40000; touch written' >script
	enter 'wprof -- sh script' && see Functions && terminal=$(mux display-message -p '#{pane_tty}') &&
		flow "$terminal" TCOOFF && press 2 && echo >go && eventually test -e written &&
		flow "$terminal" TCOON && see exited && press q && restored 0 &&
		in_scrollback . && grep -Ex '[0-9]+' scrollback | cmp - <(seq 40000)
}
flow() {
	perl -MPOSIX -e "tcflow(POSIX::open('$1', O_RDWR | O_NOCTTY), $2) or die"
}
check 'a command neither waits for a stuck view nor loses a line' needs perl never_blocks

spool_runs_out() {
	enter 'ulimit -f 50; wprof -- seq 40000' && see 'own cost|^40000' && restored 0 &&
		in_scrollback 'no more room' '^40000$'
}
check 'with no room left for its output, the command gets the terminal' spool_runs_out

finishes_on_the_terminal() {
	echo 'echo early; read -r line; echo "got $line"; exec sleep 600' >script
	enter 'wprof -- sh script' && see 'Output \(new\)' && press q && see 'own cost' &&
		press later Enter && see '^got later' && in_scrollback '^early' &&
		press C-c && see '\$$' && press Enter && restored 130
}
check 'after the view, the command has the terminal and its Ctrl-C' finishes_on_the_terminal

interrupted_in_the_pane() {
	enter "wprof -- sh -c 'echo ready; exec sleep 600'" && see 'Output \(new\)' && press 6 C-c &&
		see 'killed|signal' && press q && see '\$$' && press Enter && restored 130
}
check 'Ctrl-C in the Output tab reaches the command' interrupted_in_the_pane

duration_closes() {
	enter 'wprof -d 1 -- echo written 2>errors' && restored 0 && in_scrollback '^written' &&
		contains errors 'own cost'
}
check '-d closes the view' duration_closes
finish
