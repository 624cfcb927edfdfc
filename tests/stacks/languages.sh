# SPDX-License-Identifier: GPL-3.0-or-later
# Stacks across calls between languages, and through the code that their runtimes generate.
. "$WPROF_SOURCE/tests/lib/symbols.sh" || exit 99

sources=$tests_dir/targets/languages
build languages/native libnative.so -shared -fPIC -fno-inline || bail_out
export LD_LIBRARY_PATH=$scratch

# has_whole_stack REGEX: not a single dump, since a thread says that it is ready just before it blocks.
has_whole_stack() {
	prints "$1" -p "$target" -d 0.3 --folded && grep -E -- "$1" stdout >seen &&
		lacks seen '\[(gap|truncated)\]'
}

cpp() {
	g++ -O2 -g -o cpp "$sources/main.cpp" -L. -lnative && start ./cpp && has_whole_stack \
		';main;shop::use<shop::Till>;[^;]*::.lambda.::operator..;shop::Till::open;c_wait;'
}
check 'C++ names have scopes and no parameters' needs g++ cpp

rust() {
	rustc -O -g "$@" -o rust "$sources/main.rs" -L. -lnative && start ./rust &&
		has_whole_stack ';main::main;c_visit;main::on_item;c_wait;'
}
check 'a stack crosses from Rust to C and back' needs rustc rust
check 'a stack crosses from Rust to C and back (v0 mangling)' needs rustc rust -Csymbol-mangling-version=v0

rust_clone() {
	local name="_ZN49_\$LT\$shop..Till\$u20\$as\$u20\$core..clone..Clone\$GT\$5clone17h0123456789abcdefE"
	build generated && objcopy --redefine-sym "await_line=$name.llvm.1" generated &&
		start ./generated && dump_has ';<shop::Till as core::clone::Clone>::clone;'
}
check "a part of a Rust path is not taken for a compiler's suffix" needs objcopy rust_clone

# demangles SYMBOL NAME: the symbols are clang 19's, and too new for libiberty.
demangles() {
	objcopy --redefine-sym "await_line=$1" generated renamed && start ./renamed && dump_has . &&
		grep -F ";$2" stdout
}

new_manglings() {
	build generated &&
		demangles _ZN4shop5tallyITkSt8integraliEEvT_ 'shop::tally<' &&
		demangles _ZN4shop6settleIiQgtstT_Li1EEEvS1_ 'shop::settle<' &&
		demangles _ZNH4shop4till4ringIS0_EEvOT_ 'shop::till::ring<' &&
		demangles _ZZN4shop5tallyITkSt8integraliEEvT_ENKUlvE_clEv 'shop::tally<' &&
		contains stdout '::operator\(\);'
}
check 'C++ names with constraints or an explicit this are demangled' needs objcopy new_manglings

ctypes() {
	start python3 -c 'import ctypes
native = ctypes.CDLL("libnative.so")
native.c_visit(ctypes.CFUNCTYPE(None)(lambda: native.c_wait()))' &&
		has_whole_stack ';Py_RunMain;.*;ffi_call;.*;c_visit;.*;_PyEval_[^;]*;.*;ffi_call;.*;c_wait;'
}
check "a stack crosses Python's ctypes and a callback" needs python3 ctypes

jni() {
	local methods='[^;]*Main.outer[^;]*;[^;]*Main.inner[^;]*'
	javac -d . "$sources/Main.java" &&
		start java "$@" -Xbatch -XX:-Inline -XX:-UsePerfData -XX:CompileCommand=quiet \
			-XX:CompileCommand=exclude,Main.interpreted Main "$scratch/libnative.so" &&
		jcmd "$target" Compiler.perfmap && rm -f "/tmp/.java_pid$target" &&
		has_whole_stack "call_helper;.*;$methods;Interpreter_.*;Java_Main_enter;c_visit;c_wait;"
}
check 'a stack crosses JNI and JIT code with frame pointers' needs jcmd jni -XX:+PreserveFramePointer
check 'a stack crosses JNI and JIT code without frame pointers' needs jcmd jni

node_js() {
	start node --perf-basic-prof -e 'function inner(n) { return n < 2 ? n : inner(n - 1) + inner(n - 2) }
require("fs").writeSync(1, "ready\n"); for (;;) inner(25)' &&
		wprof -q -p "$target" -d 1 -r 499 -o node.folded &&
		share node.folded '^node;_start;.*node::Start;.*inner ' 'inner [^;]*_\[j\]' 95
}
check "a stack crosses node's JIT code" needs node node_js
finish
