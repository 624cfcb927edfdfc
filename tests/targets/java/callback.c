/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The native methods of Blocked.java and Busy.java.  They need so little of jni.h that it is spelt out here.
 */
#include <unistd.h>

/* Places in JNI's table of functions. */
enum { GET_STATIC_METHOD_ID = 113, CALL_STATIC_VOID_METHOD = 141 };

typedef void (*const *const *jni_env)(void);
typedef void *find_function(jni_env env, void *class, const char *name, const char *type);
typedef void call_function(jni_env env, void *class, void *method, ...);

void blocked_descend(jni_env env, void *class, int depth) __asm__("Java_Blocked_descend");
void busy_descend(jni_env env, void *class, int depth) __asm__("Java_Busy_descend");

static volatile unsigned long counter;

static void call_back(jni_env env, void *class, int depth)
{
	void *method = ((find_function *)(*env)[GET_STATIC_METHOD_ID])(env, class, "calledBack", "(I)V");

	((call_function *)(*env)[CALL_STATIC_VOID_METHOD])(env, class, method, depth);
}

/* Here nothing saves the frame pointer, which an interpreted caller needs. */
void blocked_descend(jni_env env, void *class, int depth)
{
	if (depth >= 0)
		call_back(env, class, depth);
	for (;;)
		pause();
}

void busy_descend(jni_env env, void *class, int depth)
{
	if (depth >= 0)
		call_back(env, class, depth);
	for (int i = 0; i < 1000; i++)
		counter++;
}
