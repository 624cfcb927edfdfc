/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/probe/probe.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "process/memory.h"
#include "process/proc.h"

/* Numbers of the i386 ABI, which the host's headers do not give. */
enum { I386_SETLKW64 = 14, IPC_SEMOP = 1, IPC_SEMTIMEDOP = 4, IPC_MSGSND = 11, IPC_MSGRCV = 12 };

enum { ID_TYPE_PIDFD = 3 }; /* older headers lack P_PIDFD */

enum { STACK_TOP_BYTES = 256, CHILDREN_TEXT_SIZE = 512, MAX_SELECTED_FD = 16384 };

struct probe {
	pid_t pid, tid;
	struct syscall call;
	const struct arch *arch; /* the program's; the system call's ABI can differ */

	struct probed_wait *wait; /* without the descriptors and texts below */
	struct descriptor descriptors[PROBE_MAX_DESCRIPTORS];
	char text[PROBE_MAX_SYMLINKS * DESCRIPTOR_SYMLINK_SIZE];
	size_t text_size;
};

static bool is_32_bit_syscall(const struct probe *probe)
{
	return probe->call.abi->word_size == 4;
}

static void add_descriptor(struct probe *probe, uint64_t fd, enum endpoint_side side)
{
	if ((int)fd < 0)
		return;
	probe->wait->truncated |= probe->wait->descriptor_count == PROBE_MAX_DESCRIPTORS;
	if (probe->wait->truncated)
		return;
	probe->wait->kind = PROBED_DESCRIPTORS;
	probe->descriptors[probe->wait->descriptor_count++] = (struct descriptor){ (int)fd, side };
}

static int64_t read_number(const struct probe *probe, uint64_t fd, const char *key)
{
	return descriptor_read_number(probe->pid, probe->tid, (int)fd, key);
}

/* For system calls that take their arguments from memory. */
static bool fetch_arguments(struct probe *probe, uint64_t address, size_t count)
{
	uint32_t words[SYSCALL_ARGS];

	if (memory_read(probe->tid, address, words, count * sizeof(*words)) != count * sizeof(*words))
		return false;
	for (size_t i = 0; i < count; i++)
		probe->call.args[i] = words[i];
	return true;
}

static void probe_futex(struct probe *probe)
{
	if (futex_inspect(&probe->wait->futex, probe->tid, &probe->call, probe->arch))
		probe->wait->kind = PROBED_FUTEX;
}

static void probe_read(struct probe *probe)
{
	add_descriptor(probe, probe->call.args[0], ENDPOINT_READ);
}

static void probe_write(struct probe *probe)
{
	probe->wait->writing = true;
	add_descriptor(probe, probe->call.args[0], ENDPOINT_WRITE);
}

/* A transfer waits on one side at a time.  For a pipe, the wait channel tells which. */
static void add_transfer(struct probe *probe, uint64_t from, uint64_t to)
{
	char wchan[64];

	proc_read(probe->pid, probe->tid, "wchan", wchan, sizeof(wchan));
	probe->wait->premature = wchan[0] == '0';
	if (!strstr(wchan, "pipe_wait_writable"))
		add_descriptor(probe, from, ENDPOINT_READ);
	if (!strstr(wchan, "pipe_wait_readable"))
		add_descriptor(probe, to, ENDPOINT_WRITE);
}

static void probe_sendfile(struct probe *probe)
{
	add_transfer(probe, probe->call.args[1], probe->call.args[0]);
}

static void probe_splice(struct probe *probe)
{
	add_transfer(probe, probe->call.args[0], probe->call.args[2]);
}

static void probe_tee(struct probe *probe)
{
	add_transfer(probe, probe->call.args[0], probe->call.args[1]);
}

/* vmsplice reads or writes according to how the pipe was opened: the last octal digit of its flags. */
static void probe_vmsplice(struct probe *probe)
{
	bool reads = (read_number(probe, probe->call.args[0], "flags:") % 10 & O_ACCMODE) == O_RDONLY;

	add_descriptor(probe, probe->call.args[0], reads ? ENDPOINT_READ : ENDPOINT_WRITE);
}

static void probe_poll(struct probe *probe)
{
	struct pollfd entries[PROBE_MAX_DESCRIPTORS];
	size_t count = MIN((uint32_t)probe->call.args[1], COUNT_OF(entries));

	if (count)
		count = memory_read(probe->tid, probe->call.args[0], entries, count * sizeof(*entries)) /
			sizeof(*entries);
	for (size_t i = 0; i < count; i++)
		add_descriptor(probe, (uint64_t)entries[i].fd,
			       entries[i].events & POLLOUT ? ENDPOINT_WRITE : ENDPOINT_READ);
	probe->wait->truncated = (uint32_t)probe->call.args[1] > COUNT_OF(entries);
}

