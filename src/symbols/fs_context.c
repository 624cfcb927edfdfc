/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/fs_context.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/proc.h"
#include "process/stuck.h"

enum { MAX_OPEN_ROOTS = 4, NOBODY = 65534, STATUS_BYTES = 8192 };

/* The timeout is short while an earlier job hangs, or a dead mount would cost seconds for each file. */
#define USUAL_TIMEOUT_NS (2 * NS_PER_S)
#define SHORT_TIMEOUT_NS (200 * NS_PER_MS)

void roots_deinit(struct roots *roots)
{
	array_each(root, &roots->known) {
		auto_close(&(*root)->fd);
		free((*root)->prefix);
		free(*root);
	}
	array_deinit(&roots->known);
}

/* The device and inode behind /proc/TID/NAME.  Uses cached attributes: a dead mount would never answer. */
static bool identify(pid_t tid, const char *name, uint64_t *device, uint64_t *inode)
{
	char path[64];
	struct statx status;

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &status))
		return false;
	*device = makedev(status.stx_dev_major, status.stx_dev_minor);
	*inode = status.stx_ino;
	return true;
}

static uint64_t namespace_of(pid_t tid, const char *name)
{
	uint64_t device, inode;

	return identify(tid, name, &device, &inode) ? inode : 0;
}

static bool identify_root(pid_t tid, struct root *root)
{
	root->mount_namespace = namespace_of(tid, "ns/mnt");
	return identify(tid, "root", &root->device, &root->inode);
}

static bool same_root(const struct root *a, const struct root *b)
{
	return a->device == b->device && a->inode == b->inode && a->mount_namespace == b->mount_namespace;
}

/* Removes the root that equals `like` from the list and returns it, or returns a new copy of `like`. */
static struct root *take_root(struct roots *roots, const struct root *like, pid_t tid)
{
	char prefix[PATH_MAX];

	for (size_t i = roots->known.count; i--;) {
		struct root *root = roots->known.items[i];

		if (same_root(root, like)) {
			array_remove(&roots->known, i, 1);
			return root;
		}
	}

	struct root *root = xmemdup(like, sizeof(*like));

	proc_read_link(tid, 0, "root", prefix, sizeof(prefix));
	root->prefix = xstrdup(strcmp(prefix, "/") == 0 ? "" : prefix);
	root->fd = -1;
	return root;
}

static struct root *open_root(struct roots *roots, const struct root *like, pid_t tid)
{
	struct root *root = take_root(roots, like, tid);

	if (root->fd < 0) {
		AUTO_FREE char *path = xasprintf("/proc/%d/root", tid);

		root->fd = open(path, O_PATH | O_CLOEXEC);
	}
	array_push(&roots->known, root);
	if (roots->known.count > MAX_OPEN_ROOTS) {
		struct root *oldest = roots->known.items[roots->known.count - MAX_OPEN_ROOTS - 1];

		auto_close(&oldest->fd);
		oldest->fd = -1;
	}
	return root;
}

static bool read_credentials(pid_t pid, pid_t tid, struct credentials *credentials)
{
	char text[STATUS_BYTES];
	struct task_status status;

	if (proc_read(pid, tid, "status", text, sizeof(text)) <= 0 || !task_parse_status(text, &status))
		return false;

	/* For a setuid program use the real ids: the user who ran it may have chosen its paths. */
	bool raised = status.uid[0] != 0 && status.uid[0] != status.uid[3];

	*credentials =
		(struct credentials){ .uid = status.uid[raised ? 0 : 3], .gid = status.gid[raised ? 0 : 3] };
	if (!raised && namespace_of(tid, "ns/user") == namespace_of(getpid(), "ns/user"))
		credentials->capabilities = status.capabilities;
	credentials->group_count = task_parse_groups(text, credentials->groups);
	return true;
}

void fs_context_update(struct fs_context *fs_context, struct roots *roots, pid_t pid, pid_t tid)
{
	struct root own, theirs;

	if (!read_credentials(pid, tid, &fs_context->credentials) || !identify_root(tid, &theirs) ||
	    !identify_root(getpid(), &own)) {
		/* Without privilege, wprof's targets can only have been its own user's. */
		fs_context->credentials = geteuid() ?
						  (struct credentials){ .uid = geteuid(), .gid = getegid() } :
						  (struct credentials){ .uid = NOBODY, .gid = NOBODY };
		return;
	}
	fs_context->root = same_root(&own, &theirs) ? NULL : open_root(roots, &theirs, tid);
}

const char *fs_context_inner_path(const struct fs_context *fs_context, const char *path)
{
	const char *prefix = fs_context->root ? fs_context->root->prefix : "";
	size_t length = strlen(prefix);

	return strncmp(path, prefix, length) == 0 && path[length] == '/' ? path + length : path;
}

static bool keep_capabilities(uint64_t kept)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, data))
		return false;
	data[0].effective &= (uint32_t)kept;
	data[1].effective &= (uint32_t)(kept >> 32);
	return syscall(SYS_capset, &header, data) == 0;
}

/* Permanently changes the calling thread's credentials.  libc's setgroups() would change every thread's. */
static bool assume_credentials(const struct credentials *credentials)
{
	syscall(SYS_setgroups, credentials->group_count, credentials->groups);
	setfsgid(credentials->gid);
	setfsuid(credentials->uid);
	if ((uid_t)setfsuid((uid_t)-1) != credentials->uid)
		return false;
	/* CAP_SYS_CHROOT opens no file, and lets debug_files.c confine the paths that libdw opens. */
	return keep_capabilities(credentials->capabilities | UINT64_C(1) << CAP_SYS_CHROOT);
}

struct context_job {
	void (*run)(void *job, int root_fd);
	void (*discard)(void *job);
	void *job;
	bool as_target;
	struct credentials credentials;
	int root_fd;
	pthread_t caller;
};

static void run_in_context(void *argument)
{
	struct context_job *wrapper = argument;

	/* If timeout_run() could not start a thread, this is the caller, which must keep its credentials. */
	if (!wrapper->as_target ||
	    (!pthread_equal(pthread_self(), wrapper->caller) && assume_credentials(&wrapper->credentials)))
		wrapper->run(wrapper->job, wrapper->root_fd);
	auto_close(&wrapper->root_fd);
}

static void discard_context_job(void *argument)
{
	struct context_job *wrapper = argument;

	wrapper->discard(wrapper->job);
	free(wrapper);
}

bool fs_context_run(const struct fs_context *fs_context, void (*run)(void *job, int root_fd),
		    void (*discard)(void *job), void *job)
{
	/* A dead mount belongs to no one target, so hung jobs are recorded under wprof's own pid. */
	int64_t timeout_ns = stuck_lately(getpid(), STUCK_OPEN_FILES) ? SHORT_TIMEOUT_NS : USUAL_TIMEOUT_NS;
	struct context_job wrapper = { run, discard, job, .root_fd = AT_FDCWD, .caller = pthread_self() };

	if (fs_context) {
		wrapper.as_target = true;
		wrapper.credentials = fs_context->credentials;
		if (fs_context->root &&
		    (wrapper.root_fd = fcntl(fs_context->root->fd, F_DUPFD_CLOEXEC, 0)) < 0)
			return true;
	}

	struct context_job *started = xmemdup(&wrapper, sizeof(wrapper));

	if (!stuck_try(getpid(), STUCK_OPEN_FILES, run_in_context, discard_context_job, started, timeout_ns))
		return false;
	free(started);
	return true;
}
