/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_pc_cache.h"

#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "runtimes/go/go_cpu.h"
#include "runtimes/go/go_table.h"

enum { MAX_ENTRIES = 1 << 16 };

/* The flags tell the real function from an ABI wrapper of the same name. */
static const struct {
	const char *name;
	enum go_role role;
	unsigned flags;
} roles[] = {
	{ "runtime.goexit", GO_ROLE_GOEXIT, GO_TOP_FRAME },
	{ "runtime.mstart", GO_ROLE_THREAD_ROOT, GO_TOP_FRAME },
	{ "runtime.rt0_go", GO_ROLE_THREAD_ROOT, GO_TOP_FRAME },
	{ "runtime.asyncPreempt", GO_ROLE_INJECTED, GO_ASSEMBLY },
	{ "runtime.sigpanic", GO_ROLE_INJECTED, 0 },
	{ "runtime.schedule", GO_ROLE_SCHEDULER, 0 },
	{ "runtime.execute", GO_ROLE_SCHEDULER, 0 },
	{ "runtime.stoplockedm", GO_ROLE_SCHEDULER, 0 },
	{ "runtime.asmcgocall", GO_ROLE_ASMCGOCALL, GO_WRITES_SP },
	{ "crosscall2", GO_ROLE_CALLED_BY_C, GO_ASSEMBLY },
	{ "runtime.sigtramp", GO_ROLE_CALLED_BY_C, GO_ASSEMBLY },
	{ "sigprofNonGoWrapper", GO_ROLE_CALLED_BY_C, GO_ASSEMBLY },
	{ "runtime.sigprofNonGoWrapper", GO_ROLE_CALLED_BY_C, GO_ASSEMBLY },
	{ "runtime.cgocallback", GO_ROLE_CGOCALLBACK, GO_WRITES_SP },
	{ "runtime.systemstack", GO_ROLE_SYSTEMSTACK, GO_WRITES_SP },
	{ "runtime.morestack", GO_ROLE_MORESTACK, GO_WRITES_SP },
	{ "runtime.mcall", GO_ROLE_MCALL, GO_WRITES_SP },
	{ "runtime.clone", GO_ROLE_CLONE, GO_WRITES_SP },
	{ "gogo", GO_ROLE_GOGO, GO_WRITES_SP },
	{ "runtime.systemstack_switch", GO_ROLE_SYSTEMSTACK_SWITCH, GO_ASSEMBLY },
	{ "runtime.nanotime1", GO_ROLE_CALLS_VDSO, GO_WRITES_SP },
	{ "runtime.walltime", GO_ROLE_CALLS_VDSO, GO_WRITES_SP },
	{ "time.now", GO_ROLE_CALLS_VDSO, GO_WRITES_SP },
	{ "runtime.vgetrandom1", GO_ROLE_CALLS_VDSO, GO_WRITES_SP },
};

struct go_pc_slot {
	struct go_pc_key {
		const struct image *image;
		uint64_t address;
	} key;
	struct go_pc_info info;
};

void go_pc_cache_init(struct table *cache)
{
	table_init(cache, sizeof(struct go_pc_key), sizeof(struct go_pc_slot));
}

static bool is_entry(const char *name)
{
	size_t length = strlen(go_cpu.entry);

	return !strncmp(name, go_cpu.entry, length) && (!name[length] || !strcmp(name + length, "_linux"));
}

static enum go_role role_of(const struct go_function *function)
{
	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if ((function->flags & roles[i].flags) == roles[i].flags &&
		    !strcmp(function->name, roles[i].name))
			return roles[i].role;
	if ((function->flags & GO_TOP_FRAME) || is_entry(function->name))
		return GO_ROLE_THREAD_ROOT;
	return function->flags & GO_WRITES_SP ? GO_ROLE_WRITES_SP : GO_ROLE_ORDINARY;
}

enum go_role go_pc_cache_role_of_symbol(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(roles); i++) {
		size_t length = strlen(roles[i].name);

		if (!strncmp(name, roles[i].name, length) &&
		    (!name[length] || !strcmp(name + length, ".abi0")))
			return roles[i].role;
	}
	return is_entry(name) ? GO_ROLE_THREAD_ROOT : GO_ROLE_ORDINARY;
}

static bool is_in_runtime(const char *name)
{
	return text_starts_with(name, "runtime.") && strcmp(name, "runtime.main") != 0;
}

static struct go_pc_info examine(const struct go_table *table, uint64_t address)
{
	struct go_function function;

	if (!table || !go_table_find(table, address, &function))
		return (struct go_pc_info){ 0 };
	int32_t frame_size = go_table_frame_size(table, &function, address);
	struct go_pc_info info = {
		.role = frame_size < 0 ? GO_ROLE_VFORK : role_of(&function),
		.frame_size = (uint32_t)MAX(frame_size, 0),
		.entry = function.entry,
		.end = function.end,
		.assembly = function.flags & GO_ASSEMBLY,
		.in_runtime = is_in_runtime(function.name),
	};

	go_cpu_describe_frame(&info, function.name, table->module.image, address);
	return info;
}

struct go_pc_info go_pc_cache_find(struct table *cache, const struct image *image, uint64_t address)
{
	struct go_pc_key key = { image, address };
	bool added;

	if (!image || !image->name_table)
		return (struct go_pc_info){ 0 };
	if (cache->count == MAX_ENTRIES)
		table_clear(cache);
	struct go_pc_slot *entry = table_put(cache, &key, &added);

	if (added)
		entry->info = examine(go_table_of(image), address);
	return entry->info;
}