static void add_fd_set(struct probe *probe, uint64_t address, enum endpoint_side side)
{
	unsigned char bits[MAX_SELECTED_FD / CHAR_BIT];
	size_t limit = MIN((uint32_t)probe->call.args[0], sizeof(bits) * CHAR_BIT);

	if (!address || !limit)
		return;
	size_t size = memory_read(probe->tid, address, bits, howmany(limit, CHAR_BIT));

	for (size_t fd = 0; fd < MIN(limit, size * CHAR_BIT); fd++)
		if (bits[fd / CHAR_BIT] >> fd % CHAR_BIT & 1)
			add_descriptor(probe, fd, side);
}

static void probe_select(struct probe *probe)
{
	add_fd_set(probe, probe->call.args[1], ENDPOINT_READ);
	add_fd_set(probe, probe->call.args[2], ENDPOINT_WRITE);
	probe->wait->truncated |= (uint32_t)probe->call.args[0] > MAX_SELECTED_FD;
}

static void probe_old_select(struct probe *probe)
{
	if (!is_32_bit_syscall(probe) || fetch_arguments(probe, probe->call.args[0], 3))
		probe_select(probe);
}

static void probe_epoll(struct probe *probe)
{
	probe_read(probe);
	if (probe->wait->kind)
		probe->wait->kind = PROBED_EPOLL;
}

static void add_file_lock(struct probe *probe, struct lock_range range)
{
	probe_read(probe);
	probe->wait->range = range;
	if (probe->wait->kind)
		probe->wait->kind = PROBED_FILE_LOCK;
}

static void probe_flock(struct probe *probe)
{
	add_file_lock(probe, (struct lock_range){ true, probe->call.args[1] & LOCK_EX, 0, INT64_MAX });
}

/* struct flock has three layouts: one on 64-bit ABIs, and i386's flock and flock64. */
static struct lock_range read_lock_range(const struct probe *probe)
{
	union {
		struct {
			int16_t type, whence;
			int64_t start, length;
		} wide;
		struct {
			int16_t type, whence;
			int32_t start, length;
		} narrow;
		struct __attribute__((packed)) {
			int16_t type, whence;
			int64_t start, length;
		} large;
	} lock = { 0 };

	memory_read(probe->tid, probe->call.args[2], &lock, sizeof(lock));

	struct lock_range range = { false, lock.wide.type == F_WRLCK, 0, INT64_MAX };
	int64_t start = lock.wide.start, length = lock.wide.length;

	if (is_32_bit_syscall(probe)) {
		bool large = probe->call.args[1] != F_SETLKW;

		start = large ? lock.large.start : lock.narrow.start;
		length = large ? lock.large.length : lock.narrow.length;
	}
	/* lockf(3) counts from the file's position. */
	int64_t base = lock.wide.whence == SEEK_CUR ? read_number(probe, probe->call.args[0], "pos:") : 0;

	if (lock.wide.whence == SEEK_END || base < 0 || __builtin_add_overflow(base, start, &start) ||
	    start < 0)
		return range;
	range.first = start + MIN(length, 0);
	if (length && length <= INT64_MAX - start)
		range.last = start + MAX(length, 0) - 1;
	return range;
}

static void probe_fcntl(struct probe *probe)
{
	int command = (int)probe->call.args[1];

	if (command == F_SETLKW || command == F_OFD_SETLKW || command == I386_SETLKW64)
		add_file_lock(probe, read_lock_range(probe));
	else
		probe_read(probe);
}

/* The kernel lists children from oldest to youngest.  A long list is not worth reading to its end. */
static void find_youngest_child(struct probe *probe)
{
	char text[CHILDREN_TEXT_SIZE];
	ssize_t length = proc_read(probe->pid, probe->tid, "children", text, sizeof(text));

	if (length <= 0)
		return;
	text[length - 1] = '\0';

	const char *last = strrchr(text, ' ');

	probe->wait->child.several = last;
	if (length < CHILDREN_TEXT_SIZE - 1)
		probe->wait->child.youngest = (pid_t)strtol(last ?: text, NULL, 10);
}

