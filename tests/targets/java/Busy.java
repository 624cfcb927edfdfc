// SPDX-License-Identifier: GPL-3.0-or-later
// One busy thread, which says that it is ready once it has warmed up.  Usage: Busy LIBRARY MODE
//   inlined   outer > middle > leaf, where the compiler inlines the last two and nearly all time is in leaf
//   mixed     stubs, interface calls, recursion, exceptions, allocation, and calls through C and back
//   churn     after each line of input, nine of runA > JobA10.run, runB > JobB11.run,
//             runC > JobC12.run and so on, where each class is new and is then unloaded
import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

public class Busy {
	static volatile long sink;

	static native void descend(int depth);

	static void calledBack(int depth) {
		descend(depth - 1);
	}

	static long leaf(long x) {
		x = x / (x & 1023 | 3) + x * 31;
		return x ^ x >>> 17;
	}

	static long middle(long x) {
		return leaf(x) + 1;
	}

	static long outer(long x) {
		for (int i = 0; i < 1000; i++)
			x = middle(x);
		return x;
	}

	static int fib(int n) {
		return n < 2 ? n : fib(n - 1) + fib(n - 2);
	}

	static long mixed(long x) {
		Map<Object, String> map = new HashMap<>();
		Object[] keys = {"key", 1, 2L, 3.0, 'c'};
		for (int i = 0; i < 100; i++) {
			map.put(keys[i % keys.length], "value " + i + x);
			x += new byte[200 + i].clone().length + System.nanoTime() % 2;
			x += (long) Math.pow(i, 1.5);
		}
		try {
			Integer.parseInt(map.toString());
		} catch (NumberFormatException e) {
			descend(1);
		}
		return x + fib(22);
	}

	static final class Loader extends ClassLoader {
		static int serial = 10;

		Runnable make(char letter) throws Exception {
			try (InputStream file = Busy.class.getResourceAsStream("JobX00.class")) {
				byte[] bytes = new byte[file.available()];
				new DataInputStream(file).readFully(bytes);
				String text = new String(bytes, StandardCharsets.ISO_8859_1);
				text = text.replace("JobX00", "Job" + letter + serial++);
				bytes = text.getBytes(StandardCharsets.ISO_8859_1);
				Class<?> job = defineClass(null, bytes, 0, bytes.length);
				return (Runnable) job.getConstructor().newInstance();
			}
		}
	}

	static void runA() throws Exception {
		new Loader().make('A').run();
	}

	static void runB() throws Exception {
		new Loader().make('B').run();
	}

	static void runC() throws Exception {
		new Loader().make('C').run();
	}

	static void churn() throws Exception {
		System.out.println("ready");
		System.in.read();
		for (int round = 0; round < 3; round++) {
			System.gc();
			runA();
			System.gc();
			runB();
			System.gc();
			runC();
		}
	}

	public static void main(String[] arguments) throws Exception {
		boolean inlined = arguments[1].equals("inlined");

		System.load(arguments[0]);
		while (arguments[1].equals("churn"))
			churn();
		for (long round = 0; ; round++) {
			if (round == (inlined ? 20000 : 20))
				System.out.println("ready");
			sink = inlined ? outer(sink + 1) : mixed(sink);
		}
	}
}
