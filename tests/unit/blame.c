/* SPDX-License-Identifier: GPL-3.0-or-later */
/* collect/blame.h, with made-up samples of real processes and descriptors. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <errno.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "collect/blame.h"
#include "profile/compact.h"
#include "symbols/symbols.h"

enum { PARENT, CHILD, LABEL_CAP = 100, MPTCP_PROTOCOL = 262 };

/* The child holds a lock on /proc/self/exe, and the other ends of the pipe and the socket pair. */
static int pipe_fds[2], pair_fds[2], file_fd;
static pid_t pids[2];
static struct profile *profile;
static struct blame *blame;
static struct blame_thread *threads[2];
static struct symbols *symbols;
static struct address_space *space;

static int set_up(void **state UNUSED)
{
	int locked_fd = open("/proc/self/exe", O_RDONLY);

	assert_false(flock(locked_fd, LOCK_SH) || pipe(pipe_fds) ||
		     socketpair(AF_UNIX, SOCK_STREAM, 0, pair_fds));
	pids[PARENT] = getpid();
	pids[CHILD] = fork();
	if (!pids[CHILD])
		_exit(close(pair_fds[0]) || read(pair_fds[1], &(char){ 0 }, 1));
	assert_false(close(locked_fd) || close(pipe_fds[1]) || close(pair_fds[1]));
	file_fd = open("/proc/self/exe", O_RDONLY);
	profile = profile_create();
	blame = blame_create(profile, true, false);
	symbols = symbols_create(&(struct symbols_options){ 0 });
	space = address_space_create(symbols, getpid());
	for (int who = PARENT; who <= CHILD; who++)
		threads[who] = blame_thread_create(blame, pids[who], pids[who], space, NULL);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	blame_thread_destroy(threads[PARENT]);
	blame_thread_destroy(threads[CHILD]);
	blame_destroy(blame);
	address_space_destroy(space);
	symbols_destroy(symbols);
	profile_destroy(profile);
	return close(pair_fds[0]) || waitpid(pids[CHILD], NULL, 0) < 0;
}

/* The first change of a tick, or else an empty activity. */
static struct activity settle(void)
{
	const blame_change_list *changes = blame_settle_tick(blame, 0, 0, NULL);

	return *profile_activity(profile, changes->count ? changes->items[0].activity : 0);
}

static struct activity sample(int who, long number, uint64_t first, uint64_t second)
{
	struct snapshot snapshot = { pids[who], pids[who], SNAPSHOT_BLOCKED, arch_native(),
				     .syscall.args = { first, second } };

	syscall_identify(&snapshot.syscall, snapshot.arch, number);

	AUTO_FREE void *data = blame_probe_wait(blame_get_probe(blame), &snapshot, NULL);

	blame_observe(threads[who],
		      profile_add_thread(profile, &(struct thread){ .serial = 1U + (unsigned)who }),
		      profile_add_activity(profile, &(struct activity){ .state = STATE_BLOCKED }), data);
	return settle();
}

static const char *label_of(struct activity activity)
{
	return profile_string(profile, activity.resource.label);
}

