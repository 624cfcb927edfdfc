/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The parts of waits/ that a live target does not reach on every machine. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "symbols/kallsyms.h"
#include "waits/conversation.h"
#include "waits/file_locks.h"
#include "waits/probe/probe.h"
#include "waits/socket_list.h"

static void an_ipv4_client_finds_its_ipv6_server(void **state UNUSED)
{
	char text[] =
		"sl local_address rem_address st tx_queue rx_queue tr tm->when retrnsmt uid timeout inode\n"
		" 0: 00000000000000000000000000000000:1F90 00000000000000000000000000000000:0000 0A"
		" 0:0 0:0 0 0 0 11\n"
		" 1: 0100007F:9C40 0100007F:1F90 01 0:0 0:0 0 0 0 12\n"
		" 2: 0000000000000000FFFF00000100007F:1F90 0000000000000000FFFF00000100007F:9C40 01"
		" 0:0 0:0 0 0 0 13\n";
	struct socket_list list;

	socket_list_init(&list);
	socket_list_parse_inet(&list, text);
	assert_int_equal(list.entries.count, 3);
	assert_true(socket_list_has_listener(&list, 8080));
	assert_false(socket_list_has_listener(&list, 40000));
	assert_int_equal(socket_list_peer(&list, socket_list_find(&list, 12))->inode, 13);
	socket_list_deinit(&list);
}

static void unix_names_are_read_without_sock_diag(void **state UNUSED)
{
	char text[] = "Num RefCount Protocol Flags Type St Inode Path\n"
		      "0000: 00000002 00000000 00010000 0001 01  4711 /run/a b.sock\n";
	struct socket_list list;

	socket_list_init(&list);
	socket_list_parse_unix(&list, text);

	const struct socket_entry *entry = socket_list_find(&list, 4711);

	assert_true(entry->listening);
	assert_string_equal(strings_text(&list.names, entry->name), "/run/a b.sock");
	socket_list_deinit(&list);
}

/* Each side's bytes so far, and how many milliseconds ago it last sent. */
static enum next_sender look(struct conversation *conversation, int64_t now_ms, int64_t lag_ms,
			     const int numbers[4])
{
	struct exchange exchange = { { (uint64_t)numbers[0], numbers[0], numbers[1] },
				     { (uint64_t)numbers[2], numbers[2], numbers[3] } };

	return conversation_update(conversation, &exchange, now_ms * NS_PER_MS, lag_ms * NS_PER_MS);
}

static void equal_times_are_decided_only_by_an_earlier_look(void **state UNUSED)
{
	struct conversation conversation = { 0 };

	assert_int_equal(look(&conversation, 100, 0, (int[]){ 5, 0, 5, 0 }), SENDER_UNKNOWN);
	assert_int_equal(look(&conversation, 101, 0, (int[]){ 9, 0, 5, 0 }), SENDER_SERVER);
	assert_int_equal(look(&conversation, 901, 0, (int[]){ 9, 800, 5, 800 }), SENDER_SERVER);
}

static void a_reply_since_the_tick_was_due_at_the_tick_unless_it_is_a_subscription(void **state UNUSED)
{
	assert_int_equal(look(&(struct conversation){ 0 }, 9000, 20, (int[]){ 5, 60, 5, 8 }), SENDER_SERVER);
	assert_int_equal(look(&(struct conversation){ 0 }, 9000, 20, (int[]){ 5, 8000, 5, 8 }),
			 SENDER_CLIENT);
}

static void heartbeats_await_no_reply(void **state UNUSED)
{
	struct conversation conversation = { 0 };

	assert_int_equal(look(&conversation, 1000, 0, (int[]){ 5, 0, 5, 900 }), SENDER_SERVER);
	assert_false(conversation.proven);
	assert_int_equal(look(&conversation, 2000, 0, (int[]){ 10, 0, 5, 1900 }), SENDER_UNKNOWN);
	assert_int_equal(look(&conversation, 3000, 0, (int[]){ 15, 0, 10, 500 }), SENDER_UNKNOWN);
}

