/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * stepper [-a] PROGRAM [ARG...]: the truth about a stack at every instruction.
 *
 * Single-steps a program between two breakpoints, or with -a from its very start to the
 * second, and keeps a list of the calls in progress.  At each step it unwinds with both
 * engines, and with no register but SP and PC.  For each of the three it prints the
 * percentage of whole stacks, and how many stacks had a false frame or an unmarked omission.
 */
#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "symbols/address_space.h"
#include "tracee.h"

enum { MAX_INSTRUCTION_BYTES = 15, MAX_COMPLAINTS = 10 };

struct true_call {
	uint64_t return_address; /* 0 for a gap among the callers from before the first breakpoint */
	uint64_t slot;		 /* of that address; with a link register, SP at the call */
};

struct method {
	const char *name;
	enum unwind_engine engine;
	bool blocked;

	struct unwinder *unwinder;
	struct unwind_process *process;
	struct unwind_thread *thread;
	unsigned whole, marked, wrong;
};

static struct symbols *symbols;
static ARRAY(struct true_call) calls;
static unsigned steps;

static bool is_return_to(const struct method *method, const struct unwind_frame *frame, uint64_t address)
{
	struct code_location location =
		address_space_find_code(unwind_process_space(method->process), address);

	return frame->image == location.image && frame->address + location.bias + 1 == address;
}

static void complain(const struct method *method, const char *fault, const struct unwind_result *result)
{
	fprintf(stderr, "%s: %s, %zu calls deep:", method->name, fault, calls.count);
	for (size_t i = 0; i < result->count; i++) {
		struct source_frame frame = { .function = "[gap]" };

		if (result->frames[i].image)
			unwind_describe(method->unwinder, &result->frames[i], &frame, 1);
		fprintf(stderr, " %s@%" PRIx64, frame.function, result->frames[i].address);
	}
	fputs(result->complete ? "\n" : " [truncated]\n", stderr);
}

/*
 * Whether every caller is a true one, in order, and any that are left out are marked.  It
 * matches as a glob does, with a gap for a star: under recursion the first fit may be wrong.
 */
static bool is_true(const struct method *method, const struct unwind_result *result)
{
	size_t at = 1, left = calls.count, after_gap = 0, left_at_gap = 0;

	while (at < result->count || (left && result->complete)) {
		if (at < result->count && !result->frames[at].image) {
			after_gap = ++at;
			left_at_gap = left;
		} else if (at < result->count && left &&
			   is_return_to(method, &result->frames[at], calls.items[left - 1].return_address)) {
			at++;
			left--;
		} else if (left_at_gap) {
			at = after_gap;
			left = --left_at_gap;
		} else {
			return false;
		}
	}
	return true;
}

static bool is_whole(const struct unwind_result *result)
{
	for (size_t i = 0; i < result->count; i++) {
		if (!result->frames[i].image)
			return false;
	}
	return result->complete;
}

static void check_stack(struct method *method, struct snapshot snapshot)
{
	if (method->blocked) {
		snapshot.origin = SNAPSHOT_BLOCKED;
		snapshot.registers.known = REGISTER_BIT(snapshot.arch->sp) | REGISTER_BIT(snapshot.arch->pc);
	}

	struct unwind_result result = unwind(method->thread, &snapshot);

	if (!is_true(method, &result)) {
		if (method->wrong++ < MAX_COMPLAINTS)
			complain(method, "WRONG", &result);
	} else if (is_whole(&result)) {
		method->whole++;
	} else if (method->marked++ < MAX_COMPLAINTS) {
		complain(method, "incomplete", &result);
	}
}

/* The callers at the first breakpoint are assumed to be right.  This finds their slots in the stack. */
static void assume_callers(struct method *method, const struct snapshot *snapshot)
{
	struct unwind_result result = unwind(method->thread, snapshot);
	uint64_t slot = snapshot->registers.value[snapshot->arch->sp], word;

	array_resize(&calls, result.count - 1);
	for (size_t i = 1; i < result.count; slot += snapshot->arch->word_size) {
		if (!snapshot_word(snapshot, slot, &word))
			break;
		word &= ~snapshot->arch->pointer_auth_bits;
		if (is_return_to(method, &result.frames[i], word))
			calls.items[result.count - 1 - i++] = (struct true_call){ word, slot };
	}
}

#ifdef __aarch64__
/* A call is a step that leaves the address after itself in the link register. */
static void follow_calls(const struct snapshot *snapshot, const struct registers *before)
{
	const struct arch *arch = snapshot->arch;
	const uint64_t *now = snapshot->registers.value;
	uint64_t next = before->value[arch->pc] + 4;

	if (now[arch->return_column] == next && now[arch->pc] != next)
		array_push(&calls, (struct true_call){ next, now[arch->sp] });
	else if (calls.count && array_last(&calls)->return_address == now[arch->pc] &&
		 array_last(&calls)->slot == now[arch->sp])
		calls.count--;
}

