/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/foreign.h"

#include <elf.h>

#include "base/text.h"

#define REOPEN "wprof writes these and does not read them; to open a run again, record it with -o FILE.wprof"
#define FOLD_PERF "perf script report stackcollapse -i FILE | wprof -i - --unit samples -r RATE"

/* The globs see a NUL, a line end or any other byte outside printable ASCII as '~'.  The first match counts.
 */
static const struct {
	const char *glob;
	struct foreign_kind kind;
} kinds[] = {
	{ "PERFILE2*", { "a recording of perf's", "use " FOLD_PERF } },
	{ "~ELF*", { "a program or a library", "to profile a program, use wprof -- COMMAND" } },
	{ "FLR~*",
	  { "a Java flight recording", "convert it to folded stacks with async-profiler's jfrconv" } },
	{ "gmon~*", { "a profile of gprof's, which has no stacks", "open it with gprof" } },
	{ "PK~~*", { "a zip archive", "unpack it first" } },
	{ "~7zXZ~*", { "compressed by xz", "use xz -dc FILE | wprof -i -" } },
	{ "(~/~*", { "compressed by zstd", "use zstd -dc FILE | wprof -i -" } },
	{ "BZh?1AY&SY*", { "compressed by bzip2", "use bzip2 -dc FILE | wprof -i -" } },
	{ "{*www.speedscope.app*",
	  { "a speedscope file",
	    "have its profiler write folded stacks or pprof, as py-spy does with --format raw" } },
	{ "{*\"callFrame\"*",
	  { "a V8 CPU profile", "open it in Chrome's DevTools, or profile node with wprof -p PID" } },
	{ "{*\"traceEvents\"*", { "a trace in Chrome's format", "open it in Perfetto" } },
	{ "[*{*\"ph\"*", { "a trace in Chrome's format", "open it in Perfetto" } },
	{ "{\"version\": *\"summary\"*", { "wprof's JSON", REOPEN } },
	{ "{*\"*\":*", { "JSON", "wprof reads recordings, pprof and folded stacks" } },
	{ "<!doctype html*", { "a web page", "open it in a browser" } },
	{ "<!DOCTYPE html*", { "a web page", "open it in a browser" } },
	{ "<*svg *", { "an SVG picture", "open it in a browser" } },
	{ "*~events: *~fn=*", { "a callgrind profile, which has no stacks", "open it in KCachegrind" } },
	{ "* *.??????: *:*~~* *(*)~*",
	  { "the output of perf script", "go back to perf.data, and use " FOLD_PERF } },
};

static const struct foreign_kind core = {
	"a core file",
	"open it with gdb; for the stacks of a process that still runs, use wprof --dump -p PID"
};

static bool is_core(const char *bytes, size_t count)
{
	return count >= sizeof(Elf32_Ehdr) && memcmp(bytes, ELFMAG, SELFMAG) == 0 &&
	       bytes[offsetof(Elf32_Ehdr, e_type) + (bytes[EI_DATA] == ELFDATA2MSB)] == ET_CORE;
}

const struct foreign_kind *foreign_recognise(const char *bytes, size_t count)
{
	AUTO_FREE char *text = xcalloc(count + 1, 1);

	if (is_core(bytes, count))
		return &core;
	for (size_t i = 0; i < count; i++)
		text[i] = (char)(bytes[i] >= ' ' && bytes[i] < '~' ? bytes[i] : '~');
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_glob(kinds[i].glob, text))
			return &kinds[i].kind;
	return NULL;
}
