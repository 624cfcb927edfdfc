/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Libraries that are loaded on demand, and what differs in the program that scripts/static builds.  That must
 * load no library of the machine that it runs on, since those were built for another C library.
 */
#pragma once

#include <dlfcn.h>
#include <nss.h>
#include <stdbool.h>

/* Follows the name of a feature. */
#define LINKAGE_STATIC_LACKS "needs a library that this static wprof cannot load: use a wprof built with make"

/* A function of a library from dlopen, with the type that the library's header gives it. */
#define LINKAGE_FUNCTION(library, name) ((__typeof__(&(name)))dlsym(library, #name))

static inline bool linkage_is_static(void)
{
#ifdef WPROF_STATIC
	return true;
#else
	return false;
#endif
}

/* Call it before any user or group is looked up. */
static inline void linkage_init(void)
{
	if (!linkage_is_static())
		return;
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}
