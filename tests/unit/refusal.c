/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each cause of a refusal gets its own fix, also those that this kernel cannot produce. */
#include <errno.h>
#include <string.h>

#include "lib/unit.h"
#include "process/refusal.h"

static struct error explain(struct refusal_facts facts)
{
	struct error error;

	facts.pid = 42;
	if (!facts.cause)
		facts.cause = EPERM;
	refusal_explain(&facts, &error);
	return error;
}

static void expect(struct refusal_facts facts, const char *cause, const char *fix)
{
	struct error error = explain(facts);

	if (!strstr(error.message, "process 42") || !strstr(error.message, cause) ||
	    !strstr(error.message, fix))
		fail_msg("wanted '%s' and '%s' in: %s", cause, fix, error.message);
}

#define FACTS(...) ((struct refusal_facts){ __VA_ARGS__ })

static void absent_processes(UNUSED void **state)
{
	expect(FACTS(.presence = REFUSAL_ABSENT), "no such process", "pidof");
	expect(FACTS(.presence = REFUSAL_HIDDEN), "hidepid", "owner");
	expect(FACTS(.presence = REFUSAL_ZOMBIE), "zombie", "parent");
	expect(FACTS(.presence = REFUSAL_KERNEL_THREAD, .other_user = true), "kernel thread", "perf");
}

static void credentials(UNUSED void **state)
{
	expect(FACTS(.other_user = true, .owner = "www"), "belongs to www", "as that user");
	expect(FACTS(.other_user = true, .owner = "root"), "belongs to root", "root; run wprof with sudo");
	expect(FACTS(.other_user = true, .owner = "www", .undumpable = true), "www",
	       "www; run wprof with sudo");
	expect(FACTS(.other_group = true), "another group", "sg");
	expect(FACTS(.changed_ids = true, .undumpable = true), "setuid", "sudo");
	expect(FACTS(.more_capable = true, .undumpable = true), "capabilities", "sudo");
	expect(FACTS(.undumpable = true), "not dumpable", "sudo");
	expect(FACTS(.may_trace = true, .other_user = true, .cause = EACCES), "/proc", "CAP_DAC_READ_SEARCH");
}

static void yama(UNUSED void **state)
{
	expect(FACTS(.yama = YAMA_DESCENDANTS), "ptrace_scope is 1", "wprof -- COMMAND");
	expect(FACTS(.yama = YAMA_ADMIN), "ptrace_scope is 2", "sudo");
	expect(FACTS(.yama = YAMA_NOBODY, .root = true, .may_trace = true), "ptrace_scope is 3", "reboot");
	expect(FACTS(.yama = YAMA_NOBODY, .other_user = true), "ptrace_scope is 3", "reboot");
	expect(FACTS(.yama = YAMA_DESCENDANTS, .undumpable = true), "not dumpable", "sudo");
	/* Becoming the owner would only meet Yama next. */
	expect(FACTS(.yama = YAMA_DESCENDANTS, .other_user = true, .owner = "www"), "www",
	       "www; run wprof with sudo");
	expect(FACTS(.yama = YAMA_DESCENDANTS, .may_trace = true, .may_read_files = true), "SELinux",
	       "audit");
}

static void containers(UNUSED void **state)
{
	expect(FACTS(.root = true, .other_user = true, .seccomp = true), "CAP_SYS_PTRACE", "--cap-add");
	expect(FACTS(.root = true, .yama = YAMA_DESCENDANTS), "Yama", "--cap-add");
	expect(FACTS(.confined = true, .undumpable = true), "not dumpable", "--cap-add");
	expect(FACTS(.root = true, .may_trace = true, .user_namespace = true), "user namespace", "host");
	expect(FACTS(.readable = true, .seccomp = true), "seccomp", "--capture passive");
	expect(FACTS(.readable = true, .seccomp = true, .cause = ENOSYS), "seccomp", "--capture passive");
}

static void other_obstacles(UNUSED void **state)
{
	expect(FACTS(.readable = true, .seccomp = true, .tracer = 7, .tracer_name = "gdb"), "process 7 (gdb)",
	       "--capture");
	expect(FACTS(.readable = true), "SELinux", "audit");
	expect(FACTS(.cause = EMFILE, .other_user = true), strerror(EMFILE), "");
}

static void root_is_never_sent_to_sudo(UNUSED void **state)
{
	for (unsigned bits = 0; bits < 1U << 14; bits++) {
		for (int presence = REFUSAL_ALIVE; presence <= REFUSAL_SELF; presence++) {
			struct error error = explain((struct refusal_facts){
				.root = true,
				.presence = (enum refusal_presence)presence,
				.yama = (enum yama_scope)(bits & 3),
				.readable = bits & 1U << 2,
				.other_user = bits & 1U << 3,
				.other_group = bits & 1U << 4,
				.changed_ids = bits & 1U << 5,
				.undumpable = bits & 1U << 6,
				.more_capable = bits & 1U << 7,
				.may_trace = bits & 1U << 8,
				.may_read_files = bits & 1U << 9,
				.confined = bits & 1U << 10,
				.user_namespace = bits & 1U << 11,
				.seccomp = bits & 1U << 12,
				.cause = bits & 1U << 13 ? EACCES : EPERM,
			});

			assert_null(strstr(error.message, "sudo"));
		}
	}
}

static void a_launch_is_refused_only_where_yama_closes_children(UNUSED void **state)
{
	struct error error;

	assert_true(refusal_allows_launch(&FACTS(.yama = YAMA_DESCENDANTS), &error));
	assert_true(refusal_allows_launch(&FACTS(.yama = YAMA_ADMIN, .may_trace = true), &error));
	assert_false(refusal_allows_launch(&FACTS(.yama = YAMA_ADMIN), &error));
	assert_non_null(strstr(error.message, "sudo"));
	assert_false(refusal_allows_launch(&FACTS(.yama = YAMA_NOBODY, .may_trace = true), &error));
	assert_non_null(strstr(error.message, "reboot"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(absent_processes),
		cmocka_unit_test(credentials),
		cmocka_unit_test(a_launch_is_refused_only_where_yama_closes_children),
		cmocka_unit_test(yama),
		cmocka_unit_test(containers),
		cmocka_unit_test(other_obstacles),
		cmocka_unit_test(root_is_never_sent_to_sudo),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
