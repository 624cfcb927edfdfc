/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_amd64.h"

#include <string.h>

#include "runtimes/v8/v8_layout.h"

enum { MAX_INSTRUCTION_BYTES = 15, MAX_INSTRUCTIONS = 1024, MAX_PATHS = 128 };

struct code_path {
	uint64_t pc;
	int64_t sp; /* from its value at the start */
};

/* The targets of the jumps and branches so far.  Those from `next` on are still to be followed. */
struct code_path_list {
	struct code_path items[MAX_PATHS];
	size_t count, next;
};

static void add_path(struct code_path_list *paths, struct code_path path)
{
	for (size_t i = 0; i < paths->count; i++)
		if (paths->items[i].pc == path.pc)
			return;
	if (paths->count < MAX_PATHS)
		paths->items[paths->count++] = path;
}

static bool decode(const struct v8_amd64_reader *reader, uint64_t pc, struct instruction *instruction)
{
	unsigned char bytes[MAX_INSTRUCTION_BYTES];

	return reader->read(reader->context, pc, bytes, sizeof(bytes)) &&
	       code_decode(reader->arch, (struct code){ pc, bytes, sizeof(bytes) }, pc, instruction);
}

static bool has_bytes(const struct v8_amd64_reader *reader, uint64_t address, const char *wanted)
{
	char bytes[MAX_INSTRUCTION_BYTES];

	return reader->read(reader->context, address, bytes, strlen(wanted)) &&
	       memcmp(bytes, wanted, strlen(wanted)) == 0;
}

/* Baseline code has a builtin build its frame, and calls it right after `movabs $bytecode, %r12`. */
static bool calls_prologue(const struct v8_amd64_reader *reader, uint64_t pc)
{
	return has_bytes(reader, pc - 10, "\x49\xbc");
}

/* What one instruction shows of the frame.  It adds to `sp` what the instruction adds to SP. */
static struct v8_amd64_frame judge(const struct v8_amd64_reader *reader,
				   const struct instruction *instruction, struct code_path *path)
{
	const struct v8_amd64_frame built = { V8_FRAME_BUILT }, absent = { V8_FRAME_ABSENT, path->sp };
	unsigned sp = reader->arch->sp, fp = reader->arch->fp;

	switch (instruction->kind) {
	case INSTRUCTION_RETURN:
		return absent;
	case INSTRUCTION_CALL:
	case INSTRUCTION_CALL_INDIRECT:
		return calls_prologue(reader, path->pc) ? absent : built;
	case INSTRUCTION_LEAVE:
		return built;
	case INSTRUCTION_LOAD: /* before a tail call */
		if (instruction->reg == fp)
			return built;
		break;
	case INSTRUCTION_POP:
		if (instruction->reg == fp)
			return built;
		path->sp += V8_WORD;
		break;
	case INSTRUCTION_PUSH:
		path->sp -= V8_WORD;
		break;
	case INSTRUCTION_COPY:
		if (instruction->reg == fp && instruction->base == sp)
			return (struct v8_amd64_frame){ V8_FRAME_ABSENT, path->sp + V8_WORD };
		if (instruction->reg == sp && instruction->base == fp)
			return built;
		if (instruction->reg == sp && instruction->base == sp)
			path->sp += instruction->amount;
		break;
	default:
		break;
	}
	return (struct v8_amd64_frame){ V8_FRAME_UNDECIDED };
}

/*
 * Follows the code until it builds a frame or returns, which it does without one; or until it calls or
 * leaves a frame, for which it needs one.
 */
struct v8_amd64_frame v8_amd64_find_frame(const struct v8_amd64_reader *reader, uint64_t pc)
{
	enum {
		ENDS = 1 << INSTRUCTION_JUMP | 1 << INSTRUCTION_JUMP_INDIRECT | 1 << INSTRUCTION_JUMP_SLOT |
		       1 << INSTRUCTION_TRAP
	};
	struct code_path_list paths = { .count = 0 };
	struct code_path path = { pc };
	struct v8_amd64_frame undecided = { V8_FRAME_UNDECIDED };

	for (int i = 0; i < MAX_INSTRUCTIONS; i++) {
		struct instruction instruction;

		if (!decode(reader, path.pc, &instruction))
			instruction = (struct instruction){ INSTRUCTION_TRAP };

		struct v8_amd64_frame frame = judge(reader, &instruction, &path);

		if (frame.state != V8_FRAME_UNDECIDED)
			return frame;
		if (instruction.kind == INSTRUCTION_JUMP_INDIRECT)
			undecided.return_offset = path.sp;
		if (instruction.kind == INSTRUCTION_JUMP || instruction.kind == INSTRUCTION_BRANCH)
			add_path(&paths, (struct code_path){ instruction.target, path.sp });
		if (!(ENDS >> instruction.kind & 1))
			path.pc += instruction.length;
		else if (paths.next < paths.count)
			path = paths.items[paths.next++];
		else
			break;
	}
	return undecided;
}

bool v8_amd64_follows_call(const struct v8_amd64_reader *reader, uint64_t address)
{
	unsigned char bytes[MAX_INSTRUCTION_BYTES];
	struct code code = { address - sizeof(bytes), bytes, sizeof(bytes) };
	struct instruction call;

	return reader->read(reader->context, code.address, bytes, sizeof(bytes)) &&
	       code_decode_before(reader->arch, code, address, CODE_CALLS, &call);
}

bool v8_amd64_follows_dispatch(const struct v8_amd64_reader *reader, uint64_t address)
{
	static const char dispatch[] = "\x4b\x8b\x0c\xd7\xff\xd1"; /* mov (%r15,%r10,8), %rcx; call *%rcx */

	return has_bytes(reader, address - strlen(dispatch), dispatch);
}
