/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Has the symbols of a Python 3.99, and blocks in its evaluator. */
#include <stdio.h>

int _PyEval_EvalFrameDefault(void);
int PyEval_EvalFrameEx(void);

const unsigned long Py_Version = 0x036300f0;
struct {
	char cookie[8];
	unsigned long version, rest[100];
} _PyRuntime = { "xdebugpy", 0x036300f0 };

__attribute__((noinline)) int _PyEval_EvalFrameDefault(void)
{
	puts("ready");
	fflush(stdout);
	return getchar() + 1;
}

__attribute__((noinline)) int PyEval_EvalFrameEx(void)
{
	return _PyEval_EvalFrameDefault() + 1;
}

int main(void)
{
	return !PyEval_EvalFrameEx();
}