/* BRK leaves PC on itself. */
static bool pass_breakpoint(pid_t child, const siginfo_t *info)
{
	struct native_stop stop;

	if (info->si_code != TRAP_BRKPT || !native_read_stop(child, &stop))
		return false;
	stop.raw.pc += 4;
	return ptrace(PTRACE_SETREGSET, child, NT_PRSTATUS, &(struct iovec){ &stop.raw, sizeof(stop.raw) }) ==
	       0;
}
#else
/* A call is a step that pushes the address after itself and goes elsewhere. */
static void follow_calls(const struct snapshot *snapshot, const struct registers *before)
{
	const struct arch *arch = snapshot->arch;
	uint64_t sp = snapshot->registers.value[arch->sp], top;

	while (calls.count && array_last(&calls)->slot < sp)
		calls.count--;
	if (sp + arch->word_size == before->value[arch->sp] && snapshot_word(snapshot, sp, &top) &&
	    top - before->value[arch->pc] - 1 < MAX_INSTRUCTION_BYTES &&
	    top != snapshot->registers.value[arch->pc])
		array_push(&calls, (struct true_call){ top, sp });
}

static bool pass_breakpoint(UNUSED pid_t child, const siginfo_t *info)
{
	return info->si_code == SI_KERNEL;
}
#endif

/* Resumes the child.  True if it came to a breakpoint; exits if it did anything but that or one step. */
static bool resume(pid_t child, enum __ptrace_request how)
{
	siginfo_t info;
	int status;

	if (ptrace(how, child, NULL, NULL) || waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status) ||
	    WSTOPSIG(status) != SIGTRAP || ptrace(PTRACE_GETSIGINFO, child, NULL, &info)) {
		fputs("the program did not reach its breakpoints\n", stderr);
		exit(1);
	}
	return pass_breakpoint(child, &info);
}

static pid_t launch(char **command)
{
	pid_t child = fork();

	if (!child) {
		/*
		 * Fixed addresses make runs repeatable: where a half-overwritten pointer points depends on
		 * them.
		 */
		personality(ADDR_NO_RANDOMIZE);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(command[0], command);
		_exit(127);
	}
	waitpid(child, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL);
	return child;
}

static void walk_through(pid_t child, struct method *methods, size_t count, int breakpoints)
{
	struct snapshot snapshot = { .pid = child, .tid = child, .bytes = xmalloc(SNAPSHOT_MAX_BYTES) };

	for (; breakpoints; breakpoints -= resume(child, PTRACE_SINGLESTEP), steps++) {
		struct registers before = snapshot.registers;

		if (!snapshot.maps)
			snapshot.maps = maps_read(child, 0);
		if (!tracee_snapshot(methods[0].thread, &snapshot))
			exit(1);
		if (!maps_find(snapshot.maps, snapshot.registers.value[snapshot.arch->pc])) {
			maps_release(snapshot.maps);
			snapshot.maps = maps_read(child, 0);
		}
		if (steps)
			follow_calls(&snapshot, &before);
		else
			assume_callers(&methods[0], &snapshot);
		for (size_t i = 0; i < count; i++)
			check_stack(&methods[i], snapshot);
	}
	maps_release(snapshot.maps);
	free(snapshot.bytes);
}

int main(int argc, char **argv)
{
	struct method methods[] = {
		{ .name = "libdw", .engine = UNWIND_LIBDW },
		{ .name = "libunwind", .engine = UNWIND_LIBUNWIND },
		{ .name = "blocked", .engine = UNWIND_AUTO, .blocked = true },
	};
	bool from_start = argc > 2 && strcmp(argv[1], "-a") == 0;
	pid_t child = launch(argv + 1 + from_start);

	symbols = symbols_create(&(struct symbols_options){ .open_name_table = runtimes_open_name_table });
	for (struct method *method = methods; method < methods + COUNT_OF(methods); method++) {
		method->unwinder = unwinder_create(symbols, method->engine, runtimes_all);
		method->process = unwind_process_create(method->unwinder, child);
		method->thread = unwind_thread_create(method->process);
	}
	if (!from_start)
		resume(child, PTRACE_CONT);
	walk_through(child, methods, COUNT_OF(methods), 1 + from_start);
	for (struct method *method = methods; method < methods + COUNT_OF(methods); method++) {
		printf("%s %u %.2f %u\n", method->name, steps, 100.0 * method->whole / steps, method->wrong);
		unwind_thread_destroy(method->thread);
		unwind_process_destroy(method->process);
		unwinder_destroy(method->unwinder);
	}
	symbols_destroy(symbols);
	array_deinit(&calls);
	return 0;
}
