/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The ways to get a running thread's stack.  wprof(7) says what each can change in a target. */
#pragma once

enum capture_mode {
	CAPTURE_AUTO,	  /* interrupt the threads that run */
	CAPTURE_PTRACE,	  /* interrupts alone, with no perf events */
	CAPTURE_STOP_ALL, /* interrupt all together */
	CAPTURE_PERF,	  /* perf events: never interrupt */
	CAPTURE_PASSIVE,  /* neither ptrace nor perf events: running time has no stack */
};
