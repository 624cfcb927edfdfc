// SPDX-License-Identifier: GPL-3.0-or-later
// The pattern of the classes that Busy.java makes.  Each runs for 40 ms.
public class JobX00 implements Runnable {
	static volatile long sink;

	public void run() {
		for (long start = System.nanoTime(); System.nanoTime() - start < 40000000;)
			for (int i = 0; i < 1000; i++)
				sink++;
	}
}
