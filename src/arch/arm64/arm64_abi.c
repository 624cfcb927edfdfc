/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The table for aarch64, with the code sequences and the signal context that Linux and libc use. */
#include <elf.h>

#include "arch/arm64/arm64.h"
#include "base/macros.h"

enum { CALL_RT_SIGRETURN = 139, CALL_CLONE = 220, CALL_CLONE3 = 435 };

/* A stub takes 16 bytes, or 24 with branch protection, and may end in padding.  Its jump names the slot. */
static uint64_t stub_slot(const struct arch *arch, struct code plt, uint64_t address, UNUSED uint64_t got)
{
	enum { MAX_STUB_BYTES = 24 };
	struct instruction jump;

	address -= address % ARM64_INSN_BYTES;
	for (uint64_t at = address; at < address + MAX_STUB_BYTES; at += ARM64_INSN_BYTES)
		if (arm64_decode(arch, plt, at, &jump) && jump.kind == INSTRUCTION_JUMP_SLOT)
			return jump.target;
	return 0;
}

static bool calls_kernel(struct code code, uint64_t address, long number)
{
	enum { SETUP_BYTES = 16 };

	for (uint64_t back = ARM64_INSN_BYTES; back <= SETUP_BYTES; back += ARM64_INSN_BYTES)
		if (arm64_small_constant(arm64_word_at(code, address - back), ARM64_X8) == number)
			return arm64_word_at(code, address) == ARM64_SVC;
	return false;
}

/* Looks back for the system call.  Exactly one RET lies between: the one that the parent takes. */
static bool follows_clone(struct code code, uint64_t address)
{
	enum { CLONE_WINDOW = 56 };
	unsigned returns = 0;

	for (uint64_t back = ARM64_INSN_BYTES; back <= CLONE_WINDOW; back += ARM64_INSN_BYTES) {
		returns += arm64_word_at(code, address - back) == ARM64_RET;
		if (calls_kernel(code, address - back, CALL_CLONE) ||
		    calls_kernel(code, address - back, CALL_CLONE3))
			return returns == 1;
	}
	return false;
}

/* glibc's fiber exit: perhaps a BTI or NOP, MOV X0, X19, and then CBNZ X0 to setcontext. */
static bool ends_fiber(struct code code, uint64_t address)
{
	if ((arm64_word_at(code, address) & 0xfffff01f) == 0xd503201f)
		address += ARM64_INSN_BYTES;
	return arm64_word_at(code, address) == 0xaa1303e0 &&
	       (arm64_word_at(code, address + ARM64_INSN_BYTES) & 0xff00001f) == 0xb5000000;
}

/* The trampoline is MOV X8 and SVC.  The vdso has no CFI for it, so this accepts either instruction. */
static bool returns_from_signal(struct code code, uint64_t address, unsigned *context_offset)
{
	uint64_t svc = arm64_word_at(code, address) == ARM64_SVC ? address : address + ARM64_INSN_BYTES;

	*context_offset = 128 + 184; /* past a siginfo, into a ucontext */
	return arm64_word_at(code, svc) == ARM64_SVC &&
	       arm64_small_constant(arm64_word_at(code, svc - ARM64_INSN_BYTES), ARM64_X8) ==
		       CALL_RT_SIGRETURN;
}

/* struct sigcontext from X0 on, with the header of its first record. */
struct arm64_context {
	uint64_t registers[ARM64_REGISTERS], state, padding;
	uint32_t magic, size;
};

/* A valid context is of user mode, and its first record holds the floating-point registers. */
static bool read_signal_context(const unsigned char *bytes, struct registers *registers)
{
	enum { MODE_BITS = 0x1f, FPSIMD_RECORD = 0x46508001, FPSIMD_BYTES = 528 };
	struct arm64_context context;

	memcpy(&context.magic, bytes + offsetof(struct arm64_context, magic), sizeof(context.magic));
	if (context.magic != FPSIMD_RECORD)
		return false;
	memcpy(&context, bytes, sizeof(context));
	if (context.size != FPSIMD_BYTES || (context.state & MODE_BITS))
		return false;
	for (unsigned number = 0; number < ARM64_REGISTERS; number++)
		registers_set(registers, number, context.registers[number]);
	return true;
}

static const char *const syscall_names[SYSCALL_NUMBERS] = {
#include "arch/calls_arm64.inc"
};

struct arch arm64_abi = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.register_count = ARM64_REGISTERS,
	.sp = ARM64_SP,
	.fp = ARM64_FP,
	.pc = ARM64_PC,
	.return_column = ARM64_LR,
	.preserved = REGISTER_BIT(ARM64_FP + 1) - REGISTER_BIT(ARM64_X19),
	.stack_alignment = 16,
	.red_zone_bytes = 16, /* the ABI has none, but Go keeps its frame pointer below SP */
	.pointer_auth_bits = UINT64_C(0xffff) << 48,
	.has_exclusive_stores = true,
	.syscall_args = { 0, 1, 2, 3, 4, 5 },
	.syscall_names = syscall_names,
	.glibc_tid_offset = 0xd0,
	.glibc_self_offset = 0x310, /* specific[0], which points to specific_1stblock */
	.glibc_self_target = 0x110,
	.reloc_jump_slot = R_AARCH64_JUMP_SLOT,
	.reloc_glob_dat = R_AARCH64_GLOB_DAT,
	.reloc_irelative = R_AARCH64_IRELATIVE,
	.decode = arm64_decode,
	.stub_slot = stub_slot,
	.follows_clone = follows_clone,
	.ends_fiber = ends_fiber,
	.returns_from_signal = returns_from_signal,
	.read_signal_context = read_signal_context,
	.signal_context_bytes = sizeof(struct arm64_context),
};

const struct arch *arch_native(void)
{
	return &arm64_abi;
}

const struct arch *arch_compat(void)
{
	return NULL;
}
