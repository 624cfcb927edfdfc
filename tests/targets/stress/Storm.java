// SPDX-License-Identifier: GPL-3.0-or-later
// Until it reads a line, starts and ends threads that contend for a monitor and a lock, in a class that is
// loaded anew for each group of them, and then collected.  Exits 1 if a result is wrong.
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

public class Storm {
	static volatile boolean finishing;

	public static class Job implements Runnable {
		final Lock lock = new ReentrantLock();

		static int fib(int n) {
			return n < 2 ? new int[] {n}.clone()[0] : fib(n - 1) + fib(n - 2);
		}

		static void work() {
			if (fib(18) != 2584)
				Runtime.getRuntime().halt(1);
			LockSupport.parkNanos(500000);
		}

		public void run() {
			for (int i = 0; i < 10; i++) {
				synchronized (this) {
					work();
				}
				lock.lock();
				work();
				lock.unlock();
			}
		}
	}

	static void runGroup() throws Exception {
		URL[] path = {Storm.class.getProtectionDomain().getCodeSource().getLocation()};

		try (URLClassLoader loader = new URLClassLoader(path, null)) {
			Runnable job = (Runnable) loader.loadClass("Storm$Job").getConstructor().newInstance();
			Thread[] threads = {new Thread(job), new Thread(job), new Thread(job)};

			for (Thread thread : threads)
				thread.start();
			for (Thread thread : threads)
				thread.join();
		}
	}

	public static void main(String[] arguments) throws Exception {
		Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> Runtime.getRuntime().halt(1));
		new Thread(() -> {
			new java.util.Scanner(System.in).nextLine();
			finishing = true;
		}).start();
		System.out.println("ready");
		while (!finishing) {
			runGroup();
			System.gc();
		}
	}
}
