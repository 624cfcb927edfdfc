# SPDX-License-Identifier: GPL-3.0-or-later
# A name of generated code is cached by its number in the JIT map, which a rewritten map uses again.
. "$WPROF_SOURCE/tests/lib/symbols.sh" || exit 99

build generated || bail_out

follows_rewritten_map() {
	start ./generated && echo "$reply 10 before" >"/tmp/perf-$target.map" && begin_profile &&
		await_stack ';before_' && echo "$reply 10 after" >"/tmp/perf-$target.map" &&
		await_stack ';after_' && end_profile
}
check 'code gets its new name when the JIT map is rewritten' follows_rewritten_map
finish
