# SPDX-License-Identifier: GPL-3.0-or-later
# A target cannot make wprof read what the target could not, nor hang or crash it with its files.
# shellcheck shell=bash source=tests/lib/names.sh disable=SC2119
. "$WPROF_SOURCE/tests/lib/names.sh" || exit 99

have objcopy || skip_all 'binutils is not installed'
prepare_ordinary_user || exit 99
build stacks whole && build generated || exit 99

fresh() {
	stop_targets
	rm -rf stacks stacks.debug secret ./*.dwo && cp whole stacks && mkdir -m 700 secret
}

# hide FILE: leaves a link to it, which only root can follow.
hide() {
	mv "$1" secret && ln -s "$scratch/secret/${1##*/}" "$1"
}

# is_read_only_once_open TEST...: the test fails while the secret directory is closed, and then passes.
is_read_only_once_open() {
	! "$@" && chmod 755 secret && "$@"
}

if [ "$(id -u)" = 0 ]; then
	fresh && split_off stacks stacks.debug && hide stacks.debug && start "${ordinary[@]}" ./stacks
	check "a link to root's debug file" is_read_only_once_open has_names

	fresh && build stacks stacks -gsplit-dwarf && hide ./*.dwo && start "${ordinary[@]}" ./stacks spin
	check "a link to root's .dwo file" is_read_only_once_open has_inlines_and_lines

	if fresh && cp whole twin && dwz -m "$scratch/shared.debug" stacks twin; then
		hide shared.debug && start "${ordinary[@]}" ./stacks spin
		check "a link to root's dwz file" is_read_only_once_open has_inlines_and_lines
	else
		skip "a link to root's dwz file" 'dwz is not installed'
	fi

	fresh && start "${ordinary[@]}" ./generated && echo "$ready 10 password" >secret/map
	"${ordinary[@]}" ln -s "$scratch/secret/map" "/tmp/perf-$target.map"
	check "a link to root's file as the JIT map" is_read_only_once_open sees password
	rm "/tmp/perf-$target.map"

	fresh && start ./generated &&
		echo "$ready 10 planted" | "${ordinary[@]}" tee "/tmp/perf-$target.map" >/dev/null
	check "another user's JIT map is ignored" sees ';\[jit\]_\[j\];'
	rm "/tmp/perf-$target.map"
else
	skip "links to root's files" 'it takes root'
fi

refuses_dwo_that_names_a_file() {
	has_inlines_and_lines && printf '/etc/shadow\0id' >altlink &&
		objcopy --add-section .gnu_debugaltlink.dwo=altlink ./*.dwo &&
		! has_inlines_and_lines && has_names
}
fresh && build stacks stacks -gsplit-dwarf && start ./stacks spin
check 'a .dwo file that names yet another file is not used' refuses_dwo_that_names_a_file

# Opening a FIFO would let go of the writer that waits for a reader.
leaves_fifo_shut() {
	local fifo=$1 writer
	shift
	rm -f "$fifo" && mkfifo "$fifo" || return
	: >"$fifo" &
	writer=$!
	started+=("$writer")
	"$@" && kill "$writer"
}
fresh && split_off stacks stacks.debug && start ./stacks
check 'a FIFO as the debug file' leaves_fifo_shut stacks.debug has_only_offsets
fresh && build stacks stacks -gsplit-dwarf && start ./stacks
check 'a FIFO as the .dwo file' leaves_fifo_shut ./*.dwo has_names
fresh && start ./generated
check 'a FIFO as the JIT map' leaves_fifo_shut "/tmp/perf-$target.map" sees ';\[jit\]_\[j\];'
rm "/tmp/perf-$target.map"

# The second child is named after the debug file that wprof has mapped is gone.
survives_truncation() {
	# shellcheck disable=SC2016
	start bash -c './stacks block & read -r; ./stacks huge & read -r; kill $(jobs -p)' || return
	started+=("$ready")
	begin_profile && comes_to_see ';s_recurse;' && : >stacks.debug &&
		echo >&"$to_target" && hear || return
	started+=("$ready")
	comes_to_see '^huge;' && end_profile
}
fresh && split_off stacks stacks.debug
check 'a debug file that is cut short while in use' survives_truncation

# scramble SECTION SEED: overwrites some of the section's bytes.
scramble() {
	local offset size
	read -r offset size < <(readelf -SW stacks | sed 's/^.*\] *//' |
		awk -v name="$1" '$1 == name { print $4, $5 }')
	RANDOM=$2
	for _ in {1..8}; do
		printf '%b' "\\0$(printf %o $((RANDOM % 256)))\\0$(printf %o $((RANDOM % 256)))" |
			dd of=stacks bs=1 seek=$((0x$offset + RANDOM % (0x$size - 1))) \
				conv=notrunc status=none
	done
}
survives_corruption() {
	local section
	for section in .eh_frame .eh_frame_hdr .symtab .debug_info .debug_abbrev .debug_line; do
		fresh && scramble "$section" 1 && start ./stacks block alloca signal && sees '^block;' &&
			sees '^block;' --unwinder libunwind || return
	done
}
check 'corrupt tables' survives_corruption

finish
