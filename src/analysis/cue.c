/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/cue.h"

#include <ctype.h>
#include <string.h>

#include "base/glob.h"
#include "base/macros.h"
#include "base/text.h"

enum { NAME_SIZE = 256 };

/* Well-known functions of languages and their libraries, by their whole names.  The first match counts. */
/* clang-format off */
static const struct {
	enum name_cue cue;
	const char *globs[20];
} known_functions[] = {
	{ CUE_INTERPRETER, { "*PyEval_EvalFrame*", "vm_exec*", "rb_vm_exec", "execute_ex", "Perl_runops*",
			     "luaV_execute", "JavaCalls::call_helper" } },
	{ CUE_COLLECTOR, { "VM_*Collect*::doit", "VM_ParallelGC*::doit", "G1*Task::work",
			   "ScavengeRootsTask::work", "Z*Task::work", "v8::internal::Heap::CollectGarbage",
			   "gc_collect_main", "runtime.gcDrain*" } },
	{ CUE_PAUSE, { "MemAllocator::allocate", "*Heap::mem_allocate*", "JVM_GC",
		       "SafepointSynchronize::block" } },
	{ CUE_EVENT_LOOP, { "uv_run", "asyncio.events.*_run" } },
	{ CUE_SCRIPT_WORKER, { "node::worker::Worker::Run" } },
	{ CUE_REQUEST, { "*.ServeHTTP", "*.doFilter", "*.doGet", "*.doPost", "*Servlet.service", "*.do_GET",
			 "*.do_POST", "*.wsgi_app", "*.get_response" } },
	{ CUE_RESULT, { "*_M_futex_wait_until*", "std::*future*::get", "std::*future*::wait*",
			"std::*__assoc_sub_state::*wait*", "*Future*.get", "*Future*.join", "*Future*.await*",
			"*ApplyResult.*", "*oneshot::*recv", "Popen.*", "system", "*os/exec.*.Run",
			"*os/exec.*Output", "*Process*.waitFor", "*SyncProcessRunner*" } },
	{ CUE_POOL, { "database/sql.*.conn", "*Pool*.get", "*Pool*._do_get", "*Pool*.acquire",
		      "*pool*_acquire", "*Semaphore.acquire*" } },
	{ CUE_TAKE, { "*ueue*.get", "*ueue*.remove*", "*ueue*_get", "*ueue*::get" } },
};

/*
 * Other functions go by the words of their last part, which match here in lower case and each between spaces:
 * "Pool::waitForWork" as " wait for work ".  Where a rule has two lists, both must match.
 */
static const struct {
	enum name_cue cue;
	const char *words[32], *with[16];
} word_rules[] = {
	{ CUE_IDLE, { "* idle *", "* shutdown *", "* termination *" } },
	{ CUE_IDLE, { "* wait *", "* await *", "* get *", "* next *", "* fetch *", "* take *", "* pop *" },
		    { "* work *", "* job *", "* jobs *", "* task *", "* tasks *", "* request *", "* sig* *",
		      "* interrupt *", "* stop *", "* exit *", "* quit *" } },
	{ CUE_LOOP, { "* loop *", "* main ", " main *", "* thread ", "* thread func* ", "* thread entry ",
		      "* worker ", "* routine ", "* daemon ", "* background *", "* bg *", "* monitor ",
		      "* timer *", "* ticker *", "* cron *", "* watcher *", "* watchdog *", "* heartbeat* *",
		      "* periodic* *", "* housekeep* *", "* reaper *", "* janitor *", "* cleaner *",
		      "* flusher *", "* reporter *", "* scheduler *", "* poller *", "* consumer *",
		      "* server ", "* forever *" } },
	{ CUE_RETRY, { "* retry *", "* retries *", "* backoff *", "* back off *", "* throttle *",
		       "* rate limit*", "* ratelimit*", "* reconnect *" } },
	{ CUE_RESULT, { "* reply *", "* response *", "* result *", "* results *", "* future *",
			"* round trip *" } },
	{ CUE_POOL, { "* borrow *", "* getconn *", "* lease *" } },
	{ CUE_POOL, { "* get *", "* acquire *" },
		    { "* conn *", "* connection *", "* permit *", "* slot *" } },
	{ CUE_REQUEST, { "* handle *", "* process *", "* serve *", "* exec *", "* execute *", "* dispatch *",
			 "* run *", "* do *" },
		       { "* request ", "* query ", "* statement ", "* rpc " } },
	{ CUE_REQUEST, { " dispatch command " } },
	{ CUE_ROOM, { "* put *", "* push *", "* enqueue *", "* submit *", "* offer *", "* send *",
		      "* publish *", "* produce *" } },
	{ CUE_TAKE, { "* take *", "* pop *", "* dequeue *", "* receive *", " recv ", " recv timeout ",
		      "* poll *", "* epoll *", "* select *", "* accept *", "* events " } },
	{ CUE_NONE, { "* wait for *", " await * *" } },
	{ CUE_SLEEP, { "*sleep *" } },
	{ CUE_WRAPPER, { "* wait *", "* timedwait *", "* await *", "* park *", "* cond *", "* futex *",
			 "* lock ", " read ", " acquire *", " operator ", " lambda *", " func ", " closure ",
			 " call ", " invoke " } },
	{ CUE_LOOP, { " run *", "* run ", " serve ", " start ", " module " } },
};
/* clang-format on */

/* Copies the name without template arguments, and without a suffix such as ".part.0" or " [clone .cold]". */
static void simplify(const char *function, char name[NAME_SIZE])
{
	size_t length = 0, depth = 0;

	for (const char *at = function; *at && length < NAME_SIZE - 1; at++) {
		bool opens = *at == '<' && at > function && at[-1] != '.';

		if (text_glob(".part.*", at) || text_glob(".isra.*", at) || text_glob(".constprop.*", at) ||
		    text_glob(".lto_priv.*", at) || !strcmp(at, ".cold") || text_glob(" [*", at))
			break;
		if (opens || depth)
			depth += (size_t)(opens - (*at == '>'));
		else
			name[length++] = *at;
	}
	name[length] = '\0';
}

static void split_words(const char *name, char words[2 * NAME_SIZE + 2])
{
	char *out = words;

	*out++ = ' ';
	for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
		if (*at == '.' || *at == ':')
			out = words + 1;
		if (out[-1] != ' ' &&
		    (!isalpha(*at) || (isupper(*at) && (islower(at[-1]) || islower(at[1])))))
			*out++ = ' ';
		if (isalpha(*at))
			*out++ = (char)tolower(*at);
	}
	if (out[-1] != ' ')
		*out++ = ' ';
	*out = '\0';
}

enum name_cue cue_of(const char *function)
{
	char name[NAME_SIZE], words[2 * NAME_SIZE + 2];

	simplify(function, name);
	for (size_t i = 0; i < COUNT_OF(known_functions); i++)
		if (glob_any(known_functions[i].globs, name))
			return known_functions[i].cue;
	split_words(name, words);
	for (size_t i = 0; i < COUNT_OF(word_rules); i++)
		if (glob_any(word_rules[i].words, words) &&
		    (!word_rules[i].with[0] || glob_any(word_rules[i].with, words)))
			return word_rules[i].cue;
	return CUE_NONE;
}