static void waits_have_a_kind_an_identity_and_a_link(void **state UNUSED)
{
	int event_fd = eventfd(0, 0), listener_fd = socket(AF_UNIX, SOCK_STREAM, 0);
	struct sockaddr_un address = { AF_UNIX };
	struct pollfd set[] = { { event_fd, POLLIN }, { file_fd, POLLIN } };
	uint32_t no_signals = 0, mutex = (uint32_t)pids[CHILD]; /* a priority-inheriting one */
	const struct {
		long number;
		uint64_t args[2];
		enum resource_kind kind;
		bool identified;
		enum blocker_link link;
	} cases[] = {
		{ SYS_flock, { (uint64_t)file_fd, LOCK_EX }, RESOURCE_FILE_LOCK, true, LINK_EXACT },
		{ SYS_futex, { (uintptr_t)&mutex, FUTEX_LOCK_PI }, RESOURCE_MUTEX, false, LINK_EXACT },
		{ SYS_wait4, { (uint64_t)pids[CHILD] }, RESOURCE_CHILD, false, LINK_EXACT },
		{ SYS_rt_sigsuspend, { (uintptr_t)&no_signals }, RESOURCE_CHILD, false, LINK_INFERRED },
		{ SYS_read, { (uint64_t)pipe_fds[0] }, RESOURCE_PIPE, false, LINK_INFERRED },
		{ SYS_read, { (uint64_t)pair_fds[0] }, RESOURCE_SOCKET, false, LINK_INFERRED },
		{ SYS_accept, { (uint64_t)listener_fd }, RESOURCE_LISTENER, true },
		{ SYS_read, { (uint64_t)file_fd }, RESOURCE_DISK_FILE, true },
		{ SYS_read, { (uint64_t)open("/dev/null", O_RDONLY) }, RESOURCE_FILE, true },
		{ SYS_read, { (uint64_t)event_fd }, RESOURCE_OTHER },
		{ SYS_ppoll, { (uintptr_t)set, COUNT_OF(set) }, RESOURCE_SET },
		{ SYS_chdir, { (uintptr_t) "/" }, RESOURCE_FILE },
		{ SYS_msgrcv, { 1 }, RESOURCE_MESSAGE_QUEUE },
	};

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "wprof-test-%d", getpid());
	assert_false(bind(listener_fd, (void *)&address, sizeof(address)) || listen(listener_fd, 1));
	sample(CHILD, SYS_getpid, 0, 0);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct activity seen = sample(PARENT, cases[i].number, cases[i].args[0], cases[i].args[1]);

		if (seen.resource.kind != cases[i].kind ||
		    resource_kind_from_label(label_of(seen)) !=
			    (cases[i].kind == RESOURCE_DISK_FILE ? RESOURCE_FILE : cases[i].kind) ||
		    !seen.resource.identity == cases[i].identified || seen.link != cases[i].link ||
		    !seen.blocker != !seen.link)
			fail_msg("case %zu: \"%s\" has kind %u and link %u", i, label_of(seen),
				 seen.resource.kind, seen.link);
	}
}

static void a_wait_for_any_child_is_exact_only_if_there_is_one(void **state UNUSED)
{
	if (access("/proc/thread-self/children", R_OK))
		skip();
	sample(CHILD, SYS_getpid, 0, 0);
	assert_int_equal(sample(PARENT, SYS_wait4, (uint64_t)-1, 0).link, LINK_EXACT);

	pid_t unsampled = fork();

	if (!unsampled)
		_exit(0);
	assert_int_equal(sample(PARENT, SYS_wait4, (uint64_t)-1, 0).blocker, 0);
	assert_int_equal(sample(PARENT, SYS_clone, CLONE_VFORK, 0).blocker, 0);
	assert_int_equal(waitpid(unsampled, NULL, 0), unsampled);
}

static void a_poll_of_too_many_descriptors_gets_a_note(void **state UNUSED)
{
	static struct pollfd set[PROBE_MAX_DESCRIPTORS + 1];

	sample(PARENT, SYS_ppoll, (uintptr_t)set, COUNT_OF(set) - 1);
	assert_int_equal(profile->summary.notes.count, 0);
	sample(PARENT, SYS_ppoll, (uintptr_t)set, COUNT_OF(set));
	assert_int_equal(profile->summary.notes.count, 1);
}

/* Longer than the kernel's step of time, and than the pause between two look-ups. */
static void let_time_pass(void)
{
	usleep(30000);
}

struct service {
	int listener;
	struct sockaddr_in address;
	char label[32];
};

static struct service serve(int protocol, int backlog)
{
	struct service service = { socket(AF_INET, SOCK_STREAM, protocol),
				   { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(service.address);

