# SPDX-License-Identifier: GPL-3.0-or-later
# Each address is named from the file that the target really runs, whatever becomes of that file.
# shellcheck shell=bash source=tests/lib/names.sh
. "$WPROF_SOURCE/tests/lib/names.sh" || exit 99

prepare_ordinary_user || exit 99
build plugins plugins -ldl && build generated || exit 99
for name in first second third; do
	build plugin "$name.so" -shared -fPIC "-DNAME=s_$name" || exit 99
done

# Without privilege there is no map_files: a program comes from its exe link, and a library from memory.
keeps_names_when_replaced() {
	cp plugins program && cp first.so library.so && start "$@" ./program ./library.so || return
	cp second.so new && mv new library.so && rm program
	timeout 60 "$@" ./wprof -p "$target" --dump --folded | tee seen &&
		grep -q ';main;.*;s_first;wait_for_line;' seen
}
check 'a deleted program and a replaced library' keeps_names_when_replaced env
check 'the same without privilege' keeps_names_when_replaced "${ordinary[@]}" env

tells_libraries_apart() {
	start ./plugins ./first.so ./second.so && begin_profile && comes_to_see ';s_first;' || return
	local address=$ready
	echo >&"$to_target" && hear && [ "$ready" = "$address" ] && comes_to_see ';s_second;' && end_profile
}
check 'dlclose, and another library at the same address' tells_libraries_apart

# cp keeps the inode, and first cuts the file short under wprof's mapping.
notices_overwriting() {
	cp first.so same.so || return
	start bash -c './plugins ./same.so; cp second.so same.so; ./plugins ./same.so; true' &&
		begin_profile && comes_to_see ';s_first;' && echo >&"$to_target" && hear &&
		comes_to_see ';s_second;' && echo >&"$to_target" && end_profile
}
check 'a file that is overwritten between two processes' notices_overwriting

notices_rewriting() {
	cp first.so same.so && start ./plugins ./same.so ./second.so ./same.so && begin_profile &&
		comes_to_see ';s_first;' && echo >&"$to_target" && hear && cp third.so same.so &&
		echo >&"$to_target" && hear && comes_to_see ';s_third;' && end_profile
}
check 'or between two loads' notices_rewriting

needs_few_descriptors() {
	local i
	mkdir many && for i in {1..300}; do cp first.so "many/$i.so"; done
	start ./plugins -a many/*.so && (ulimit -n 64 && look) >/dev/null &&
		grep -v truncated seen | grep -o ';s_first' | wc -l | grep -x 300
}
check '300 libraries under ulimit -n 64' needs_few_descriptors

# More programs come and go than are kept loaded, and then the first one runs again.
lets_go_of_old_files() {
	local i
	for i in {1..200}; do cp plugins "many/$i"; done
	# shellcheck disable=SC2016
	start bash -c 'echo; for i in {1..200} 1; do ./many/$i ./first.so; done; read -r' &&
		begin_profile -r 999 && comes_to_see . || return
	for i in {1..200}; do
		hear && sleep 0.01 && echo >&"$to_target" || return
	done
	hear && rm -f periods/* && comes_to_see '^1;.*;main;.*s_first;' &&
		within "$(grep -c '/many/[0-9]*$' "/proc/$profiler/maps")" 1 150 &&
		echo >&"$to_target" && end_profile
}
check 'files that no process uses are let go' lets_go_of_old_files

follows_jit_map() {
	start ./generated || return
	local map=/tmp/perf-$target.map status=0
	echo "$ready 10 the first" >"$map" && begin_profile &&
		comes_to_see ';main;the first_\[j\];wait_for_line;' &&
		echo >&"$to_target" && hear && comes_to_see ';main;\[jit\]_\[j\];wait_for_line;' || status=1
	rm "$map"
	end_profile && grep 'missing for generated code' messages && return "$status"
}
check 'a JIT map names what it covers, and the summary tells of the rest' follows_jit_map

rereads_jit_map() {
	start ./generated || return
	local map=/tmp/perf-$target.map status=0
	echo "$ready 10 first" >"$map" && begin_profile && comes_to_see ';first_' &&
		printf '%x 10 second\n' $((0x$ready + 16)) >>"$map" && echo >&"$to_target" && hear &&
		comes_to_see ';second_' && end_profile || status=1
	rm "$map"
	return "$status"
}
check 'a JIT map is reread as it grows' rereads_jit_map

renames_sleeper() {
	start ./generated || return
	local map=/tmp/perf-$target.map status=0
	begin_profile && comes_to_see ';\[jit\]_' && echo "$ready 10 late" >"$map" &&
		comes_to_see ';main;late_' && end_profile || status=1
	rm -f "$map"
	return "$status"
}
check 'also for a thread that sleeps on' renames_sleeper

ignores_old_jit_map() {
	start ./generated && echo "$ready 10 stale" >"/tmp/perf-$target.map" &&
		touch -d yesterday "/tmp/perf-$target.map" && look
	rm "/tmp/perf-$target.map"
	grep -F ';[jit]_[j];' seen
}
check "the map of an earlier process with the same id is ignored" ignores_old_jit_map

# In the container /tmp and /mnt are file systems of its own, and the program and its debug file lie in /mnt.
contained() {
	mount -t tmpfs none /mnt && cp generated /mnt && cd /mnt && split_off generated generated.debug &&
		mount -t tmpfs none /tmp && exec ./generated
}
sees_into_container() {
	local inner
	start "$@" unshare -rmpf --kill-child bash -c contained || return
	inner=$(pgrep -P "$target")
	echo "$ready 10 inside" | "$@" tee "/proc/$inner/root/tmp/perf-1.map" &&
		timeout 60 "$@" ./wprof -p "$inner" --dump --folded | tee seen &&
		grep -q '^generated;_start;.*;main;inside_\[j\];wait_for_line;' seen
}

# Without openat2 the container's link to a debug file would be followed from wprof's own root.
stays_in_container() {
	local inner root
	build without_call && start unshare -rmpf --kill-child bash -c contained || return
	inner=$(pgrep -P "$target")
	root=/proc/$inner/root
	echo "$ready 10 inside" >"$root/tmp/perf-1.map" && mkdir outer &&
		mv "$root/mnt/generated.debug" outer && ln -s "$scratch/outer" "$root/mnt/.debug" &&
		timeout 60 ./without_call openat2 ./wprof -p "$inner" --dump --folded | tee seen &&
		grep -q ';inside_\[j\];\[generated+0x' seen
}
export -f contained split_off
if "${ordinary[@]}" unshare -rmpf true 2>/dev/null; then
	check 'a container, with its own /tmp and ids' sees_into_container env
	check 'the same without privilege' sees_into_container "${ordinary[@]}" env
	check 'a link does not lead out of it on an old kernel' stays_in_container
else
	skip 'a container' 'namespaces are not allowed'
fi

finish
