# SPDX-License-Identifier: GPL-3.0-or-later
# A target cannot make wprof read what the target could not, nor hang or crash it with its files.
. "$WPROF_SOURCE/tests/lib/symbols.sh" || exit 99

have objcopy || skip_all 'binutils is not installed'
prepare_unprivileged_user && build stacks whole && build generated || bail_out

# Each of these makes ./stacks, and sets $file to the separate file that has its debug information.
with_debug_file() { cp whole stacks && split_debug_file stacks stacks.debug && file=stacks.debug; }
with_dwo_file() { build stacks stacks -gsplit-dwarf && file=$(echo ./*.dwo); }
with_dwz_file() {
	needs dwz && file=$scratch/shared.debug && cp whole stacks && cp whole twin &&
		dwz -m "$file" stacks twin
}

# follows_link_only_if_allowed REGEX OPTION...: such a stack appears only once the target may enter ./secret.
follows_link_only_if_allowed() {
	exits 0 wprof -p "$target" "${@:2}" && lacks stdout "$1" &&
		chmod 755 secret && prints "$1" -p "$target" "${@:2}"
}

# hides_debug_file PREPARE REGEX OPTION...
hides_debug_file() {
	needs_root && "$1" && mkdir -m 700 secret && mv "$file" secret &&
		ln -s "$scratch/secret/${file##*/}" "$file" && start "${unprivileged[@]}" ./stacks spin &&
		follows_link_only_if_allowed "${@:2}"
}
check "a link to root's debug file is not followed" \
	hides_debug_file with_debug_file ';main;s_block;' --dump --folded
check "a link to root's .dwo file is not followed" \
	hides_debug_file with_dwo_file "$inlined_frames" "${with_lines[@]}"
check "a link to root's dwz file is not followed" \
	hides_debug_file with_dwz_file "$inlined_frames" "${with_lines[@]}"

hides_jit_map() {
	start "${unprivileged[@]}" ./generated && mkdir -m 700 secret &&
		echo "$reply 10 password" >secret/map &&
		"${unprivileged[@]}" ln -s "$scratch/secret/map" "/tmp/perf-$target.map" &&
		follows_link_only_if_allowed password --dump --folded
}
check "a link to root's file is not followed as the JIT map" needs_root hides_jit_map

ignores_planted_map() {
	start ./generated && echo "$reply 10 planted" | "${unprivileged[@]}" tee "/tmp/perf-$target.map" &&
		dump_has ';\[jit\]_\[j\];'
}
check "another user's JIT map is ignored" needs_root ignores_planted_map

refuses_dwo_that_names_a_file() {
	with_dwo_file && start ./stacks spin && has_inlines_and_lines && printf '/etc/shadow\0id' >altlink &&
		objcopy --add-section .gnu_debugaltlink.dwo=altlink "$file" &&
		exits 0 wprof -p "$target" "${with_lines[@]}" && lacks stdout "$inlined_frames" && has_names
}
check 'a .dwo file that names yet another file is not used' refuses_dwo_that_names_a_file

# never_opens_fifo TEST...: $file becomes a FIFO.  If wprof opened it, the blocked writer would exit.
never_opens_fifo() {
	rm -f "$file" && mkfifo "$file" || return
	: >"$file" &
	local writer=$!
	eventually has_state "$writer" S && "$@" && has_state "$writer" S
}
check 'a FIFO in place of the debug file is not opened' \
	eval 'with_debug_file && start ./stacks && never_opens_fifo has_only_offsets'
check 'a FIFO in place of the .dwo file is not opened' \
	eval 'with_dwo_file && start ./stacks && never_opens_fifo has_names'

fifo_as_jit_map() {
	start ./generated && file=/tmp/perf-$target.map && never_opens_fifo dump_has ';\[jit\]_\[j\];'
}
check 'a FIFO in place of the JIT map is not opened' fifo_as_jit_map

# The second child is symbolized after the debug file, which wprof has mapped, has been emptied.
survives_truncation() {
	with_debug_file &&
		start bash -c './stacks block & read -r; ./stacks huge & read -r; kill $(jobs -p)' &&
		descendants+=("$reply") && begin_profile && await_stack ';s_recurse;' && : >stacks.debug &&
		send_line && read_line && descendants+=("$reply") && await_stack '^huge;' && end_profile
}
check 'wprof survives a debug file that is truncated while in use' survives_truncation

# survives_corruption SECTION: overwrites 16 of its bytes, the same ones on every run.
survives_corruption() {
	local offset size
	cp whole stacks && read -r offset size < <(readelf -SW stacks | sed 's/^.*\] *//' |
		awk -v name="$1" '$1 == name { print $4, $5 }') || return
	RANDOM=1
	for _ in {1..8}; do
		printf -v bytes '\\0%o\\0%o' $((RANDOM % 256)) $((RANDOM % 256))
		patch_file stacks $((0x$offset + RANDOM % (0x$size - 1))) "$bytes" || return
	done
	start ./stacks block alloca signal && dump_has '^block;' && dump_has '^block;' --unwinder libunwind
}
for section in .eh_frame .eh_frame_hdr .symtab .debug_info .debug_abbrev .debug_line; do
	check "wprof survives a corrupt $section" survives_corruption "$section"
done
finish
