/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/frame_class.h"

#include <stdio.h>
#include <string.h>

#include "base/glob.h"
#include "process/libc.h"

/* The lists hold globs. */

/* clang-format off */
static const char *const startup_functions[] = {
	"_start", "_start_c", "__libc_start_*", "libc_start_main*", "start_thread", "clone", "clone3",
	"__clone*", "__GI___clone*", "runtime.goexit*", "runtime.main", "runtime.mstart*", "*.gowrap*",
	"execute_native_thread_routine", "std::thread::_*", "std::__invoke*", "std::rt::*", "std::panic*",
	"std::sys*::thread_start", "*__rust_begin_short_backtrace*", "__rust_try", "std::thread::Builder::*",
	"*core::ops::function::*",
	NULL,
};

static const char *const system_modules[] = {
	"librt.so*", "libm.so*", "libstdc++*", "libc++*", "libgcc_s*", "*vdso*",
	"libjemalloc*", "libtcmalloc*", "libmimalloc*", "liburing*", "libaio*",
	/* Interpreters and virtual machines */
	"python", "python2*", "python3*", "libpython*", "*.cpython-*", "node", "nodejs", "node+*",
	"libnode.so*", "libuv.so*", "java", "libjvm.so*", "libjli.so*", "libjava.so*", "libnio.so*",
	"libnet.so*", "libruby*", "perl", "libperl*",
	NULL,
};

static const char *const system_scripts[] = {
	"java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*", "*$$Lambda*", NULL,
};

static const char *const system_script_files[] = { "*/lib*/python3*/*", "<frozen *", "node:*", NULL };

static const char *const library_files[] = {
	"*/site-packages/*", "*/dist-packages/*", "*/node_modules/*", "*/.cargo/registry/*", "*/pkg/mod/*",
	"/usr/share/nodejs/*", NULL,
};

static const char *const library_functions[] = {
	"org.apache.*", "org.eclipse.*", "org.springframework.*", "org.hibernate.*", "org.postgresql.*",
	"com.mysql.*", "com.zaxxer.*", "com.google.common.*", "io.netty.*", "io.grpc.*", "okhttp3.*",
	"okio.*", "boost::*", "absl::*", "folly::*", "tokio::*", "mio::*", "crossbeam*::*",
	"parking_lot*::*", "rayon*::*", NULL,
};

static const char *const runtime_functions[] = {
	/* C++ and Rust */
	"std::*", "__gnu_cxx::*", "__gthread_*", "operator new*", "operator delete*", "core::*", "alloc::*",
	"<std::*", "<core::*", "<alloc::*", "<&std::*", "<&mut std::*",
	/* Go */
	"runtime.*", "runtime/*", "internal/*", "syscall.*", "golang.org/x/sys/*", "sync.*", "sync/*",
	"time.*", "os.*", "os/*", "net.*", "net/*", "io.*", "bufio.*", "bytes.*", "strings.*", "strconv.*",
	"fmt.*", "log.*", "sort.*", "reflect.*", "regexp.*", "context.*", "crypto/*", "encoding/*",
	"compress/*", "database/sql.*",
	/* The wrappers of _FORTIFY_SOURCE are inlined under these names. */
	"read", "pread", "recv", "recvfrom", "poll", "ppoll", "open", "fgets", "fread", "printf", "fprintf",
	"snprintf", "memcpy", "memmove", "memset",
	NULL,
};

/* The C library's functions, without leading underscores, for static programs and folded files. */
static const char *const libc_functions[] = {
	"GI_*", "libc_*", "pthread_*", "futex_*", "lll_*", "*syscall", "*syscall_cancel*", "syscall_cp*",
	"cp_begin", "cp_end", "timedwait*", "kernel_vsyscall", "vdso_*", "IO_*", "dl_*", "restore_rt",
	"sem_*wait*", "new_sem_*", "do_futex_wait*", "sleep", "usleep", "nanosleep", "clock_nanosleep*",
	"clock_gettime*", "pause", "sig*wait*", "sigsuspend", "wait", "wait4", "waitpid", "waitid", "select",
	"pselect", "epoll_*wait*", "accept", "accept4", "connect", "read", "readv", "write", "writev",
	"pread64", "pwrite*", "poll", "open64", "recv", "recvmsg", "send", "sendto", "sendmsg", "fsync",
	"fdatasync", "flock", "fcntl*", "ioctl", "malloc", "calloc", "realloc", "free", "int_malloc",
	"int_free", "int_realloc", "malloc_consolidate",
	"mem*_avx*", "mem*_sse*", "mem*_evex*", "str*_avx*", "str*_sse*", "str*_evex*",
	NULL,
};
/* clang-format on */