static void add_child(struct probe *probe, pid_t child)
{
	probe->wait->kind = PROBED_CHILD;
	probe->wait->child.named = MAX(child, 0);
	if (child <= 0)
		find_youngest_child(probe);
}

static void probe_waitpid(struct probe *probe)
{
	add_child(probe, (pid_t)probe->call.args[0]);
}

static void probe_waitid(struct probe *probe)
{
	int id_type = (int)probe->call.args[0];

	if (id_type == ID_TYPE_PIDFD)
		add_child(probe, (pid_t)read_number(probe, probe->call.args[1], "NSpid:"));
	else
		add_child(probe, id_type == P_PID ? (pid_t)probe->call.args[1] : 0);
}

/* zsh and timeout(1) wait for a child with sigsuspend. */
static void probe_sigsuspend(struct probe *probe)
{
	uint32_t blocked = UINT32_MAX;

	memory_read(probe->tid, probe->call.args[0], &blocked, sizeof(blocked));
	if (!(blocked >> (SIGCHLD - 1) & 1))
		probe->wait->kind = PROBED_SIGCHLD;
}

static void probe_vfork(struct probe *probe)
{
	add_child(probe, 0);
	probe->wait->child.vforked = true;
}

static void probe_clone(struct probe *probe)
{
	if (probe->call.args[0] & CLONE_VFORK)
		probe_vfork(probe);
}

static void probe_clone3(struct probe *probe)
{
	if (fetch_arguments(probe, probe->call.args[0], 1))
		probe_clone(probe);
}

static void set_named(struct probe *probe, enum resource_kind kind)
{
	probe->wait->kind = PROBED_NAMED;
	probe->wait->named_kind = kind;
	probe->text_size = strlen(probe->text) + 1;
}

static void add_path(struct probe *probe, int directory_fd, uint64_t address)
{
	char path[PATH_MAX], directory[DESCRIPTOR_SYMLINK_SIZE] = "";

	path[memory_read(probe->tid, address, path, sizeof(path) - 1)] = '\0';
	if (path[0] != '/' && directory_fd == AT_FDCWD)
		proc_read_link(probe->pid, probe->tid, "cwd", directory, sizeof(directory));
	else if (path[0] != '/')
		descriptor_read_symlink(probe->pid, probe->tid, directory_fd, directory);

	const char *rest = strncmp(path, "./", 2) == 0 ? path + 2 : path;

	snprintf(probe->text, sizeof(probe->text), "%s%s%s", directory,
		 directory[0] && directory[1] && rest[0] ? "/" : "", rest);
	if (probe->text[0] == '/')
		set_named(probe, RESOURCE_FILE);
}

static void probe_path(struct probe *probe)
{
	add_path(probe, AT_FDCWD, probe->call.args[0]);
}

static void probe_path_at(struct probe *probe)
{
	add_path(probe, (int)probe->call.args[0], probe->call.args[1]);
}

/* A Unix socket has no peer while it waits for room in a backlog, so it is named by connect's address. */
static void probe_connect(struct probe *probe)
{
	struct sockaddr_un address = { 0 };
	const char *name = address.sun_path;

	probe->wait->connecting = true;
	memory_read(probe->tid, probe->call.args[1], &address, MIN(probe->call.args[2], sizeof(address) - 1));
	if (address.sun_family != AF_UNIX) {
		probe_write(probe);
		return;
	}
	snprintf(probe->text, sizeof(probe->text), "unix %c%s", name[0] ?: '@', name + 1);
	set_named(probe, RESOURCE_SOCKET);
}

static void add_system_v(struct probe *probe, enum resource_kind kind, uint64_t id)
{
	snprintf(probe->text, sizeof(probe->text), "%s sysv:%d", resource_kind_name(kind), (int)id);
	set_named(probe, kind);
}

static void probe_semop(struct probe *probe)
{
	add_system_v(probe, RESOURCE_SEMAPHORE, probe->call.args[0]);
}

static void probe_message(struct probe *probe)
{
	add_system_v(probe, RESOURCE_MESSAGE_QUEUE, probe->call.args[0]);
}

static void probe_ipc(struct probe *probe)
{
	uint16_t operation = (uint16_t)probe->call.args[0];

	probe->call.args[0] = probe->call.args[1];
	if (operation == IPC_SEMOP || operation == IPC_SEMTIMEDOP)
		probe_semop(probe);
	else if (operation == IPC_MSGSND || operation == IPC_MSGRCV)
		probe_message(probe);
}

