# SPDX-License-Identifier: GPL-3.0-or-later
# The files that the browsers open.
. "$WPROF_SOURCE/tests/lib/profiles.sh" || exit 99

export NODE_PATH=$WPROF_BUILD/node_modules
have node || skip_all "no node"
[ -d "$NODE_PATH/playwright-core" ] ||
	skip_all "the packages of tests/web are missing: scripts/test installs them"

blamed_stacks() {
	local start='_start;__libc_start_main;main' lock='pthread_mutex_lock;[wait:futex];[on:mutex journal]'
	cat <<-END
		a-thread-whose-name-is-much-longer-than-most-are;$start;compute 1000000
		app;$start;save;$lock;[behind:flusher];flush;fsync;[wait:fsync] 3000000
		app;$start;save;$lock 1000000
		app;$start;[app+0x1234];fsync;[wait:fsync] 500000
	END
}

make_pages() {
	local golden=$tests_dir/golden

	make_profiles && blamed_stacks >blamed.in && wprof -q -i blamed.in -o blamed.html &&
		wprof -q -i known.in --off-cpu -o waiting.html &&
		wprof -q -i "$golden/deadlock.wprof" -o deadlock.html &&
		wprof -q -i "$golden/stalls.wprof" -o stalls.html &&
		wprof -q -i "$golden/stalls.wprof" --from 0.5 --to 1 -o excerpt.html
}
