#!/bin/sh
# SPDX-License-Identifier: GPL-3.0-or-later
# Usage: embed.sh >FILE.c
#
# Turns the files beside it into the strings of web_data.h.  A script's modules become one program by
# losing their import lines and export words, so each comes after those it imports, and no two modules may
# declare the same name.
set -eu
cd "$(dirname "$0")"

# embed NAME FILE...
embed() {
	echo "const char $1[] ="
	shift
	if grep -n -i -e ']]>' -e '</script' -e '</style' "$@" >&2; then
		echo "embed.sh: that text would end the element that holds it" >&2
		exit 1
	fi
	sed -e '/SPDX-License-Identifier/d' -e '/^import .*;$/d' -e '/^import /,/;$/d' -e 's/^export //' \
		-e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$@"
	echo ';'
}

echo '#include "formats/web_data.h"'
embed web_page_markup page.html
embed web_page_style colours.css page.css cards.css
embed web_page_script data.js figures.js model.js tiles.js \
	dom.js view.js filters.js spans.js flame.js ruler.js threads.js states.js tables.js stalls.js \
	toolbar.js page.js
embed web_picture_style colours.css picture.css
embed web_picture_script data.js figures.js model.js tiles.js picture.js
