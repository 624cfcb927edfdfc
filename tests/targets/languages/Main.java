// SPDX-License-Identifier: GPL-3.0-or-later
// Waits in C, under compiled and interpreted methods.
class Main {
	static native int enter();

	static int interpreted(int round) {
		int a = round, b = a + 1, c = b + 1;
		return round < 0 ? enter() : a + b + c;
	}

	static int inner(int round) {
		return interpreted(round) + 1;
	}

	static int outer(int round) {
		return inner(round) + 1;
	}

	public static void main(String[] arguments) {
		System.load(arguments[0]);
		for (int round = 20000; ; round--)
			outer(round);
	}
}
