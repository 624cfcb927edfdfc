/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/refusal.h"

#include <errno.h>
#include <string.h>

#define YAMA_ADMIN_TEXT "Yama allows only administrators (kernel.yama.ptrace_scope is 2)"
#define YAMA_NOBODY_TEXT \
	"Yama forbids all tracing (kernel.yama.ptrace_scope is 3); " \
	"lower that in the sysctl configuration, and reboot"

/* The advice on how to get CAP_SYS_PTRACE. */
static const char *privilege_fix(const struct refusal_facts *facts)
{
	if (facts->root)
		return "even root needs CAP_SYS_PTRACE for that, and lacks it here: start the container with "
		       "--cap-add SYS_PTRACE, or run wprof on the host";
	if (facts->confined)
		return "that takes CAP_SYS_PTRACE, which nobody has here: run wprof as root on the host, "
		       "or in a container started with --cap-add SYS_PTRACE";
	return "run wprof with sudo";
}

static void explain_absence(const struct refusal_facts *facts, struct error *why)
{
	static const char *const reasons[] = {
		[REFUSAL_ABSENT] = "no such process; check the id with ps or pidof",
		[REFUSAL_ZOMBIE] = "it has exited, and is a zombie until its parent collects it",
		[REFUSAL_KERNEL_THREAD] = "it is a kernel thread, which has no user stack; use perf",
		[REFUSAL_SELF] = "that is wprof itself; name another process",
	};

	if (facts->presence == REFUSAL_HIDDEN)
		error_set(why, "/proc does not show it (hidepid); %s",
			  facts->root ? "mount a /proc that does" : "run wprof as its owner, or with sudo");
	else
		error_set(why, "%s", reasons[facts->presence]);
}

/* Explains a check that CAP_SYS_PTRACE would override.  False if none of them is the cause. */
static bool explain_unprivileged(const struct refusal_facts *facts, struct error *why)
{
	const char *fix = privilege_fix(facts);
	bool owner_may = !facts->undumpable && !facts->changed_ids && !facts->more_capable &&
			 facts->yama == YAMA_CLASSIC;

	if (facts->other_user && owner_may && strcmp(facts->owner, "root") != 0)
		error_set(why, "it belongs to %s; run wprof as that user, or else %s", facts->owner, fix);
	else if (facts->other_user)
		error_set(why, "it belongs to %s; %s", facts->owner, fix);
	else if (facts->changed_ids)
		error_set(why, "it is setuid or setgid; %s", fix);
	else if (facts->other_group)
		error_set(why, "it runs under another group; run wprof under that group (sg), or else %s",
			  fix);
	else if (facts->more_capable)
		error_set(why, "it has capabilities that wprof lacks; %s", fix);
	else if (facts->undumpable)
		error_set(why, "it is not dumpable (it changed its user, or asked for that with prctl); %s",
			  fix);
	else if (facts->yama == YAMA_DESCENDANTS)
		error_set(why,
			  "Yama allows only a process's ancestors (kernel.yama.ptrace_scope is 1); "
			  "launch it with wprof -- COMMAND, or else %s",
			  fix);
	else if (facts->yama == YAMA_ADMIN)
		error_set(why, YAMA_ADMIN_TEXT "; %s", fix);
	else if (facts->root)
		error_set(why, "it may not be dumpable; %s", fix);
	else
		return false;
	return true;
}

static void explain_policy(struct error *why)
{
	error_set(why, "a security module such as SELinux or AppArmor seems to forbid it; "
		       "the kernel's audit log names the rule");
}

/* For a target whose /proc files cannot be read, and which therefore cannot be traced either. */
static void explain_unreadable(const struct refusal_facts *facts, struct error *why)
{
	if (facts->yama == YAMA_NOBODY)
		error_set(why, YAMA_NOBODY_TEXT);
	else if (!facts->may_trace && explain_unprivileged(facts, why))
		return;
	else if (facts->may_trace && !facts->may_read_files && facts->cause == EACCES)
		error_set(why,
			  "its files in /proc are closed to wprof; give wprof CAP_DAC_READ_SEARCH as well");
	else if (facts->user_namespace)
		error_set(why, "it is outside wprof's user namespace; run wprof on the host");
	else
		explain_policy(why);
}

/* For a target whose /proc files can be read, so that only ptrace itself was refused. */
static void explain_untraceable(const struct refusal_facts *facts, struct error *why)
{
	if (facts->tracer)
		error_set(why, "process %d (%s) is tracing it; end that, or use --capture perf or passive",
			  facts->tracer, facts->tracer_name);
	else if (facts->seccomp)
		error_set(why, "a seccomp filter forbids wprof to call ptrace; allow it (for a container, "
			       "--cap-add SYS_PTRACE), or use --capture passive");
	else
		explain_policy(why);
}

void refusal_explain(const struct refusal_facts *facts, struct error *error)
{
	bool denied = facts->cause == EPERM || facts->cause == EACCES || facts->cause == ENOSYS;
	const char *verb = facts->readable ? "trace" : "profile";
	struct error why;

	if (facts->presence != REFUSAL_ALIVE)
		explain_absence(facts, &why);
	else if (!denied)
		error_set(&why, "%s", strerror(facts->cause));
	else if (facts->readable)
		explain_untraceable(facts, &why);
	else
		explain_unreadable(facts, &why);

	if (facts->name[0])
		error_set(error, "cannot %s process %d (%s): %s", verb, facts->pid, facts->name, why.message);
	else
		error_set(error, "cannot %s process %d: %s", verb, facts->pid, why.message);
}

bool refusal_allows_launch(const struct refusal_facts *facts, struct error *error)
{
	if (facts->yama == YAMA_NOBODY)
		return error_set(error, "cannot profile a command, so it was not started: " YAMA_NOBODY_TEXT);
	if (facts->yama == YAMA_ADMIN && !facts->may_trace)
		return error_set(error,
				 "cannot profile a command, so it was not started: " YAMA_ADMIN_TEXT "; %s",
				 privilege_fix(facts));
	return true;
}
