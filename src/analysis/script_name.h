/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Takes apart the names that HotSpot, V8 and CPython write in their perf maps. */
#pragma once

struct script_name {
	char function[256]; /* "shop.Cart.total"; "" for the runtime's own code, such as its interpreter */
	const char *file;   /* points into the name; "" if that has none */
};

/* A name of an unknown form is all function. */
struct script_name script_name_parse(const char *name);
