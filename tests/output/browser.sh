# SPDX-License-Identifier: GPL-3.0-or-later
# The page and the SVG are clicked through in Chromium, where speedscope also opens wprof's files.
. "$WPROF_SOURCE/tests/lib/profiles.sh" || exit 99

export NODE_PATH=$WPROF_BUILD/node_modules
CHROMIUM=$(command -v "${CHROMIUM:-chromium}" chromium-browser google-chrome | head -n 1)
export CHROMIUM
have node || skip_all "no node"
[ "$CHROMIUM" ] || skip_all "no Chromium"
[ -d "$NODE_PATH/playwright-core" ] ||
	skip_all "the packages of tests/web are missing: scripts/test installs them"

{ make_profiles && build rpc; } >&2 || bail_out
# The exit status is ignored: it is that of the target, which SIGALRM ends.
wprof -q -o deadlock.html -- ./rpc 2 deadlock >&2
HOME=$scratch node "$tests_dir/web/run.cjs"