static const char *const placeholders[] = { "", "[*+0x*]", "[unknown]", "[jit]", NULL };

static bool is_system_module(const char *path)
{
	return libc_is_library_or_loader(path) || glob_any(system_modules, basename(path));
}

bool frame_class_is_script(const struct profile *profile, frame_id id)
{
	return profile_frame(profile, id)->flags & (FRAME_JIT | FRAME_PYTHON);
}

struct script_name frame_class_script_name(const struct profile *profile, frame_id id)
{
	const struct frame *frame = profile_frame(profile, id);
	const char *function = profile_string(profile, frame->function);
	struct script_name name = { .file = profile_string(profile, frame->file) };

	if (frame->flags & FRAME_SCRIPT)
		snprintf(name.function, sizeof(name.function), "%s", function);
	else if (!(frame->flags & FRAME_RUNTIME))
		return script_name_parse(function);
	return name;
}

bool frame_class_lacks_name(const struct profile *profile, frame_id id)
{
	const char *function = profile_string(profile, profile_frame(profile, id)->function);

	if (frame_class_is_script(profile, id))
		return !frame_class_script_name(profile, id).function[0];
	return glob_any(placeholders, function);
}

bool frame_class_is_builtin(const struct profile *profile, frame_id id)
{
	static const char *const builtins[] = { "v8::internal::Builtin_*", "Builtins_RegExpPrototype*",
						NULL };
	const char *function = profile_string(profile, profile_frame(profile, id)->function);

	return glob_any(builtins, function) && !strstr(function, "HandleApi");
}

static bool is_library(const char *function, const char *file)
{
	return glob_any(library_files, file) || glob_any(library_functions, function);
}

/* Generated code without a name has no address either, so the runtime's functions around it say more. */
static enum frame_class class_of_script(const struct script_name *name)
{
	if (is_library(name->function, name->file))
		return FRAME_CLASS_LIBRARY;
	if (!*name->function || glob_any(system_scripts, name->function) ||
	    glob_any(system_script_files, name->file))
		return FRAME_CLASS_SYSTEM;
	return FRAME_CLASS_OWN;
}

enum frame_class frame_class_of(const struct profile *profile, frame_id id)
{
	const struct frame *frame = profile_frame(profile, id);
	const char *function = profile_string(profile, frame->function);
	bool unnamed = glob_any(placeholders, function);

	if (frame->flags & FRAME_MARKER && !unnamed)
		return FRAME_CLASS_MARKER;
	if (frame_class_is_script(profile, id)) {
		struct script_name name = frame_class_script_name(profile, id);

		return class_of_script(&name);
	}
	if (glob_any(startup_functions, function))
		return FRAME_CLASS_STARTUP;
	if (frame->flags & (FRAME_KERNEL | FRAME_RUNTIME) ||
	    is_system_module(profile_string(profile, profile_module(profile, frame->module)->path)))
		return FRAME_CLASS_SYSTEM;
	if (unnamed)
		return *function && is_system_module(function + 1) ? FRAME_CLASS_SYSTEM : FRAME_CLASS_UNNAMED;
	if (glob_any(runtime_functions, function) ||
	    glob_any(libc_functions, function + strspn(function, "_")))
		return FRAME_CLASS_SYSTEM;
	return is_library(function, profile_string(profile, frame->file)) ? FRAME_CLASS_LIBRARY :
									    FRAME_CLASS_OWN;
}
