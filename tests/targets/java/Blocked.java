// SPDX-License-Identifier: GPL-3.0-or-later
// Threads that stay blocked, each named after how.  The argument is the path of the library of callback.c.
// After a line of input it moves its objects by a collection, renames a thread and hands a lock on.
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

public class Blocked {
	static final class Journal {}

	static final class Ledger {}

	interface Work {
		void run() throws Exception;
	}

	static final Journal journal = new Journal();
	static final Object bell = new Object();
	static final Lock lock = new ReentrantLock(), baton = new ReentrantLock(true);
	static final ReentrantReadWriteLock table = new ReentrantReadWriteLock();
	static final CountDownLatch handOn = new CountDownLatch(1);
	static long entries;

	static native void descend(int depth);

	static void rest() throws Exception {
		Thread.sleep(3600000);
	}

	static synchronized void hold() throws Exception {
		synchronized (journal) {
			lock.lock();
			table.writeLock().lock();
			rest();
		}
	}

	static void enter(Object monitor) {
		synchronized (monitor) {
			entries++;
		}
	}

	static void enterInlined(Object monitor) {
		synchronized (monitor) {
			entries++;
		}
	}

	static void guarded(Object monitor) {
		enterInlined(monitor);
	}

	static void warmThenEnter() {
		Object[] monitors = {new Journal(), journal};
		for (int round = 0; ; round++)
			guarded(monitors[round / 30000]);
	}

	static class Shape {
		void draw() throws Exception {}
	}

	static class Circle extends Shape {
		@Override
		void draw() {}
	}

	static void pause(int round) throws Exception {
		if (round == 30000)
			rest();
	}

	// Its compiled code takes Shape to have no subclass, and so is deoptimized when Circle is loaded.
	static void drawThenPause(Shape shape, int round) throws Exception {
		shape.draw();
		pause(round);
	}

	static void warmThenPause() throws Exception {
		for (int round = 0; ; round++)
			drawThenPause(new Shape(), round);
	}

	// C calls this, and it calls C again.
	static void calledBack(int depth) throws Exception {
		if (depth == 0)
			rest();
		descend(depth - 1);
	}

	static void awaitNotify(Object monitor) throws Exception {
		synchronized (monitor) {
			monitor.wait();
		}
	}

	static void recurse(int depth) throws Exception {
		if (depth == 0)
			rest();
		recurse(depth - 1);
	}

	static Thread launch(String name, Work work) {
		Thread thread = new Thread(() -> {
			try {
				work.run();
			} catch (Exception e) {
				throw new IllegalStateException(e);
			}
		}, name);
		thread.start();
		return thread;
	}

	static void awaitState(Thread thread, Thread.State state) throws Exception {
		while (thread.getState() != state)
			Thread.sleep(1);
	}

	static Thread start(String name, Thread.State state, Work work) throws Exception {
		Thread thread = launch(name, work);
		awaitState(thread, state);
		return thread;
	}

	static void startDeadlock() throws Exception {
		Ledger ledger = new Ledger();
		Lock account = new ReentrantLock();
		CountDownLatch held = new CountDownLatch(1);
		Thread first = start("deadlocked-on-monitor", Thread.State.WAITING, () -> {
			account.lock();
			held.await();
			enter(ledger);
		});
		start("deadlocked-on-lock", Thread.State.WAITING, () -> {
			synchronized (ledger) {
				account.lock();
			}
		});
		held.countDown();
		awaitState(first, Thread.State.BLOCKED);
	}

	public static void main(String[] arguments) throws Exception {
		Thread.State sleeping = Thread.State.TIMED_WAITING, waiting = Thread.State.WAITING;
		Thread.State blocked = Thread.State.BLOCKED;
		ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());

		System.load(arguments[0]);
		launch("in-accept", server::accept);
		launch("in-bare-c", () -> descend(-1));
		start("holder-with-a-long-name", sleeping, Blocked::hold);
		start("wants-monitor", blocked, () -> enter(journal));
		start("wants-monitor-compiled", blocked, Blocked::warmThenEnter);
		start("wants-class", blocked, Blocked::hold);
		start("wants-lock", waiting, lock::lock);
		start("wants-to-read", waiting, table.readLock()::lock);
		start("awaits-notify", waiting, () -> awaitNotify(new Journal()));
		start("awaits-queue", waiting, new LinkedBlockingQueue<Object>()::take);
		start("awaits-future", waiting, new CompletableFuture<Object>()::get);
		start("awaits-permit", waiting, new Semaphore(0)::acquire);
		start("called-back", sleeping, () -> descend(1));
		start("deep", sleeping, () -> recurse(700));
		start("deoptimized", sleeping, Blocked::warmThenPause);
		Class.forName("Blocked$Circle");
		start("notified", waiting, () -> awaitNotify(bell));
		start("notifier", sleeping, () -> {
			synchronized (bell) {
				bell.notify();
				rest();
			}
		});
		startDeadlock();
		start("first-runner", waiting, () -> {
			baton.lock();
			handOn.await();
			baton.unlock();
		});
		Thread second = start("second-runner", waiting, () -> {
			baton.lock();
			Thread.currentThread().setName("second-runner-renamed");
			rest();
		});
		start("last-runner", waiting, baton::lock);
		start("caf\u00e9-with-a-long-name", sleeping, Blocked::rest);
		start("wide-\u65e5\u672c-\ud83d\ude00-with-a-long-name", sleeping, Blocked::rest);
		System.out.println("ready");

		System.in.read();
		System.gc();
		handOn.countDown();
		awaitState(second, sleeping);
		System.out.println("handed on");
		rest();
	}
}
