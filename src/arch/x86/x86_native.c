/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * native.h for x86-64 kernels.  PTRACE_GETREGS gives one layout for both ABIs, where GETREGSET's
 * depends on the target, and PTRACE_POKEUSER writes one register, where SETREGSET rewrites them all.
 */
#include <asm/perf_regs.h>
#include <string.h>
#include <sys/ptrace.h>

#include "arch/native.h"
#include "arch/x86/x86.h"
#include "base/macros.h"

/* The 64-bit register whose low half each i386 register is. */
static const unsigned widened[I386_REGISTERS] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, RIP };

static void narrow_into(const struct arch *arch, const uint64_t wide[X86_64_REGISTERS],
			struct registers *registers)
{
	*registers = (struct registers){ 0 };
	for (unsigned i = 0; i < arch->register_count; i++)
		registers_set(registers, i, arch == &x86_abi_32 ? (uint32_t)wide[widened[i]] : wide[i]);
}

static void decode_as(const struct arch *arch, const struct user_regs_struct *raw,
		      struct registers *registers)
{
	const uint64_t wide[] = { raw->rax, raw->rdx, raw->rcx, raw->rbx, raw->rsi, raw->rdi,
				  raw->rbp, raw->rsp, raw->r8,	raw->r9,  raw->r10, raw->r11,
				  raw->r12, raw->r13, raw->r14, raw->r15, raw->rip };

	narrow_into(arch, wide, registers);
}

bool native_read_stop(pid_t tid, struct native_stop *stop)
{
	struct user_regs_struct *raw = &stop->raw;

	if (ptrace(PTRACE_GETREGS, tid, 0, raw))
		return false;
	stop->arch = raw->cs == X86_USER_CS_32 ? &x86_abi_32 : &x86_abi_64;
	stop->syscall_number = (int32_t)raw->orig_rax;
	stop->result = stop->arch == &x86_abi_32 ? (int32_t)raw->rax : (int64_t)raw->rax;
	stop->forgotten = false;
	decode_as(stop->arch, raw, &stop->registers);
	return true;
}

/* This kernel forgets no system call. */
void native_recall_syscall(UNUSED pid_t tid, UNUSED struct native_stop *stop)
{
}

/*
 * The kernel keeps a system call's number after it has moved on to a signal handler, to a restart
 * or to a new program.  The system call is still in progress only if PC is just after its instruction.
 */
void native_read_syscall(const struct native_stop *stop, const struct syscall_insn *insn,
			 struct syscall *call)
{
	const struct arch *abi = native_insn_abi(insn);
	struct registers registers;

	if (stop->syscall_number < 0 || !abi)
		return;
	syscall_identify(call, abi, stop->syscall_number);
	decode_as(abi, &stop->raw, &registers);
	for (int i = 0; i < SYSCALL_ARGS; i++)
		call->args[i] = registers.value[abi->syscall_args[i]];
}

/* The kernel looks at the result after the stop, and itself moves PC back and reloads the number. */
bool native_restart_syscall(pid_t tid, UNUSED const struct native_stop *stop, enum native_restart how)
{
	long result = how == RESTART_ALWAYS ? -ERESTARTNOINTR : -ERESTARTNOHAND;

	return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), result) == 0;
}

void native_args_to_registers(const struct syscall *call, const struct arch *arch,
			      struct registers *registers)
{
	/* For `int 0x80` in 64-bit code, /proc shows only the low halves (tests/targets/int80.c). */
	if (call->abi != arch)
		return;
	for (int i = 0; i < SYSCALL_ARGS; i++)
		registers_set(registers, arch->syscall_args[i], call->args[i]);
}

const struct arch *native_insn_abi(const struct syscall_insn *insn)
{
	const unsigned char *last = insn->bytes + sizeof(insn->bytes) - NATIVE_SYSCALL_BYTES;

	if (last[0] == 0x0f && last[1] == 0x05) /* syscall */
		return &x86_abi_64;
	/* The vdso's fast entries also return to just after an `int 0x80`. */
	return last[0] == 0xcd && last[1] == 0x80 ? &x86_abi_32 : NULL;
}

long native_insn_number(const struct syscall_insn *insn)
{
	int32_t number;

	memcpy(&number, insn->bytes + 1, sizeof(number));
	return insn->bytes[0] == 0xb8 ? number : -1; /* mov $number, %eax */
}

/* The general registers and RIP.  A perf sample lists them in the order of their bits. */
const uint64_t native_perf_mask = ((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8;

const struct arch *native_decode_perf(const uint64_t *values, bool is_32_bit, struct registers *registers)
{
	static const unsigned order[X86_64_REGISTERS] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
							  R8,  R9,  R10, R11, R12, R13, R14, R15 };
	const struct arch *arch = is_32_bit ? &x86_abi_32 : &x86_abi_64;
	uint64_t wide[X86_64_REGISTERS];

	for (size_t i = 0; i < COUNT_OF(order); i++)
		wide[order[i]] = values[i];
	narrow_into(arch, wide, registers);
	return arch;
}

bool native_is_sanitizer_shadow(uint64_t address)
{
	/* AddressSanitizer's shadow memory; and the heap of LeakSanitizer alone, before LLVM 17 and since. */
	return address == 0x7fff7000 || address == 0x7fff8000 || address == 0x600000000000 ||
	       address == 0x500000000000;
}
