/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * C++ manglings that are newer than libiberty, such as those of constraints and of an explicit `this`.
 * Nearly all lie within template arguments and parameters, which a reader of stacks can do without.
 */
#pragma once

/*
 * Rewrites a mangled name with "..." for each list of template arguments, and with no parameters.  NULL if it
 * does not follow the grammar.  The caller frees it.
 */
char *mangling_simplify(const char *mangled);
