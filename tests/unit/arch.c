/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The table of system calls, the restart rules that read it, and what a port to another CPU relies on. */
#include <errno.h>
#include <linux/net.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/unit.h"
#include "sampler/syscall_rules.h"
#include "symbols/cfi.h"

/* The result has no `abi` if the ABI has no such system call. */
static struct syscall find_syscall(const struct arch *abi, const char *name)
{
	struct syscall call = { 0 };

	for (long number = 0; number < SYSCALL_NUMBERS; number++) {
		syscall_identify(&call, abi, number);
		if (!strcmp(call.name, name))
			return call;
	}
	return (struct syscall){ 0 };
}

static void each_row_is_found_by_name_and_by_number(void **state UNUSED)
{
	for (const struct syscall_traits *row = syscall_table; row->name; row++) {
		if (syscall_traits_named(row->name) != row)
			fail_msg("%s is out of order, or has two rows", row->name);
		/* Only the two ABIs of x86 have them all. */
		if (arch_compat() && find_syscall(arch_native(), row->name).traits != row &&
		    find_syscall(arch_compat(), row->name).traits != row)
			fail_msg("no ABI has a system call %s", row->name);
	}
	assert_int_equal(syscall_traits_named("chan receive")->flags, 0);
}

static void interrupted_syscalls_restart_only_where_that_is_safe(void **state UNUSED)
{
	static const struct {
		const char *name;
		int64_t result;
		uint64_t args[SYSCALL_ARGS];
		enum native_restart restart;
		bool cut_short, unsafe;
	} cases[] = {
		{ "epoll_wait", -EINTR, .restart = RESTART_OR_FAIL },
		{ "close", -EINTR, .cut_short = true, .unsafe = true },
		{ "getpid", -EINTR, .cut_short = true, .unsafe = true },
		{ "connect", -EINTR, .restart = RESTART_OR_FAIL, .cut_short = true, .unsafe = true },
		{ "nanosleep", -ERESTART_RESTARTBLOCK },
		{ "ioctl", -ERESTARTSYS, .unsafe = true },
		{ "getrandom", 4096, { 0, 8192 }, RESTART_ALWAYS, .unsafe = true },
		{ "getrandom", 8192, { 0, 8192 } },
		{ "io_getevents", 1, { 0, 2 }, .cut_short = true, .unsafe = true },
		{ "recvfrom", 1, { 0, 0, 2 } },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct syscall call = find_syscall(arch_native(), cases[i].name);

		memcpy(call.args, cases[i].args, sizeof(call.args));

		struct syscall_verdict verdict = syscall_judge(getpid(), &call, cases[i].result);

		if (!call.abi || verdict.restart != cases[i].restart ||
		    verdict.cut_short != cases[i].cut_short || verdict.unsafe_to_interrupt != cases[i].unsafe)
			fail_msg("wrong verdict on case %zu, %s", i, cases[i].name);
	}
}

static size_t read_recv_arguments(pid_t tid UNUSED, uint64_t address, void *buffer, size_t size UNUSED)
{
	static const uint32_t words[] = { 5, 0, 100, MSG_WAITALL };

	return address && memcpy(buffer, words, sizeof(words)) ? sizeof(words) : 0;
}

static void socketcall_becomes_the_syscall_that_it_stands_for(void **state UNUSED)
{
	if (!arch_compat())
		skip();

	struct syscall call = find_syscall(arch_compat(), "socketcall"), unreadable = call;

	call.args[0] = unreadable.args[0] = SYS_RECV;
	call.args[1] = 4096;
	assert_false(syscall_unwrap(&unreadable, 0, read_recv_arguments));
	assert_true(syscall_unwrap(&call, 0, read_recv_arguments));
	assert_string_equal(call.traits->name, "recvfrom");
	assert_int_equal(call.args[0], 5);
	assert_true(syscall_unsafe_to_interrupt(getpid(), &call));
}

/* An imitation of aarch64: a call pushes nothing, and leaves a signed return address in a register. */
static void a_leaf_returns_through_the_link_register(void **state UNUSED)
{
	struct arch arch = {
		.sp = 0, .pc = 1, .return_column = 2, .pointer_auth_bits = UINT64_C(0x7f) << 48
	};
	struct snapshot snapshot = { .arch = &arch };
	struct registers registers = { { 0x8000, 0x100, 0x0012000000000200 }, .known = 7 };
	struct cfi_row row = cfi_entry_row(&arch);

	assert_int_equal(cfi_apply(&row, &snapshot, &registers).outcome, CFI_APPLIED);
	assert_int_equal(registers.value[arch.sp], 0x8000);
	assert_int_equal(registers.value[arch.pc], 0x200);
	assert_false(registers_has(&registers, arch.return_column));

	for (int i = 0; i < CFI_MAX_RULES; i++)
		cfi_add_rule(&row, arch.pc, row.rules[0]);
	assert_int_equal(cfi_apply(&row, &snapshot, &registers).outcome, CFI_UNSUPPORTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_row_is_found_by_name_and_by_number),
		cmocka_unit_test(interrupted_syscalls_restart_only_where_that_is_safe),
		cmocka_unit_test(socketcall_becomes_the_syscall_that_it_stands_for),
		cmocka_unit_test(a_leaf_returns_through_the_link_register),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