	if (service.listener < 0)
		skip();
	assert_false(bind(service.listener, (void *)&service.address, size) ||
		     listen(service.listener, backlog) ||
		     getsockname(service.listener, (void *)&service.address, &size));
	snprintf(service.label, sizeof(service.label), "tcp 127.0.0.1:%d", ntohs(service.address.sin_port));
	return service;
}

static int call(const struct service *service, int protocol)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, protocol);

	assert_true(connect(fd, (const void *)&service->address, sizeof(service->address)) == 0 ||
		    errno == EINPROGRESS);
	return fd;
}

static void say(int fd)
{
	assert_int_equal(poll(&(struct pollfd){ fd, POLLOUT }, 1, -1), 1);
	assert_int_equal(write(fd, "x", 1), 1);
	let_time_pass();
}

/* Samples a wait until its resource has these states, as a look-up may be put off on a busy machine. */
static struct activity expect_sockets(long number, uint64_t first, uint64_t second, unsigned states)
{
	struct activity seen = sample(PARENT, number, first, second);

	for (int tries = 0; seen.resource.sockets != states && tries < 100; tries++) {
		let_time_pass();
		seen = sample(PARENT, number, first, second);
	}
	for (size_t i = 0; i < profile->summary.notes.count; i++)
		if (strstr(profile_string(profile, profile->summary.notes.items[i]), "_diag"))
			skip();
	assert_int_equal(seen.resource.sockets, states);
	return seen;
}

static struct activity expect_read(int fd, unsigned state)
{
	return expect_sockets(SYS_read, (uint64_t)fd, 0, state);
}

static void follow_conversation(int protocol)
{
	struct service service = serve(protocol, 1);
	int client = call(&service, protocol), server = accept(service.listener, NULL, NULL);
	static char block[1 << 16];

	expect_read(service.listener, SOCKET_LISTENING);
	expect_read(server, SOCKET_ACCEPTED);
	assert_string_equal(label_of(expect_read(client, SOCKET_OUTGOING)), service.label);
	say(client);
	expect_read(client, SOCKET_AWAITS_REPLY);
	expect_read(server, SOCKET_OWES_REPLY);
	say(server);
	expect_read(client, SOCKET_ANSWERED);
	expect_read(server, SOCKET_ACCEPTED);
	expect_sockets(SYS_write, (uint64_t)client, 0, SOCKET_SEND_FULL);
	if (protocol != IPPROTO_TCP)
		return;
	for (int round = 0; round < 3; round++, let_time_pass())
		while (write(client, block, sizeof(block)) > 0)
			continue;
	expect_sockets(SYS_ppoll, (uintptr_t) & (struct pollfd){ client, POLLOUT }, 1, SOCKET_SEND_FULL);
}

static void a_tcp_connection_says_whose_turn_it_is(void **state UNUSED)
{
	follow_conversation(IPPROTO_TCP);
}

static void multipath_tcp_is_tcp(void **state UNUSED)
{
	follow_conversation(MPTCP_PROTOCOL);
}

/* The first connection fills a backlog of 0, so the server ignores the second. */
static void a_connection_that_is_ignored_is_connecting(void **state UNUSED)
{
	struct service service = serve(IPPROTO_TCP, 0);

	say(call(&service, IPPROTO_TCP));

	struct pollfd entry = { call(&service, IPPROTO_TCP), POLLOUT };

	assert_string_equal(label_of(expect_sockets(SYS_ppoll, (uintptr_t)&entry, 1, SOCKET_CONNECTING)),
			    service.label);
}

static void watch(int set, int fd)
{
	assert_false(
		epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN | EPOLLOUT | EPOLLET }));
}

