# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of waits share.
# shellcheck shell=bash

# shellcheck source=tests/lib/common.sh
. "${WPROF_SOURCE:?run the tests through make check}/tests/lib/common.sh" || exit 99

# The pid and those of its descendants.
family() {
	local child
	echo "$1"
	for child in $(pgrep -P "$1"); do
		family "$child"
	done
}

# Waits until no thread of the target's family runs.
settle() {
	local tries
	for ((tries = 0; tries < 600; tries++)); do
		[[ $(ps -L -o state= -p "$(family "$target" | paste -sd ,)") == *R* ]] || return 0
		sleep 0.05
	done
	return 1
}

# await_recording FILE: it grows once sampling is under way.
await_recording() {
	local tries
	for ((tries = 0; tries < 600; tries++)); do
		[ ! -s "$1" ] || return 0
		sleep 0.05
	done
	return 1
}

# stage COMMAND...: starts a target, and writes one sample of its threads to ./stacks.
stage() {
	stop_targets
	rm -f stacks
	start "$@" && settle && wprof -q --dump --folded --blame -p "$target" >stacks
}

# waits THREAD RESOURCE [BEHIND]: every thread of that name waits on the resource, behind that thread or none.
waits() {
	local ending='\] [0-9]+$' lines
	[ $# -lt 3 ] || ending="\\];\\[behind:$3\\]"
	lines=$(grep "^$1;" stacks) || { echo "no thread $1"; return 1; }
	! grep -Ev "\\[on:$2$ending" <<<"$(first_link <<<"$lines")"
}

# Cuts each stack after its first [behind:THREAD].
first_link() {
	sed -E 's/(\[behind:[^]]*\]).*/\1/'
}
