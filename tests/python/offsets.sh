# SPDX-License-Identifier: GPL-3.0-or-later
# wprof's table of CPython's structures, against the headers of each Python.
. "$WPROF_SOURCE/tests/lib/python.sh" || exit 99

read_runtime='import ctypes, sys
sys.stdout.buffer.write((ctypes.c_char * 600).in_dll(ctypes.pythonapi, "_PyRuntime"))'

matches_headers() {
	local headers
	headers=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))') || return
	[ -d "$headers/internal" ] || skip 'its headers are not installed'
	build python/offsets offsets -O0 -g0 -I"$WPROF_SOURCE/src" -I"$headers" -I"$headers/internal/mimalloc" \
		"$WPROF_SOURCE/src/runtimes/python/python_layout.c" && "$python" -c "$read_runtime" | ./offsets
}
check_each "the offsets are those of Python's headers" matches_headers
finish
