/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Whose code a frame is, judged by its module and its function's name. */
#pragma once

#include "analysis/script_name.h"
#include "profile/profile.h"

enum frame_class {
	FRAME_CLASS_OWN = 1,
	FRAME_CLASS_UNNAMED, /* the program's own, without a symbol */
	FRAME_CLASS_LIBRARY, /* a package that the program uses, as far as its name or its file shows that */
	FRAME_CLASS_SYSTEM,  /* the C library, a language's runtime or standard library, the kernel */
	FRAME_CLASS_STARTUP, /* the callers of main, or of a thread's function */
	FRAME_CLASS_MARKER,  /* [truncated] and the like */
};

enum frame_class frame_class_of(const struct profile *profile, frame_id id);

/* Whether the frame is of a script or of generated code. */
bool frame_class_is_script(const struct profile *profile, frame_id id);

/* The function and the file of such a frame, however it was named. */
struct script_name frame_class_script_name(const struct profile *profile, frame_id id);

/* Whether it stands for code without a symbol, whoever's that is. */
bool frame_class_lacks_name(const struct profile *profile, frame_id id);

/* Whether it is a runtime's native code for a function that scripts call by name, such as JSON.parse. */
bool frame_class_is_builtin(const struct profile *profile, frame_id id);

/* The program's packages count as its own code here. */
static inline bool frame_class_is_named_own(enum frame_class class)
{
	return class == FRAME_CLASS_OWN || class == FRAME_CLASS_LIBRARY;
}

static inline bool frame_class_is_own(enum frame_class class)
{
	return frame_class_is_named_own(class) || class == FRAME_CLASS_UNNAMED;
}
