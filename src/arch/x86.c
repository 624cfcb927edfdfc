/* SPDX-License-Identifier: GPL-3.0-or-later */
/* x86-64, and i386 under a 64-bit kernel. */
#include <asm/perf_regs.h>
#include <elf.h>
#include <string.h>

#include "arch/native.h"
#include "base/macros.h"

/* DWARF's register numbers. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, X86_64_REGISTERS };
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP, I386_REGISTERS };

enum { CODE_SEGMENT_32_BIT = 0x23 };

static const char *const x86_64_calls[SYSCALL_NUMBERS] = {
#include "arch/calls_64.inc"
};

static const char *const i386_calls[SYSCALL_NUMBERS] = {
#include "arch/calls_32.inc"
};

static const struct syscall_traits *_Atomic x86_64_traits[SYSCALL_NUMBERS];
static const struct syscall_traits *_Atomic i386_traits[SYSCALL_NUMBERS];

static const struct arch arch_x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.register_count = X86_64_REGISTERS,
	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.syscall_args = { RDI, RSI, RDX, R10, R8, R9 },
	.syscall_names = x86_64_calls,
	.syscall_traits = x86_64_traits,
};

static const struct arch arch_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
	.word_size = 4,
	.register_count = I386_REGISTERS,
	.sp = ESP,
	.fp = EBP,
	.pc = EIP,
	.syscall_args = { EBX, ECX, EDX, ESI, EDI, EBP },
	.syscall_names = i386_calls,
	.syscall_traits = i386_traits,
};

/* The 64-bit register whose low half each i386 register is. */
static const unsigned widened[I386_REGISTERS] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, RIP };

const size_t native_result_offset = offsetof(struct user, regs.rax);

const struct arch *arch_for_word_size(unsigned word_size)
{
	return word_size == 4 ? &arch_i386 : &arch_x86_64;
}

static void narrow_into(const struct arch *arch, const uint64_t wide[X86_64_REGISTERS],
			struct registers *registers)
{
	*registers = (struct registers){ 0 };
	for (unsigned i = 0; i < arch->register_count; i++)
		registers_set(registers, i, arch == &arch_i386 ? (uint32_t)wide[widened[i]] : wide[i]);
}

static void decode_as(const struct arch *arch, const native_registers *raw, struct registers *registers)
{
	const uint64_t wide[] = { raw->rax, raw->rdx, raw->rcx, raw->rbx, raw->rsi, raw->rdi,
				  raw->rbp, raw->rsp, raw->r8,	raw->r9,  raw->r10, raw->r11,
				  raw->r12, raw->r13, raw->r14, raw->r15, raw->rip };

	narrow_into(arch, wide, registers);
}

void native_decode_stop(const native_registers *raw, struct native_stop *stop)
{
	stop->arch = raw->cs == CODE_SEGMENT_32_BIT ? &arch_i386 : &arch_x86_64;
	stop->call_number = (int32_t)raw->orig_rax;
	stop->result = stop->arch == &arch_i386 ? (int32_t)raw->rax : (int64_t)raw->rax;
	decode_as(stop->arch, raw, &stop->registers);
}

void native_decode_args(const native_registers *raw, struct syscall *call)
{
	struct registers registers;

	decode_as(call->abi, raw, &registers);
	for (int i = 0; i < SYSCALL_ARGS; i++)
		call->args[i] = registers.value[call->abi->syscall_args[i]];
}

void native_args_to_registers(const struct syscall *call, const struct arch *arch,
			      struct registers *registers)
{
	/* Of `int 0x80` in 64-bit code the kernel shows only the low halves. */
	if (call->abi != arch)
		return;
	for (int i = 0; i < SYSCALL_ARGS; i++)
		registers_set(registers, arch->syscall_args[i], call->args[i]);
}

const struct arch *native_insn_abi(const struct syscall_insn *site)
{
	const unsigned char *last = site->bytes + sizeof(site->bytes) - 2;

	if (last[0] == 0x0f && last[1] == 0x05) /* syscall */
		return &arch_x86_64;
	/* The vdso's fast entries also return to just after an `int 0x80`. */
	return last[0] == 0xcd && last[1] == 0x80 ? &arch_i386 : NULL;
}

long native_insn_number(const struct syscall_insn *site)
{
	int32_t number;

	memcpy(&number, site->bytes + 1, sizeof(number));
	return site->bytes[0] == 0xb8 ? number : -1; /* mov $number, %eax */
}

/* A sample lists these in the order of their bits. */
const uint64_t native_perf_mask = ((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8;

const struct arch *native_decode_perf(const uint64_t *values, bool is_32_bit, struct registers *registers)
{
	static const unsigned order[X86_64_REGISTERS] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
							  R8,  R9,  R10, R11, R12, R13, R14, R15 };
	const struct arch *arch = is_32_bit ? &arch_i386 : &arch_x86_64;
	uint64_t wide[X86_64_REGISTERS];

	for (size_t i = 0; i < COUNT_OF(order); i++)
		wide[order[i]] = values[i];
	narrow_into(arch, wide, registers);
	return arch;
}

bool native_is_sanitizer_shadow(uint64_t address)
{
	return address == 0x7fff7000 || address == 0x7fff8000;
}
