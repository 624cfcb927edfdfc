/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/linkage.h"
#include "base/text.h"
#include "process/access.h"
#include "process/proc.h"

enum { STATUS_FAILED = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

/* What wprof was started with.  Scheduling is not here: wprof changes that only for threads of its own. */
static struct {
	sigset_t blocked, ignored;
	struct rlimit open_files;
	pid_list descriptors;
	char **environment;
} inherited;

/* What the child sends to wprof, in one write, if it cannot exec the command. */
struct launch_failure {
	int status;
	struct error error;
};

/* Appends wprof's open descriptors above 0, except the one that is used to list them. */
static void list_descriptors(pid_list *fds)
{
	AUTO_CLOSE int directory = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0 || !proc_list_ids(directory, 0, fds))
		return;
	for (size_t i = fds->count; i-- > 0;)
		if (fds->items[i] == directory)
			array_swap_out(fds, i);
}

/*
 * Opens /dev/null on each closed standard stream, or wprof's first file would get that number and
 * receive its messages.  The access mode is the wrong one on purpose, so that using the stream still fails.
 */
static void plug_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) != fd)
			return;
}

void launch_remember_environment(void)
{
	size_t count = 0;

	sigprocmask(SIG_BLOCK, NULL, &inherited.blocked);
	sigemptyset(&inherited.ignored);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&inherited.ignored, number);
	}
	getrlimit(RLIMIT_NOFILE, &inherited.open_files);
	list_descriptors(&inherited.descriptors);
	plug_closed_streams();
	while (environ[count])
		count++;
	inherited.environment = xcalloc(count + 1, sizeof(*environ));
	/* The credentials of --push are not for the command, which may be another user's. */
	for (size_t i = 0, kept = 0; i < count; i++)
		if (!text_starts_with(environ[i], "WPROF_PUSH_"))
			inherited.environment[kept++] = environ[i];
}

static bool was_inherited(int fd)
{
	array_each(known, &inherited.descriptors)
		if (*known == fd)
			return true;
	return false;
}

/* A library may have opened files without O_CLOEXEC. */
static void withhold_own_descriptors(void)
{
	pid_list fds = { 0 };

	list_descriptors(&fds);
	array_each(fd, &fds)
		if (*fd > STDERR_FILENO && !was_inherited(*fd))
			fcntl(*fd, F_SETFD, FD_CLOEXEC);
	array_deinit(&fds);
}

static bool connect_streams(const struct launch_request *request, struct error *error)
{
	if (request->terminal >= 0 && (setsid() < 0 || ioctl(request->terminal, TIOCSCTTY, 0) < 0))
		return error_errno(error, "cannot give the command a terminal");
	for (int fd = STDERR_FILENO; fd >= STDIN_FILENO; fd--)
		if (request->streams[fd] >= 0 && dup2(request->streams[fd], fd) < 0)
			return error_errno(error, "cannot redirect the command's streams");
	return true;
}

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);
	char *end;
	unsigned long uid = strtoul(name, &end, 10);

	return user || end == name || *end || uid != (uid_t)uid ? user : getpwuid((uid_t)uid);
}

static bool take_identity(const struct passwd *user)
{
	if (geteuid() != 0 && geteuid() == user->pw_uid)
		return true;
	return initgroups(user->pw_name, user->pw_gid) == 0 && setgid(user->pw_gid) == 0 &&
	       setuid(user->pw_uid) == 0;
}

static bool become_user(const char *name, struct error *error)
{
	const struct passwd *user = find_user(name);

	if (!user && linkage_is_static())
		return error_set(
			error, "there is no user '%s' in /etc/passwd, which is all that a static wprof reads",
			name);
	if (!user)
		return error_set(error, "there is no user '%s': give --user a name that `id` knows", name);
	if (setenv("HOME", user->pw_dir, 1) || setenv("USER", user->pw_name, 1) ||
	    setenv("LOGNAME", user->pw_name, 1))
		return error_errno(error, "cannot set the command's environment");
	if (take_identity(user))
		return true;
	if (geteuid() != 0)
		return error_set(error, "only root can launch a command as '%s': run wprof with sudo", name);
	return error_errno(error, "cannot become user '%s'", name);
}

/* The mask comes last, so that a signal that is already pending meets the right disposition. */
static void restore_signals(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&inherited.ignored, number) == 1 ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
}

static void explain_exec(const char *program, struct launch_failure *failure)
{
	int cause = errno;
	bool is_path = strchr(program, '/');

	failure->status = cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	if (cause != ENOENT)
		error_errno(&failure->error, "cannot run '%s'", program);
	else if (access(program, F_OK) != 0)
		error_set(&failure->error, "cannot run '%s': %s", program,
			  is_path ? "no such file" : "command not found");
	else if (is_path)
		error_set(&failure->error, "cannot run '%s': its interpreter or loader was not found",
			  program);
	else
		error_set(&failure->error, "cannot run '%s': not found in PATH; try ./%s", program, program);
}

/* Runs in the child, and returns only on failure. */
static void become_command(const struct launch_request *request, struct launch_failure *failure)
{
	environ = inherited.environment;
	if (!connect_streams(request, &failure->error))
		return;
	if (request->user && !become_user(request->user, &failure->error))
		return;
	withhold_own_descriptors();
	setrlimit(RLIMIT_NOFILE, &inherited.open_files);
	restore_signals();
	execvp(request->argv[0], request->argv);
	explain_exec(request->argv[0], failure);
}

/* Waits until the child's exec closes the pipe.  True if the child sent a failure instead. */
static bool read_failure(int fd, struct launch_failure *failure)
{
	return TEMP_FAILURE_RETRY(read(fd, failure, sizeof(*failure))) == sizeof(*failure);
}

pid_t launch(const struct launch_request *request, int *exit_status, struct error *error)
{
	struct launch_failure failure = { .status = STATUS_FAILED };
	int ends[2] = { -1, -1 };

	*exit_status = STATUS_FAILED;
	if (!access_check_launch(error))
		return -1;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	AUTO_CLOSE int reading_end = ends[0];

	if (pid == 0) {
		become_command(request, &failure);
		_exit(write(ends[1], &failure, sizeof(failure)) < 0 ? STATUS_FAILED : failure.status);
	}
	auto_close(&ends[1]);
	if (pid < 0)
		error_errno(&failure.error, "cannot start a process");
	else if (read_failure(reading_end, &failure))
		waitpid(pid, NULL, 0);
	else
		return pid;
	*exit_status = failure.status;
	*error = failure.error;
	return -1;
}
