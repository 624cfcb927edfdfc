# SPDX-License-Identifier: GPL-3.0-or-later
# Names, lines and inlined functions, wherever a build has left its debug information.
. "$WPROF_SOURCE/tests/lib/symbols.sh" || exit 99

have objcopy || skip_all 'binutils is not installed'
build stacks whole -Wl,--build-id && build stacks other -Wl,--build-id -O1 || bail_out
build_id=$(readelf -n whole | awk '/Build ID/ { print $3 }')

# given PREPARE TEST...: PREPARE changes ./stacks, a copy of the program, which then runs for the test.
given() {
	cp whole stacks && "$1" && start ./stacks spin && "${@:2}"
}

stripped() { strip stacks; }
debug_link() { split_debug_file stacks stacks.debug; }
compressed() { split_debug_file stacks stacks.debug --compress-debug-sections=zlib; }
in_subdirectory() { debug_link && mkdir .debug && mv stacks.debug .debug; }
by_name_in_store() { debug_link && mkdir store && mv stacks.debug store; }
by_id_in_store() { debug_link && install -D stacks.debug "$stored_by_id" && rm stacks.debug; }
stored_by_id=store/.build-id/${build_id:0:2}/${build_id:2}.debug
mismatched() { debug_link && objcopy --only-keep-debug other stacks.debug; }
without_build_id() { build stacks stacks -Wl,--build-id=none && debug_link; }
wrong_checksum() { without_build_id && echo >>stacks.debug; }
zstd_compressed() { objcopy --compress-debug-sections=zstd stacks || skip 'objcopy has no zstd'; }
split_dwarf() { build stacks stacks -gsplit-dwarf; }
packed_split_dwarf() { split_dwarf && mv ./*.dwo stacks.dwp; }
same_id_other_code() {
	build stacks twin "-Wl,--build-id=0x$build_id" -O1 && debug_link &&
		objcopy --only-keep-debug twin stacks.debug
}
exports_only_in_program() {
	build stacks stacks -rdynamic && debug_link && objcopy --strip-symbol=main stacks.debug
}
lost_split_dwarf() { split_dwarf && rm ./*.dwo; }
by_clang() { needs clang && TARGET_CC=clang build stacks; }
shared_dwarf() { cp whole twin && needs dwz dwz -m "$scratch/shared.debug" stacks twin; }
lost_shared_dwarf() { shared_dwarf && rm shared.debug; }
mini_debug_info() {
	needs xz && objcopy --only-keep-debug stacks mini && strip --strip-debug mini && xz -f mini &&
		objcopy --strip-all --add-section .gnu_debugdata=mini.xz stacks
}

lacks_names_and_says() {
	has_only_offsets && contains stderr "names are missing for .*/stacks: .*$1"
}

has_names_and_says() {
	has_names && contains stderr "inlined functions or lines are missing for .*/stacks: .*$1"
}

reads_zstd_or_says() {
	has_inlines_and_lines || has_names_and_says 'cannot decompress zstd'
}

# The thread runs in three to five functions, and each gets one offset, wherever in it the samples fall.
merges_offsets() {
	wprof -q -p "$target" --thread spin --folded -r 999 -d 0.2 >seen &&
		within "$(grep -Eo '\[stacks\+0x[0-9a-f]+\]' seen | sort -u | wc -l)" 3 5
}

check 'DWARF gives inlined functions and lines' given true has_inlines_and_lines
check 'stripped code has offsets, and the summary says what would help' \
	given stripped lacks_names_and_says --debug-dir
check "an offset in stripped code is that of the function's start" given stripped merges_offsets
check 'a debug link is followed' given debug_link has_inlines_and_lines
check 'compressed sections are read' given compressed has_inlines_and_lines
check 'a debug link is followed into .debug' given in_subdirectory has_inlines_and_lines
check '--debug-dir is searched by build id' given by_id_in_store has_inlines_and_lines --debug-dir store
check '--debug-dir is searched by name' given by_name_in_store has_inlines_and_lines --debug-dir store
check "another build's debug file is rejected" \
	given mismatched lacks_names_and_says 'stacks.debug is from another build'
