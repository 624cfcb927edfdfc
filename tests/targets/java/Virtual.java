// SPDX-License-Identifier: GPL-3.0-or-later
// Virtual threads, for JDK 21 and later: one is parked, one runs with a monitor and a lock, and one runs
// after it has slept deep in its stack.  Two ordinary threads want the monitor and the lock.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

public class Virtual {
	static final class Journal {}

	static final Journal journal = new Journal();
	static final Lock lock = new ReentrantLock();
	static final CountDownLatch running = new CountDownLatch(2);
	static volatile long sink;

	static void spin() {
		running.countDown();
		while (true)
			sink++;
	}

	static void hold() {
		synchronized (journal) {
			lock.lock();
			spin();
		}
	}

	static void resume(int depth) {
		if (depth > 0)
			resume(depth - 1);
		LockSupport.parkNanos(1000000);
		spin();
	}

	static void stayParked() {
		while (true)
			LockSupport.park();
	}

	static void start(String name, Thread.State state, Runnable work) throws Exception {
		Thread thread = new Thread(work, name);
		thread.start();
		while (thread.getState() != state)
			Thread.sleep(1);
	}

	static void startVirtual(Runnable work) throws Exception {
		Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
	}

	public static void main(String[] arguments) throws Exception {
		startVirtual(Virtual::stayParked);
		startVirtual(Virtual::hold);
		startVirtual(() -> resume(100));
		running.await();
		start("wants-lock", Thread.State.WAITING, lock::lock);
		start("wants-monitor", Thread.State.BLOCKED, Virtual::hold);
		System.out.println("ready");
	}
}
