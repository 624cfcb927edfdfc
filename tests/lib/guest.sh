# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests share that run only in the guest of scripts/guest.
. "$WPROF_SOURCE/tests/lib/waits.sh" || exit 99

grep -qw wprof_guest /proc/cmdline || skip_all 'it runs only in the guest of scripts/guest'

# shows 'OPTION...' REGEX...: a profile of the target matches each.  It is taken again, for longer, if not.
shows() {
	local seconds
	for seconds in 1 4 16; do
		# shellcheck disable=SC2086 # several words
		wprof -q -p "$target" -d $seconds -r 49 --folded $1 >stacks || return
		contains stacks "${@:2}" >missing && return
	done
	cat missing
	return 1
}