static void only_granted_locks_count(void **state UNUSED)
{
	char text[] = "1: POSIX  ADVISORY  WRITE 12 fe:01:56 10 19\n"
		      "1: -> POSIX  ADVISORY  WRITE 13 fe:01:56 0 EOF\n"
		      "2: LEASE  ACTIVE    READ 14 fe:01:57 0 EOF\n";
	file_lock_list locks = { 0 };

	file_locks_parse(text, &locks);
	assert_int_equal(locks.count, 1);
	assert_int_equal(locks.items[0].taker, 12);
	assert_int_equal(locks.items[0].range.last, 19);
	assert_int_equal(locks.items[0].file.device, descriptor_device(0xfe, 1));
	array_deinit(&locks);
}

static void kernel_addresses_get_no_neighbours_name(void **state UNUSED)
{
	struct kallsyms *symbols = kallsyms_parse(xstrdup("ffff1000 T _text\n"
							  "ffff1000 T startup\n"
							  "ffff2000 D table\n"
							  "0000000000000000 T hidden\n"
							  "ffff3000 t helper\t[module]\n"));

	assert_null(kallsyms_find(symbols, 0x10));
	assert_string_equal(kallsyms_find(symbols, 0xffff1fff), "startup");
	assert_null(kallsyms_find(symbols, 0xffff2000));
	assert_string_equal(kallsyms_find(symbols, 0xffff3010), "helper");
	assert_null(kallsyms_find(symbols, 0x1ffff3000));
	kallsyms_destroy(symbols);
}

/* Many look-ups that each want to be made at every tick, on a clock of the test's own. */
static void look_ups_keep_to_their_budget(void **state UNUSED)
{
	struct rate_limit limits[50] = { 0 };
	struct lookup_budget budget;
	int64_t spent_ns = 0;

	lookup_budget_init(&budget);
	for (int64_t now_ns = 1; now_ns < 100 * NS_PER_S; now_ns += 50 * NS_PER_MS) {
		lookup_budget_advance(&budget, now_ns, 0);
		for (size_t i = 0; i < COUNT_OF(limits); i++) {
			if (rate_limit_begin(&limits[i], &budget, now_ns)) {
				rate_limit_end(&limits[i], &budget, 5 * NS_PER_MS);
				spent_ns += limits[i].cost_ns;
			}
		}
	}
	assert_in_range(spent_ns, NS_PER_S, 3 * NS_PER_S / 2);
}

static void a_thread_that_has_moved_on_has_no_resource(void **state UNUSED)
{
	unsigned char stack[100] = { 0 }, copy[sizeof(stack)];
	struct snapshot snapshot = { getpid(), getpid(), SNAPSHOT_INTERRUPTED, arch_native(), .bytes = copy };

	syscall_identify(&snapshot.syscall, snapshot.arch, SYS_read);
	registers_set(&snapshot.registers, snapshot.arch->sp, (uintptr_t)stack);
	snapshot_copy(&snapshot, (uintptr_t)stack, sizeof(stack));

	AUTO_FREE struct probed_wait *wait = probe_wait(&snapshot);

	assert_non_null(wait);
	stack[sizeof(long)]++;
	assert_null(probe_wait(&snapshot));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_ipv4_client_finds_its_ipv6_server),
		cmocka_unit_test(unix_names_are_read_without_sock_diag),
		cmocka_unit_test(equal_times_are_decided_only_by_an_earlier_look),
		cmocka_unit_test(a_reply_since_the_tick_was_due_at_the_tick_unless_it_is_a_subscription),
		cmocka_unit_test(heartbeats_await_no_reply),
		cmocka_unit_test(only_granted_locks_count),
		cmocka_unit_test(kernel_addresses_get_no_neighbours_name),
		cmocka_unit_test(look_ups_keep_to_their_budget),
		cmocka_unit_test(a_thread_that_has_moved_on_has_no_resource),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
