/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * native.h for aarch64 kernels.  By the time of a ptrace stop such a kernel has forgotten the system call.
 * If it means to restart the call, it has moved PC back to the SVC and restored X0.  Otherwise PC is past the
 * SVC, and X0 holds the result.  It reads no restart code after the stop, so writing one would hand that
 * code to the program.
 */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "arch/arm64/arm64.h"
#include "arch/native.h"
#include "base/macros.h"

/* XPACLRI clears the bits that this kernel uses for a signature.  Older CPUs take it for a NOP. */
__attribute__((constructor)) static void find_pointer_auth_bits(void)
{
	const uint64_t user_bits = (UINT64_C(1) << 55) - 1;
	register uint64_t pointer __asm__("x30") = user_bits;

	__asm__("hint #7" : "+r"(pointer));
	arm64_abi.pointer_auth_bits |= pointer ^ user_bits;
}

static bool write_set(pid_t tid, long set, void *value, size_t size)
{
	return ptrace(PTRACE_SETREGSET, tid, set, &(struct iovec){ value, size }) == 0;
}

bool native_read_stop(pid_t tid, struct native_stop *stop)
{
	struct user_regs_struct *raw = &stop->raw;
	struct iovec set = { raw, sizeof(*raw) };

	*stop = (struct native_stop){ .arch = &arm64_abi, .syscall_number = -1 };
	if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &set))
		return false;
	if (set.iov_len != sizeof(*raw)) /* a 32-bit program, of which nothing is known */
		*raw = (struct user_regs_struct){ .regs[ARM64_X8] = SYSCALL_NUMBERS };
	for (unsigned number = 0; number <= ARM64_LR; number++)
		registers_set(&stop->registers, number, raw->regs[number]);
	registers_set(&stop->registers, ARM64_SP, raw->sp);
	registers_set(&stop->registers, ARM64_PC, raw->pc);
	stop->result = (int64_t)raw->regs[0];
	stop->forgotten = raw->regs[ARM64_X8] < SYSCALL_NUMBERS && raw->regs[ARM64_X8] != SYS_rt_sigreturn;
	return true;
}

/* Reads the instructions before and at PC.  One that is outside the mapping is 0. */
static void read_code(pid_t tid, uint64_t pc, uint32_t words[2])
{
	for (uint64_t i = 0; i < 2; i++) {
		uint64_t address = pc + (i - 1) * ARM64_INSN_BYTES;

		errno = 0;
		uint64_t pair = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, address & ~UINT64_C(7), 0);

		words[i] = errno ? 0 : (uint32_t)(pair >> 8 * (address & 4));
	}
}

/* The kernel still has the first argument of the last system call, but /proc shows it only during one. */
static bool read_first_argument(pid_t tid, int number, uint64_t *argument)
{
	char path[32], text[256] = "", *rest;
	int none = -1;

	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);

	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool found = write_set(tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number)) &&
		     read(fd, text, sizeof(text) - 1) > 0;

	write_set(tid, NT_ARM_SYSTEM_CALL, &none, sizeof(none));
	close(fd);
	if (!found || strtol(text, &rest, 10) != number || rest == text)
		return false;
	*argument = strtoull(rest, NULL, 16);
	return true;
}

static bool resumes_by_restart_syscall(const struct user_regs_struct *raw)
{
	uint64_t number = raw->regs[ARM64_X8];

	return number == SYS_nanosleep || number == SYS_clock_nanosleep ||
	       (number == SYS_futex && raw->regs[3]);
}

static bool is_new_program(const struct user_regs_struct *raw)
{
	static const struct user_regs_struct cleared;

	return memcmp(raw->regs, cleared.regs, sizeof(raw->regs)) == 0;
}

/* A thread that is just about to make a call looks like one that will restart it, and is treated alike. */
void native_recall_syscall(pid_t tid, struct native_stop *stop)
{
	const struct user_regs_struct *raw = &stop->raw;
	int number = (int)raw->regs[ARM64_X8];
	uint32_t code[2];

	read_code(tid, raw->pc, code);
	if (is_new_program(raw)) {
		stop->syscall_number = SYS_execve;
	} else if (code[1] == ARM64_SVC) {
		stop->syscall_number = number;
		stop->result = resumes_by_restart_syscall(raw) ? -ERESTART_RESTARTBLOCK : -ERESTARTSYS;
		stop->registers.value[ARM64_PC] += ARM64_INSN_BYTES;
		stop->first_argument = raw->regs[0];
	} else if (code[0] == ARM64_SVC && read_first_argument(tid, number, &stop->first_argument)) {
		stop->syscall_number = number;
	}
}

