# SPDX-License-Identifier: GPL-3.0-or-later
# The page is clicked through in Firefox.
# shellcheck source=tests/web/pages.bash
. "$WPROF_SOURCE/tests/web/pages.bash" || exit 99

FIREFOX=$(command -v "${FIREFOX:-firefox-esr}" | head -n 1)
export FIREFOX
[ "$FIREFOX" ] || skip_all "no firefox-esr"

make_pages >&2 || bail_out
HOME=$scratch node "$tests_dir/web/run.cjs" Firefox
