/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/script_name.h"

#include <stdio.h>

#include "base/glob.h"
#include "base/macros.h"
#include "base/text.h"

/* clang-format off */
static const char *const runtime_code[] = {
	"", "[jit]", "Interpreter", "StubRoutines*", "*adapters*", "?table *", "*Blob", "*_Java",
	"*Runtime1 stub*", "Builtin:*", "BytecodeHandler:*", "Stub:*", "Handler:*",
	NULL,
};
/* clang-format on */

static const char *const v8_functions[] = {
	"JS:*", "LazyCompile:*", "Function:*", "Script:*", "Eval:*", NULL
};

static struct script_name make_name(const char *function, const char *end, const char *file)
{
	struct script_name name = { .file = file };

	snprintf(name.function, sizeof(name.function), "%.*s",
		 (int)MIN(end - function, (int)sizeof(name.function)), function);
	return name;
}

struct script_name script_name_parse(const char *name)
{
	static const char anonymous[] = "(anonymous)";
	const char *end;

	if (glob_any(runtime_code, name))
		return make_name(name, name, "");
	/* "py::Cart.total:/srv/cart.py" */
	if (text_starts_with(name, "py::")) {
		name += strlen("py::");
		end = strchrnul(name, ':');
		return make_name(name, end, end + (*end != '\0'));
	}
	/* "JS:*total /srv/cart.js:10:3".  The sign is the tier of compilation; the name may be empty. */
	if (glob_any(v8_functions, name)) {
		name = strchr(name, ':') + 1;
		end = strrchr(name, ' ') ?: strchr(name, '\0');
		name += name < end && strchr("*~^+", *name);
		return name < end ? make_name(name, end, end + (*end != '\0')) :
				    make_name(anonymous, strchr(anonymous, '\0'), end + (*end != '\0'));
	}
	/* "int shop.Cart.total(shop.Tax)" */
	if (text_glob("* *(*)", name)) {
		name = strchr(name, ' ') + 1;
		return make_name(name, strchrnul(name, '('), "");
	}
	return make_name(name, strchr(name, '\0'), "");
}
