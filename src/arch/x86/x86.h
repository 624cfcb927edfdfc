/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the files of the x86 port share.  The port covers x86-64, and i386 under a 64-bit kernel. */
#pragma once

#include "arch/code.h"

/* DWARF's register numbers. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, X86_64_REGISTERS };
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP, I386_REGISTERS };

/* Linux's code segment selectors for user mode. */
enum { X86_USER_CS_32 = 0x23, X86_USER_CS_64 = 0x33 };

extern const struct arch x86_abi_64, x86_abi_32;

bool x86_decode(const struct arch *arch, struct code code, uint64_t address, struct instruction *instruction);
