# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of node share.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99
. "$WPROF_SOURCE/tests/lib/runtimes.sh" || exit 99

have node || skip_all 'node is not installed'
cp "$tests_dir"/targets/node/*.cjs . || bail_out

# check_each_node DESCRIPTION COMMAND...: one check for each version, whose path is the command's first argument.
check_each_node() {
	local node others
	mapfile -t others < <(runtime_programs nodejs node)
	for node in node "${others[@]}"; do
		check "node $("$node" --version): $1" "$2" "$node" "${@:3}"
	done
	[ ${#others[@]} != 0 ] || check "other versions of node: $1" skip "none is in $runtimes_dir"
}

# script_frames: of the folded stacks on its input that have JavaScript, keeps only that and the marks of loss.
script_frames() {
	awk '/_\[j\]/ {
		value = $NF; sub(/ [^ ]*$/, ""); kept = ""
		for (i = split($0, frames, ";"); i; i--)
			if (sub(/_\[j\]$/, "", frames[i]) || frames[i] ~ /^\[(gap|truncated)\]$/)
				kept = ";" frames[i] kept
		print kept, value
	}'
}
