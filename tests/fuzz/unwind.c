/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Walks over any registers and stack, in the harness's own address space.  The first byte of
 * an input chooses the engine and the snapshot's origin.  The rest is also mapped as generated
 * code, and every four bytes of it give a word: which of the anchors, and a distance from it.
 */
#include <assert.h>
#include <execinfo.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "runtimes/runtimes.h"
#include "unwind/unwind.h"

enum { TRAP = 0xcc, CODE_BYTES = 4096, MAX_WORDS = 1024, ENGINES = 3, ORIGINS = 3 };
enum { AT_ZERO, AT_TOP, AT_STACK, AT_CODE, AT_VDSO, AT_LIBC, AT_SIGNAL_RETURN, AT_CALLERS, ANCHORS = 16 };

#define STACK_ADDRESS UINT64_C(0x600000000000)

static uint64_t anchors[ANCHORS];
static unsigned char *generated;
static struct symbols *symbols;
static struct maps *maps;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t find_signal_return(void)
{
	struct sigaction action = { .sa_handler = SIG_DFL };

	sigaction(SIGURG, &action, NULL);
	sigaction(SIGURG, NULL, &action);
	return (uintptr_t)action.sa_restorer;
}

static void set_up(void)
{
	void *callers[ANCHORS - AT_CALLERS] = { 0 };

	generated = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);
	assert(generated != MAP_FAILED);
	anchors[AT_TOP] = UINT64_C(1) << 63;
	anchors[AT_STACK] = STACK_ADDRESS;
	anchors[AT_CODE] = (uintptr_t)generated;
	anchors[AT_VDSO] = getauxval(AT_SYSINFO_EHDR);
	anchors[AT_LIBC] = (uintptr_t)getpid;
	anchors[AT_SIGNAL_RETURN] = find_signal_return();
	backtrace(callers, COUNT_OF(callers));
	memcpy(&anchors[AT_CALLERS], callers, sizeof(callers));
	symbols = symbols_create(&(struct symbols_options){ 0 });
	maps = maps_read(getpid(), 0);
}

static uint64_t word_at(const uint8_t *data, size_t index)
{
	int32_t packed;

	memcpy(&packed, data + index * sizeof(packed), sizeof(packed));
	return anchors[(uint32_t)packed % ANCHORS] + (uint64_t)(packed >> 8);
}

static void fill(struct snapshot *snapshot, const uint8_t *data, size_t count)
{
	const struct arch *arch = snapshot->arch;
	uint64_t words[MAX_WORDS] = { 0 };

	for (size_t i = 0; i < count; i++)
		words[i] = word_at(data, i);
	for (unsigned number = 0; number < arch->register_count && snapshot->origin != SNAPSHOT_BLOCKED;
	     number++)
		registers_set(&snapshot->registers, number, words[number]);
	registers_set(&snapshot->registers, arch->pc, words[0]);
	registers_set(&snapshot->registers, arch->sp, STACK_ADDRESS + sizeof(*words));
	snapshot_add(snapshot, STACK_ADDRESS, words, count * sizeof(*words));
}

static void check(const struct unwind_result *result)
{
	assert(result->count <= UNWIND_MAX_FRAMES);
	assert(!result->complete || (result->count && result->frames[result->count - 1].image));
	for (size_t i = 1; i < result->count; i++)
		assert(result->frames[i].image || result->frames[i - 1].image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static unsigned char bytes[SNAPSHOT_MAX_BYTES];

	if (size <= sizeof(int32_t))
		return 0;
	if (!symbols)
		set_up();

	struct snapshot snapshot = { getpid(),	    getpid(),	  data[0] / ENGINES % ORIGINS,
				     arch_native(), .maps = maps, .bytes = bytes };
	struct unwinder *unwinder = unwinder_create(symbols, data[0] % ENGINES, runtimes_all);
	struct unwind_process *process = unwind_process_create(unwinder, getpid());
	struct unwind_thread *thread = unwind_thread_create(process);

	memset(generated, TRAP, CODE_BYTES);
	memcpy(generated, data + 1, MIN(size - 1, CODE_BYTES));
	fill(&snapshot, data + 1, MIN((size - 1) / sizeof(int32_t), MAX_WORDS));

	struct unwind_result result = unwind(thread, &snapshot);

	check(&result);
	unwind_thread_destroy(thread);
	unwind_process_destroy(process);
	unwinder_destroy(unwinder);
	return 0;
}