check 'a debug link is followed without a build id' given without_build_id has_inlines_and_lines
check 'a debug file with a wrong checksum is rejected' given wrong_checksum has_only_offsets
check 'MiniDebugInfo gives names' given mini_debug_info has_names
check 'a debug file with the same build id but other code is rejected' \
	given same_id_other_code lacks_names_and_says 'stacks.debug is from another build'
check 'exported names survive a debug file that lacks them' given exports_only_in_program has_names
check 'DWARF that is compressed with zstd is read, or reported' given zstd_compressed reads_zstd_or_says
check 'split DWARF is read' given split_dwarf has_inlines_and_lines
check 'a missing .dwo file is reported' given lost_split_dwarf has_names_and_says '\.dwo, could not be read'
check 'a .dwp file is reported' given packed_split_dwarf has_names_and_says 'not from .*/stacks\.dwp'
check "clang's DWARF, which has no .debug_aranges, is read" given by_clang has_inlines_and_lines
check 'DWARF that dwz has shared is read' given shared_dwarf has_inlines_and_lines
check 'a missing dwz file is reported' \
	given lost_shared_dwarf has_names_and_says 'shared.debug, was not found'

# pthread_join only jumps to a private function, and the fortified read is a wrapper of the same name.
has_public_names() {
	build waiter waiter -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 "$@" && start ./waiter &&
		prints ';main;pthread_join;' -p "$target" -d 0.2 --folded &&
		contains stdout ';await_input;(read|__read_chk);([^;]*syscall[^;]*;)*\[wait:read\]'
}
check "the C library's frames have the names that were called" has_public_names
check "the C library's frames have the names that were called (-fno-plt)" has_public_names -fno-plt

# A debuginfod server of one file, on the loopback interface.  It logs each request to standard error.
serve() {
	exec python3 -u - "$@" 2>requests <<-'END'
		import http.server, sys
		class Handler(http.server.BaseHTTPRequestHandler):
		    def do_GET(self):
		        found = self.path == f"/buildid/{sys.argv[1]}/debuginfo"
		        self.send_response(200 if found else 404)
		        self.end_headers()
		        self.wfile.write(open(sys.argv[2], "rb").read() if found else b"")
		server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
		print(server.server_port)
		server.serve_forever()
	END
}

downloads_only_when_told() {
	objcopy --only-keep-debug whole served.debug && start serve "$build_id" served.debug &&
		export DEBUGINFOD_URLS=http://127.0.0.1:$reply DEBUGINFOD_CACHE_PATH=$scratch/cache &&
		export no_proxy=127.0.0.1 && given stripped has_only_offsets && [ ! -s requests ] &&
		has_names --debuginfod && contains requests "$build_id"
}
check 'DEBUGINFOD_URLS is used with --debuginfod, and only then' needs python3 downloads_only_when_told

# The server takes a request and never answers.  The target has ended by the time that wprof is told to.
keeps_stacks_when_cancelled() {
	start python3 -uc 'import socket, sys
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1])
connection = server.accept()
print("asked")
sys.stdin.readline()' && cp whole stacks && strip stacks || return
	export DEBUGINFOD_URLS=http://127.0.0.1:$reply DEBUGINFOD_CACHE_PATH=$scratch/cache no_proxy=127.0.0.1
	"$wprof_program" --debuginfod --folded -- timeout 0.3 ./stacks >seen 2>messages &
	profiler=$!
	read_line && eventually lacks_children "$profiler" && exits 124 end_profile &&
		share seen ';read;' '^main;' 50 && contains messages 'downloads were cancelled'
}

lacks_children() {
	! pgrep -P "$1"
}
check 'cancelling a download keeps the stacks' needs python3 keeps_stacks_when_cancelled
check '--debuginfod without a server says so' \
	given stripped eval 'has_only_offsets --debuginfod && contains stderr "names no server"'
finish
