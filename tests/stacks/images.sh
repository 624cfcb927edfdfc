# SPDX-License-Identifier: GPL-3.0-or-later
# Each address is named from the file that the target really runs, whatever becomes of that file.
. "$WPROF_SOURCE/tests/lib/symbols.sh" || exit 99

prepare_unprivileged_user && build plugins plugins -ldl && build generated || bail_out
for name in first second third; do
	build plugin "$name.so" -shared -fPIC "-DNAME=s_$name" || bail_out
done

# Without privilege there is no map_files: a program is read through its exe link, and a library from memory.
keeps_names_when_replaced() {
	cp plugins program && cp first.so library.so && start "${wrapper[@]}" ./program ./library.so &&
		cp second.so new && mv new library.so && rm program && dump_has ';main;.*;s_first;await_line;'
}
check 'a deleted program and a replaced library keep their names' keeps_names_when_replaced
check 'a deleted program and a replaced library keep their names (unprivileged)' \
	without_privilege keeps_names_when_replaced

tells_libraries_apart() {
	start ./plugins ./first.so ./second.so && local address=$reply && begin_profile &&
		await_stack ';s_first;' && send_line && read_line && [ "$reply" = "$address" ] &&
		await_stack ';s_second;' && end_profile
}
check 'after dlclose, another library at the same address has its own names' tells_libraries_apart

# cp keeps the inode, and first truncates the file that wprof has mapped.
notices_overwriting() {
	cp first.so same.so &&
		start bash -c './plugins ./same.so; cp second.so same.so; ./plugins ./same.so; true' &&
		begin_profile && await_stack ';s_first;' && send_line && read_line &&
		await_stack ';s_second;' && send_line && end_profile
}
check 'a library that is overwritten between two processes is read again' notices_overwriting

notices_rewriting() {
	cp first.so same.so && start ./plugins ./same.so ./second.so ./same.so && begin_profile &&
		await_stack ';s_first;' && send_line && read_line && cp third.so same.so &&
		send_line && read_line && await_stack ';s_third;' && end_profile
}
check 'a library that is overwritten between two loads is read again' notices_rewriting

needs_few_descriptors() {
	tee copy{1..300}.so <first.so >/dev/null && start ./plugins -a ./copy*.so && ulimit -n 64 &&
		dump_has . && within "$(grep -v truncated stdout | grep -o ';s_first' | wc -l)" 300
}
check 'a stack through 300 libraries is named under ulimit -n 64' needs_few_descriptors

# More programs come and go than wprof keeps loaded, and then the first one runs again.
unmaps_old_files() {
	mkdir many && tee many/{1..200} <plugins >/dev/null && chmod +x many/* &&
		start bash -c 'echo; for i in {1..200} 1; do ./many/$i ./first.so; done; read -r' &&
		begin_profile -r 999 && await_stack . || return
	for _ in {1..200}; do
		read_line && sleep 0.01 && send_line || return
	done
	read_line && rm -f periods/* && await_stack '^1;.*;main;.*s_first;' &&
		within "$(grep -c '/many/[0-9]*$' "/proc/$profiler/maps")" 1 150 && send_line && end_profile
}
check 'wprof unmaps files that no process uses any more' unmaps_old_files

# With its layers on two file systems, an overlay gives both libraries one device and inode.
overlaid() {
	mkdir one two both && mount -t tmpfs none one && mount -t tmpfs none two &&
		cp first.so one && cp second.so two && mount -t overlay none -o lowerdir=one:two,xino=off both &&
		exec ./plugins -a both/first.so both/second.so
}
export -f overlaid

tells_layers_apart() {
	start unshare -rm bash -c overlaid || skip 'overlays are not allowed'
	dump_has ';s_first;.*s_second;|;s_second;.*s_first;'
}
check 'two files with one device and inode have their own names' tells_layers_apart

# The target calls two pieces of generated code, of 16 bytes each.  Its first line is their address.
start_generated() {
	start ./generated && map=/tmp/perf-$target.map
}

follows_jit_map() {
	start_generated && echo "$reply 10 the first" >"$map" && begin_profile &&
		await_stack ';main;the first_\[j\];await_line;' && send_line && read_line &&
		await_stack ';main;\[jit\]_\[j\];await_line;' && end_profile &&
		contains messages 'missing for generated code'
}
check 'a JIT map names what it covers, and the summary tells of the rest' follows_jit_map

rereads_jit_map() {
	start_generated && echo "$reply 10 first" >"$map" && begin_profile && await_stack ';first_' &&
		printf '%x 10 second\n' $((0x$reply + 16)) >>"$map" && send_line && read_line &&
		await_stack ';second_' && end_profile
}
check 'a JIT map is read again as it grows' rereads_jit_map

renames_sleeper() {
	start_generated && begin_profile && await_stack ';\[jit\]_' && echo "$reply 10 late" >"$map" &&
		await_stack ';main;late_' && end_profile
}
check 'a JIT map that appears late names the frames of a thread that is still asleep' renames_sleeper

ignores_old_jit_map() {
	start_generated && echo "$reply 10 stale" >"$map" && touch -d yesterday "$map" &&
		dump_has ';\[jit\]_\[j\];'
}
check 'the JIT map of an earlier process with the same id is ignored' ignores_old_jit_map

# The container has its own /tmp and /mnt.  The program and its debug file are in /mnt.
contained() {
	mount -t tmpfs none /mnt && cp generated /mnt && cd /mnt &&
		split_debug_file generated generated.debug && mount -t tmpfs none /tmp && exec ./generated
}
export -f contained split_debug_file

start_container() {
	"${unprivileged[@]}" unshare -rmpf true || skip 'namespaces are not allowed'
	start "${wrapper[@]}" unshare -rmpf --kill-child bash -c contained && target=$(pgrep -P "$target") &&
		root=/proc/$target/root &&
		echo "$reply 10 inside" | "${wrapper[@]}" tee "$root/tmp/perf-1.map"
}

sees_into_container() {
	start_container && dump_has '^generated;_start;.*;main;inside_\[j\];await_line;'
}
check "a container's debug file and JIT map are found" sees_into_container
check "a container's debug file and JIT map are found (unprivileged)" without_privilege sees_into_container

# Without openat2, a careless open would follow the container's link from wprof's own root.
stays_in_container() {
	build without_syscall && start_container && mkdir outer && mv "$root/mnt/generated.debug" outer &&
		ln -s "$scratch/outer" "$root/mnt/.debug" && wrapper=(./without_syscall openat2) &&
		dump_has ';inside_\[j\];\[generated\+0x'
}
check 'a symbolic link does not lead out of a container on a kernel without openat2' stays_in_container
finish
