/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/mapped_file.h"

#include <linux/magic.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/macros.h"

enum { MAX_COPIED_BYTES = 64 << 20, PROTECTION = PROT_READ | PROT_WRITE };
enum { ZERO_PAGES = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static struct sigaction earlier_action;

static size_t page_size(void)
{
	return (size_t)getpagesize();
}

struct mapped_file mapped_file_allocate(size_t size)
{
	void *bytes = MAP_FAILED;

	if (size && size < SIZE_MAX / 2)
		bytes = mmap(NULL, size + page_size(), PROTECTION, ZERO_PAGES, -1, 0);
	return bytes == MAP_FAILED ? (struct mapped_file){ 0 } : (struct mapped_file){ bytes, size };
}

/* Whether a page fault would wait for a server, which may die meanwhile. */
static bool is_remote(int fd)
{
	const uint32_t fuse = 0x65735546, ceph = 0x00c36400, cifs = 0xff534d42, smb2 = 0xfe534d42;
	const uint32_t types[] = { NFS_SUPER_MAGIC, V9FS_MAGIC, AFS_FS_MAGIC, fuse, ceph, cifs, smb2 };
	struct statfs system;

	if (fstatfs(fd, &system))
		return false;
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if ((uint32_t)system.f_type == types[i])
			return true;
	}
	return false;
}

struct mapped_file mapped_file_from_file(int fd, size_t size)
{
	struct mapped_file contents = mapped_file_allocate(size);

	if (!contents.bytes)
		return contents;
	if (size <= MAX_COPIED_BYTES && is_remote(fd) && pread(fd, contents.bytes, size, 0) == (ssize_t)size)
		return contents;
	if (mmap(contents.bytes, size, PROTECTION, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, 0) ==
	    MAP_FAILED)
		mapped_file_release(&contents);
	return contents;
}

void mapped_file_release(struct mapped_file *contents)
{
	if (contents->bytes)
		munmap(contents->bytes, contents->size + page_size());
	*contents = (struct mapped_file){ 0 };
}

/* Maps zeros over a page that truncation removed: at any address, since libdw maps .dwo files itself. */
static void replace_lost_page(int number, siginfo_t *info, UNUSED void *context)
{
	void *page = (void *)((uintptr_t)info->si_addr & ~(page_size() - 1));

	if (info->si_code == BUS_ADRERR &&
	    mmap(page, page_size(), PROTECTION, ZERO_PAGES | MAP_FIXED, -1, 0) != MAP_FAILED)
		return;
	sigaction(number, &earlier_action, NULL);
	raise(number);
}

static void install_handler(void)
{
	struct sigaction action = { .sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, &earlier_action);
}

void mapped_file_survive_truncation(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	sigset_t bus;

	pthread_once(&once, install_handler);
	sigemptyset(&bus);
	sigaddset(&bus, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
}
