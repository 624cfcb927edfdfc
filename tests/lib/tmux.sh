# SPDX-License-Identifier: GPL-3.0-or-later
# A terminal for the live view: a tmux server of the test's own.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

mux() {
	tmux -u -S "$scratch/socket" -f /dev/null "$@"
}

on_screen() {
	mux capture-pane -p >screen && contains screen "$1"
}

# see REGEX: a line of the screen comes to match.
see() {
	eventually on_screen "$1"
}

press() {
	mux send-keys "$@"
}