void native_read_syscall(const struct native_stop *stop, const struct syscall_insn *insn,
			 struct syscall *call)
{
	if (stop->syscall_number < 0 || !native_insn_abi(insn))
		return;
	syscall_identify(call, &arm64_abi, stop->syscall_number);
	memcpy(call->args, stop->raw.regs, sizeof(call->args));
	call->args[0] = stop->first_argument;
}

/* Whether running the instruction again would change nothing: it is a MOV whose result is still there. */
static bool can_repeat(const struct user_regs_struct *raw, uint32_t word)
{
	unsigned reg = arm64_field(word, 0, 5), source = arm64_field(word, 16, 5);

	if (reg > ARM64_LR)
		return false;
	if ((word & 0x7fe0ffe0) == 0x2a0003e0 && source <= ARM64_LR)
		return raw->regs[reg] == (word >> 31 ? raw->regs[source] : (uint32_t)raw->regs[source]);
	return arm64_small_constant(word, reg) >= 0 &&
	       raw->regs[reg] == (uint64_t)arm64_small_constant(word, reg);
}

/*
 * The kernel substitutes restart_syscall only if PC is still on the SVC, so this moves it one instruction
 * further back.  Where that would do harm, the call fails with EINTR instead.
 */
static bool avoid_restart_syscall(pid_t tid, struct user_regs_struct *raw)
{
	uint32_t code[2];

	read_code(tid, raw->pc, code);

	bool repeats = can_repeat(raw, code[0]);

	raw->pc = repeats ? raw->pc - ARM64_INSN_BYTES : raw->pc + ARM64_INSN_BYTES;
	if (!repeats)
		raw->regs[0] = (uint64_t)-EINTR;
	return write_set(tid, NT_PRSTATUS, raw, sizeof(*raw)) && repeats;
}

/*
 * epoll_pwait and its like leave their own signal mask in force until after the stop.  A signal that came
 * meanwhile would be handled before the restart, and then not end the wait (tests/targets/masked_wait.c).
 * ptrace reads the thread's usual mask, and writing that puts it in force.
 */
static void restore_signal_mask(pid_t tid)
{
	uint64_t mask;

	if (ptrace(PTRACE_GETSIGMASK, tid, sizeof(mask), &mask) == 0)
		ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask);
}

/* A handler that runs after the stop finds the call not yet begun, however it is to be restarted. */
bool native_restart_syscall(pid_t tid, const struct native_stop *stop, UNUSED enum native_restart how)
{
	struct user_regs_struct raw = stop->raw;

	if (stop->result == -ERESTART_RESTARTBLOCK)
		return avoid_restart_syscall(tid, &raw);
	raw.regs[0] = stop->first_argument;
	raw.pc -= ARM64_INSN_BYTES;
	if (!write_set(tid, NT_PRSTATUS, &raw, sizeof(raw)))
		return false;
	restore_signal_mask(tid);
	return true;
}

void native_args_to_registers(const struct syscall *call, const struct arch *arch,
			      struct registers *registers)
{
	for (int i = 0; i < SYSCALL_ARGS; i++)
		registers_set(registers, arch->syscall_args[i], call->args[i]);
}

static uint32_t insn_word(const struct syscall_insn *insn, uint64_t index)
{
	return arm64_word_at((struct code){ 0, insn->bytes, sizeof(insn->bytes) }, index * ARM64_INSN_BYTES);
}

const struct arch *native_insn_abi(const struct syscall_insn *insn)
{
	return insn_word(insn, 1) == ARM64_SVC ? &arm64_abi : NULL;
}

long native_insn_number(const struct syscall_insn *insn)
{
	return arm64_small_constant(insn_word(insn, 0), ARM64_X8);
}

/* X0 to X30, SP and PC, which perf numbers as DWARF does. */
const uint64_t native_perf_mask = REGISTER_BIT(ARM64_REGISTERS) - 1;

const struct arch *native_decode_perf(const uint64_t *values, bool is_32_bit, struct registers *registers)
{
	for (unsigned number = 0; number < ARM64_REGISTERS; number++)
		registers_set(registers, number, is_32_bit ? 0 : values[number]);
	return &arm64_abi;
}

bool native_is_sanitizer_shadow(uint64_t address)
{
	/* AddressSanitizer's shadow memory; and the heap of LeakSanitizer alone, before LLVM 17 and since. */
	return address == 0x1000000000 || address == 0xffffff000 || address == 0xfffff0000 ||
	       address == 0x600000000000 || address == 0x500000000000;
}