static void (*const probers[SYSCALL_OBJECT_COUNT])(struct probe *probe) = {
	[SYSCALL_ON_FUTEX] = probe_futex,
	[SYSCALL_ON_READ_FD] = probe_read,
	[SYSCALL_ON_WRITE_FD] = probe_write,
	[SYSCALL_ON_EPOLL] = probe_epoll,
	[SYSCALL_ON_POLL] = probe_poll,
	[SYSCALL_ON_SELECT] = probe_select,
	[SYSCALL_ON_OLD_SELECT] = probe_old_select,
	[SYSCALL_ON_CONNECT] = probe_connect,
	[SYSCALL_ON_SENDFILE] = probe_sendfile,
	[SYSCALL_ON_SPLICE] = probe_splice,
	[SYSCALL_ON_TEE] = probe_tee,
	[SYSCALL_ON_VMSPLICE] = probe_vmsplice,
	[SYSCALL_ON_FLOCK] = probe_flock,
	[SYSCALL_ON_FCNTL] = probe_fcntl,
	[SYSCALL_ON_PATH] = probe_path,
	[SYSCALL_ON_PATH_AT] = probe_path_at,
	[SYSCALL_ON_WAITPID] = probe_waitpid,
	[SYSCALL_ON_WAITID] = probe_waitid,
	[SYSCALL_ON_SIGSUSPEND] = probe_sigsuspend,
	[SYSCALL_ON_VFORK] = probe_vfork,
	[SYSCALL_ON_CLONE] = probe_clone,
	[SYSCALL_ON_CLONE3] = probe_clone3,
	[SYSCALL_ON_SEMAPHORE] = probe_semop,
	[SYSCALL_ON_QUEUE] = probe_message,
	[SYSCALL_ON_IPC] = probe_ipc,
};

static void read_symlinks(struct probe *probe)
{
	if (probe->wait->kind == PROBED_EPOLL || probe->wait->descriptor_count > PROBE_MAX_SYMLINKS)
		return;
	for (unsigned i = 0; i < probe->wait->descriptor_count; i++) {
		char *text = probe->text + probe->text_size;

		descriptor_read_symlink(probe->pid, probe->tid, probe->descriptors[i].fd, text);
		probe->text_size += strlen(text) + 1;
	}
}

static struct probed_wait *pack(const struct probe *probe)
{
	size_t descriptors_size = probe->wait->descriptor_count * sizeof(struct descriptor);
	size_t size = sizeof(struct probed_wait) + descriptors_size + probe->text_size;
	struct probed_wait *wait = xmalloc(size);

	*wait = *probe->wait;
	wait->size = size;
	memcpy(mempcpy(wait->descriptors, probe->descriptors, descriptors_size), probe->text,
	       probe->text_size);
	return wait;
}

/*
 * An interrupted thread is detached before it is probed, and may have gone on to reuse its descriptors.
 * Its registers can be the same in another wait, but the return addresses on its stack differ.
 */
static bool has_moved_on(const struct snapshot *snapshot)
{
	uint64_t sp = snapshot->registers.value[snapshot->arch->sp];
	unsigned char top[STACK_TOP_BYTES];
	size_t size = memory_read(snapshot->tid, sp, top, sizeof(top));

	while (size && !snapshot_peek(snapshot, sp, size))
		size /= 2;
	return !size || memcmp(top, snapshot_peek(snapshot, sp, size), size) != 0;
}

struct probed_wait *probe_wait(const struct snapshot *snapshot)
{
	const struct syscall *call = &snapshot->syscall;
	struct probed_wait wait = { .syscall_number = call->number, .first_argument = call->args[0] };
	struct probe probe; /* too large to zero each time */

	if (!call->abi || !call->traits->object)
		return NULL;
	probe.pid = snapshot->pid;
	probe.tid = snapshot->tid;
	probe.call = *call;
	probe.arch = snapshot->arch;
	probe.wait = &wait;
	probe.text_size = 0;
	for (size_t i = 0; i < SYSCALL_ARGS && is_32_bit_syscall(&probe); i++)
		probe.call.args[i] = (uint32_t)call->args[i];
	if (syscall_unwrap(&probe.call, probe.tid, memory_read) && probers[probe.call.traits->object])
		probers[probe.call.traits->object](&probe);
	if (wait.kind == PROBED_NOTHING)
		return NULL;
	read_symlinks(&probe);
	return snapshot->origin == SNAPSHOT_INTERRUPTED && has_moved_on(snapshot) ? NULL : pack(&probe);
}