static void follow_event_loop(int idle_clients)
{
	struct service own = serve(IPPROTO_TCP, 1), fast = serve(IPPROTO_TCP, 1),
		       slow = serve(IPPROTO_TCP, 1);
	int set = epoll_create1(0), pooled = call(&fast, IPPROTO_TCP), held = call(&slow, IPPROTO_TCP);
	unsigned quiet = SOCKET_LISTENING | SOCKET_ACCEPTED | SOCKET_ANSWERED;

	watch(set, own.listener);
	watch(set, pooled);
	watch(set, held);
	for (int i = 0; i < idle_clients; i++) {
		call(&own, IPPROTO_TCP);
		watch(set, accept(own.listener, NULL, NULL));
	}
	say(pooled);
	say(accept(fast.listener, NULL, NULL));
	say(held);

	struct activity seen = expect_sockets(SYS_epoll_pwait, (uint64_t)set, 0, quiet | SOCKET_AWAITS_REPLY);

	assert_string_equal(profile_string(profile, seen.resource.pending), slow.label);
	say(accept(slow.listener, NULL, NULL));
	assert_int_equal(expect_sockets(SYS_epoll_pwait, (uint64_t)set, 0, quiet).resource.pending, 0);
}

/* The last message on the connection may be a heartbeat, as a replica sends to its primary. */
static void an_unproven_request_counts_while_a_client_waits(void **state UNUSED)
{
	struct service own = serve(IPPROTO_TCP, 1), other = serve(IPPROTO_TCP, 1);
	int set = epoll_create1(0), outgoing = call(&other, IPPROTO_TCP), client = call(&own, IPPROTO_TCP);

	watch(set, outgoing);
	watch(set, accept(own.listener, NULL, NULL));
	say(accept(other.listener, NULL, NULL));
	say(outgoing);
	expect_sockets(SYS_epoll_pwait, (uint64_t)set, 0, SOCKET_ACCEPTED | SOCKET_OUTGOING);
	say(client);
	expect_sockets(SYS_epoll_pwait, (uint64_t)set, 0,
		       SOCKET_OWES_REPLY | SOCKET_OUTGOING | SOCKET_AWAITS_REPLY);
}

static void an_event_loop_names_only_the_server_that_owes_a_reply(void **state UNUSED)
{
	follow_event_loop(1);
	follow_event_loop(40);
}

static void identity_tells_apart_one_variable_in_two_processes(void **state UNUSED)
{
	/* What lies around a futex decides its kind, so that has to be the same in both processes. */
	static uint32_t words[32];
	const uintptr_t word = (uintptr_t)&words[16];
	struct activity parent = sample(PARENT, SYS_futex, word, FUTEX_WAIT_PRIVATE);
	struct activity child = sample(CHILD, SYS_futex, word, FUTEX_WAIT_PRIVATE);
	struct activity again = sample(PARENT, SYS_futex, word, FUTEX_WAIT_PRIVATE);

	assert_string_equal(label_of(parent), label_of(child));
	assert_int_not_equal(parent.resource.identity, child.resource.identity);
	assert_int_equal(parent.resource.identity, again.resource.identity);
}

static void renumber(void *context, struct copier *copier)
{
	blame_renumber(context, copier);
}

static void a_capped_wait_is_named_after_a_compaction(void **state UNUSED)
{
	for (uint64_t id = 0; id < LABEL_CAP; id++)
		sample(PARENT, SYS_semop, id, 0);
	assert_string_equal(label_of(sample(PARENT, SYS_semop, LABEL_CAP, 0)), "semaphore (others)");
	compact_profile(profile, renumber, blame);
	assert_string_equal(label_of(settle()), "semaphore sysv:100");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(waits_have_a_kind_an_identity_and_a_link, set_up, tear_down),
		cmocka_unit_test_setup_teardown(identity_tells_apart_one_variable_in_two_processes, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_wait_for_any_child_is_exact_only_if_there_is_one, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_poll_of_too_many_descriptors_gets_a_note, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_tcp_connection_says_whose_turn_it_is, set_up, tear_down),
		cmocka_unit_test_setup_teardown(multipath_tcp_is_tcp, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_connection_that_is_ignored_is_connecting, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(an_event_loop_names_only_the_server_that_owes_a_reply, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(an_unproven_request_counts_while_a_client_waits, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_capped_wait_is_named_after_a_compaction, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
