# SPDX-License-Identifier: GPL-3.0-or-later
# Stacks across calls between languages, and through the code that their runtimes generate.
# shellcheck shell=bash source=tests/lib/names.sh
. "$WPROF_SOURCE/tests/lib/names.sh" || exit 99

sources=$tests_dir/targets/foreign
build foreign/native libnative.so -shared -fPIC -fno-inline || exit 99
export LD_LIBRARY_PATH=$scratch

# try DESCRIPTION TOOL TEST...
try() {
	if have "$2"; then
		check "$1" "${@:3}"
	else
		skip "$1" "$2 is not installed"
	fi
	stop_targets
}

# sees_whole REGEX: a thread that has said that it is ready may still be on its way to its wait.
sees_whole() {
	wprof -q -p "$target" -d 0.3 --folded | grep -E -- "$1" | tee seen
	[ -s seen ] && ! grep -Eq '\[(gap|truncated)\]' seen
}

cpp() {
	g++ -O2 -g -o cpp "$sources/main.cpp" -L. -lnative && start ./cpp &&
		sees_whole ';main;shop::use<shop::Till>;[^;]*::.lambda.::operator..;shop::Till::open;c_wait;'
}
try 'C++ names have scopes and no parameters' g++ cpp

rust() {
	rustc -O -g "$@" -o rust "$sources/main.rs" -L. -lnative && start ./rust &&
		sees_whole ';main::main;c_visit;main::on_item;c_wait;'
}
try "Rust's FFI" rustc rust
try "the same with Rust's own mangling" rustc rust -Csymbol-mangling-version=v0

rust_clone() {
	local name="_ZN49_\$LT\$shop..Till\$u20\$as\$u20\$core..clone..Clone\$GT\$5clone17h0123456789abcdefE"
	build generated && objcopy --redefine-sym "wait_for_line=$name.llvm.1" generated &&
		start ./generated && sees ';<shop::Till as core::clone::Clone>::clone;'
}
try "a part of a Rust path is not taken for a compiler's suffix" objcopy rust_clone

ctypes() {
	start python3 -c 'import ctypes
native = ctypes.CDLL("libnative.so")
native.c_visit(ctypes.CFUNCTYPE(None)(lambda: native.c_wait()))' &&
		sees_whole ';Py_RunMain;.*;ffi_call;.*;c_visit;.*;_PyEval_[^;]*;.*;ffi_call;.*;c_wait;'
}
try "Python's ctypes, with a callback" python3 ctypes

jni() {
	local status=0 methods='[^;]*Main.outer[^;]*;[^;]*Main.inner[^;]*'
	[ -f Main.class ] || javac -d . "$sources/Main.java" || return
	start java "$@" -Xbatch -XX:-Inline -XX:-UsePerfData -XX:CompileCommand=quiet \
		-XX:CompileCommand=exclude,Main.interpreted Main "$scratch/libnative.so" &&
		jcmd "$target" Compiler.perfmap &&
		sees_whole "call_helper;.*;$methods;Interpreter_.*;Java_Main_enter;c_visit;c_wait;" ||
		status=1
	rm -f "/tmp/perf-$target.map" "/tmp/.java_pid$target"
	return "$status"
}
try 'JNI, with frame pointers through JIT code' jcmd jni -XX:+PreserveFramePointer
try 'JNI, without them' jcmd jni

node_js() {
	start node --perf-basic-prof -e 'function inner(n) { return n < 2 ? n : inner(n - 1) + inner(n - 2) }
require("fs").writeSync(1, "ready\n"); for (;;) inner(25)' && wprof -q -p "$target" -d 1 -r 499 -o node.folded
	rm -f "/tmp/perf-$target.map"
	share node.folded '^node;_start;.*node::Start;.*inner ' 'inner [^;]*_\[j\]' 95
}
try "node's JIT code" node node_js

finish
