/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A code object's tables of lines and of exception handlers.  An offset is in bytes of bytecode. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The line of an instruction, in the format of Python 3.`minor`; 0 if it has none. */
unsigned python_tables_line(unsigned minor, const uint8_t *table, size_t size, int32_t first_line,
			    uint32_t offset);

/* From 3.11: how many values the enclosing statements keep on the stack, by the instruction's handler. */
unsigned python_tables_handler_depth(const uint8_t *table, size_t size, uint32_t offset);
