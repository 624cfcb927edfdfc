# SPDX-License-Identifier: GPL-3.0-or-later
# Version 1 recordings and a folded file give the outputs that they always gave.
#
# Each line of `cases` holds the expected output and wprof's arguments.  The expected output is either
# a text file in this folder or the start of a SHA-256 sum.
#
#   WPROF_GOLDEN_OLD=/usr/bin/wprof scripts/test tests/golden    a changed sum shows a diff from that wprof
#   WPROF_GOLDEN_UPDATE=1 scripts/test tests/golden              accepts the changes; say why in the commit
#
# The recordings are also the samples of format version 1.  wprof 0.1.0 made them, of the programs in
# tests/targets.  Do not record them again.
#   services    a shell script: rpc, `rpc deadlock`, a pipeline that reads a FIFO, and two flock commands
#   deadlock    `rpc deadlock` under a shell
#   compute     truth, which has running time and inlined functions
#   stalls      stalls
#   goroutines  `gowork waits spin`, with --goroutines
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

golden=$tests_dir/golden
export TZ=UTC
cp "$golden"/{*.wprof,*.folded,cases} . || bail_out

# render PROGRAM ARGUMENT...: the output, without its compression, version, scripts and styles.
render() {
	timeout 60 "$1" -q "${@:2}" | case " $* " in
	*' pprof '*) gzip -d | od -An -v -c ;;
	*' svg '*) sed '/^<style>/,/<\/style>$/d; /^<script>/,/<\/script>$/d' ;;
	*' html '*) sed -n '/^<script id="data"/,/<\/script>$/p' ;;
	*) cat ;;
	esac | sed -E 's/(wprof[ @])[0-9]+\.[0-9]+\.[0-9]+/\1VERSION/'
}

# matches LINE_NUMBER EXPECTED ARGUMENT...
matches() {
	local line=$1 expected=$2 sum
	shift 2
	render "$wprof_program" "$@" >output && [ -s output ] || return
	if [[ $expected = *.txt ]]; then
		[ -z "${WPROF_GOLDEN_UPDATE:-}" ] || cp output "$golden/$expected"
		diff -u "$golden/$expected" output
	elif sum=$(sha256sum <output | cut -c 1-12) && [ "${WPROF_GOLDEN_UPDATE:-}" ]; then
		sed -i "${line}s/^[^ ]*/$sum/" "$golden/cases"
	else
		[ -z "${WPROF_GOLDEN_OLD:-}" ] || render "$WPROF_GOLDEN_OLD" "$@" | diff -u - output
		echo "the sum is $sum, wanted $expected; set WPROF_GOLDEN_OLD to an older wprof for a diff"
		[ "$sum" = "$expected" ]
	fi
}

line=0
while read -ra words; do
	check "wprof ${words[*]:1} is unchanged" matches $((++line)) "${words[@]}" </dev/null
done <cases
finish
