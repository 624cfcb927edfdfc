# SPDX-License-Identifier: GPL-3.0-or-later
# The profiles that viewers.sh and browser.sh open.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# render NAME ARGUMENT...: writes NAME.folded, NAME.svg and so on, a file in every format.
render() {
	local name=$1 ending outputs=()
	shift
	for ending in folded svg html pb.gz speedscope.json trace.json; do
		outputs+=(-o "$name.$ending")
	done
	wprof -q "${outputs[@]}" "$@"
}

known_stacks() {
	cat <<-'END'
		app;main;parse;scan 4000000
		app;main;save;write;[wait:write] 2000000
		app;main;save;pthread_mutex_lock;[wait:futex] 1000000
		worker-1;loop;scan 500000
		worker-1;loop;[wait:nanosleep] 1000000
		worker-2;loop;[wait:nanosleep] 1500000
	END
}

hostile_stacks() {
	local name us=1000
	for name in '<img src=x onerror=alert(1)>' '</title></text><g id="hacked"/>' '<!--<script>' 'a]]>b' \
		$'"quoted\' \\ \\u0041' '&amp &#60 &' $'broken \xff\xc0\x80 \xed\xa0\x80!' $'\e[31mred' \
		$'line\xe2\x80\xa8break' '日本語の関数' '__proto__'; do
		printf '%s;%s %d\n' '</script><script>alert(1)</script>' "$name" $((us += 130))
	done
}

make_profiles() {
	local hostile_file='<img src=x onerror=alert(1)>.in'

	known_stacks >known.in
	hostile_stacks >"$hostile_file"
	{ known_stacks | sed 's/scan 4000000/scan 2000000/' && echo 'app;main;retry 1000000'; } >before.in
	awk 'BEGIN { print "busy;main;spin 1000000"
		for (i = 1; i <= 10000; i++) print "idle-" i ";rest;[wait:nanosleep] 1000000" }' >crowd.in
	awk 'BEGIN { for (i = 1; i < 16000; i++) stack = stack "descend;"
		print "deep;" stack "bottom 3000"; print "deep;top 1000" }' >deep.in
	build truth && render real -o real.wprof -- ./truth 1 &&
		render known -i known.in &&
		render names -i "$hostile_file" &&
		render crowd -i crowd.in &&
		render deep -i deep.in &&
		render empty -i real.wprof --thread nobody &&
		wprof -q -i known.in --diff before.in -o diff.svg -o diff.html
}
