# SPDX-License-Identifier: GPL-3.0-or-later
# Names, lines and inlined functions, wherever a build has left them.
# shellcheck shell=bash source=tests/lib/names.sh disable=SC2119
. "$WPROF_SOURCE/tests/lib/names.sh" || exit 99

have objcopy || skip_all 'binutils is not installed'
build stacks whole -Wl,--build-id && build stacks other -Wl,--build-id -O1 || exit 99

# trial DESCRIPTION PREPARE TEST...: prepares ./stacks from a fresh copy, runs it, and tests.
trial() {
	local description=$1 prepare=$2
	shift 2
	stop_targets
	rm -rf stacks stacks.debug .debug store && cp whole stacks
	if "$prepare" >&2 && start ./stacks spin; then
		check "$description" "$@"
	else
		skip "$description" 'it cannot be built here'
	fi
}

stripped() { strip stacks; }
beside() { split_off stacks stacks.debug; }
compressed() { split_off stacks stacks.debug --compress-debug-sections=zlib; }
in_subdirectory() { beside && mkdir .debug && mv stacks.debug .debug; }
in_store() { beside && file_by_build_id stacks.debug store; }
by_name_in_store() { beside && mkdir store && mv stacks.debug store; }
mismatched() { beside && objcopy --only-keep-debug other stacks.debug; }
without_build_id() { build stacks stacks -Wl,--build-id=none && beside; }
wrong_checksum() { without_build_id && echo >>stacks.debug; }
zstd_compressed() { objcopy --compress-debug-sections=zstd stacks; }
split_dwarf() { build stacks stacks -gsplit-dwarf; }
lost_split_dwarf() { split_dwarf && rm ./*.dwo; }
by_clang() { TARGET_CC=clang build stacks; }
shared_dwarf() { cp whole twin && dwz -m "$scratch/shared.debug" stacks twin; }
lost_shared_dwarf() { shared_dwarf && rm shared.debug; }
mini() {
	objcopy --only-keep-debug stacks mini && strip --strip-debug mini && xz -f mini &&
		objcopy --strip-all --add-section .gnu_debugdata=mini.xz stacks
}

lacks_names_and_says() {
	has_only_offsets && grep -E "names are missing for .*/stacks: .*$1" messages
}

# One offset for each function, however many of its instructions are sampled.
merges_offsets() {
	wprof -q -p "$target" --thread spin --folded -r 999 -d 0.2 >seen || return
	within "$(grep -Eo '\[stacks\+0x[0-9a-f]+\]' seen | sort -u | wc -l)" 3 5
}

trial 'inlined functions and lines' true has_inlines_and_lines
trial 'stripped code has offsets, and the summary says what would help' stripped \
	lacks_names_and_says --debug-dir
check "an offset is that of the function's start" merges_offsets
trial 'a debug link' beside has_inlines_and_lines
trial 'compressed sections' compressed has_inlines_and_lines
trial 'a debug link into .debug' in_subdirectory has_inlines_and_lines
trial '--debug-dir, by build id' in_store has_inlines_and_lines --debug-dir store
trial '--debug-dir, by name' by_name_in_store has_inlines_and_lines --debug-dir store
trial "another build's debug file is rejected" mismatched \
	lacks_names_and_says 'stacks.debug is from another build'
trial 'a debug link without a build id' without_build_id has_inlines_and_lines
trial 'a wrong checksum is rejected' wrong_checksum has_only_offsets
trial 'MiniDebugInfo' mini has_names
trial 'zstd costs no names' zstd_compressed has_names
trial 'split DWARF' split_dwarf has_inlines_and_lines
trial 'a lost .dwo file costs no names' lost_split_dwarf has_names
trial 'clang, which writes no .debug_aranges' by_clang has_inlines_and_lines
trial 'DWARF shared by dwz' shared_dwarf has_inlines_and_lines
trial 'a lost dwz file costs no names' lost_shared_dwarf has_names

# pthread_join only jumps to a private function, and the fortified read is a wrapper of the same name.
has_public_names() {
	build waiter waiter -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 "$@" && start ./waiter &&
		wprof -q -p "$target" -d 0.2 --folded | tee seen && grep -q ';main;pthread_join;' seen &&
		grep -Eq ';await_input;(read|__read_chk);([^;]*syscall[^;]*;)*\[wait:read\]' seen
}
check "the C library's frames have the names that were called" has_public_names
check 'also without a PLT' has_public_names -fno-plt

# A server of one file, which notes what it is asked for.
serve() {
	python3 -u - "$@" <<-'END'
		import http.server, sys
		class Handler(http.server.BaseHTTPRequestHandler):
		    def do_GET(self):
		        found = self.path == f"/buildid/{sys.argv[1]}/debuginfo"
		        self.send_response(200 if found else 404)
		        self.end_headers()
		        self.wfile.write(open(sys.argv[2], "rb").read() if found else b"")
		server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
		print(server.server_port, __import__("os").getpid())
		server.serve_forever()
	END
}

asks_no_server() {
	has_only_offsets && [ ! -s requests ]
}

says_no_server() {
	look --debuginfod && grep 'names no server' messages
}

if have python3 && objcopy --only-keep-debug whole served.debug; then
	read -r port server < <(serve "$(build_id whole)" served.debug 2>requests)
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$scratch/cache no_proxy=127.0.0.1
	trial 'DEBUGINFOD_URLS is ignored without --debuginfod' stripped asks_no_server
	check '--debuginfod' has_names --debuginfod
	kill "$server"
	unset DEBUGINFOD_URLS
	check '--debuginfod without a server says so' says_no_server
else
	skip '--debuginfod' 'python3 is not installed'
fi

finish
