# SPDX-License-Identifier: GPL-3.0-or-later
# The page and the SVG are clicked through in Chromium, where speedscope also opens wprof's files.
# shellcheck source=tests/web/pages.bash
. "$WPROF_SOURCE/tests/web/pages.bash" || exit 99

CHROMIUM=$(command -v "${CHROMIUM:-chromium}" chromium-browser google-chrome | head -n 1)
export CHROMIUM
[ "$CHROMIUM" ] || skip_all "no Chromium"

make_pages >&2 || bail_out
HOME=$scratch node "$tests_dir/web/run.cjs" Chromium
