// SPDX-License-Identifier: GPL-3.0-or-later
// Waits in a method that the C library's qsort has called.  It needs JDK 22.
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.locks.LockSupport;

public class Foreign {
	static int compare(MemorySegment left, MemorySegment right) {
		System.out.println("ready");
		while (true)
			LockSupport.park();
	}

	public static void main(String[] arguments) throws Throwable {
		Linker linker = Linker.nativeLinker();
		Arena arena = Arena.global();
		FunctionDescriptor type = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
		MethodHandle compare =
			MethodHandles.lookup().findStatic(Foreign.class, "compare", type.toMethodType());
		MethodHandle qsort = linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
			FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));

		qsort.invokeExact(arena.allocate(8), 2L, 4L, linker.upcallStub(compare, type, arena));
	}
}
