# SPDX-License-Identifier: GPL-3.0-or-later
# The stacks of a JVM's running threads.
# shellcheck source=tests/lib/java.sh
. "$WPROF_SOURCE/tests/lib/java.sh" || exit 99

# record SECONDS [OPTION...]
record() {
	exits 0 wprof -p "$target" -d "$1" -r 499 --group runtime -o stacks.folded "${@:2}"
}

# Nearly all of the running time is in stacks without a gap.  The margin is for a busy machine's few samples.
is_whole() {
	sed -E '/\[(wait:|running|lost)/d; /^main;/!d; /\[(gap|truncated|jit)\]/s/^/broken;/' stacks.folded \
		>marked.folded && share marked.folded "^main;.*;Busy.main$j" . 85
}

# Each frame of the program has a caller that can call it.
has_true_callers() {
	local whole='main(;mixed((;fib)*|;descend))?' called='calledBack(;descend)?'
	grep -Eo "Busy\\.[A-Za-z]*$j(;Busy\\.[A-Za-z]*$j)*" stacks.folded |
		sed "s/Busy\\.//g; s/$j//g" >chains &&
		all_lines chains "^($whole|$called|(mixed;)?(fib;)*(fib|mixed|descend))\$"
}

# mixed MODE [OPTION...]
mixed() {
	start_java Busy mixed "${@:2}" && record 0.5 --capture "$1" && is_whole &&
		has_true_callers &&
		contains stacks.folded ";Busy.main$j;Busy.mixed$j;Busy.fib$j;Busy.fib$j"
}

for version in $(versions); do
	check "JDK $version: stacks are whole through stubs, exceptions and C" with_jdk "$version" mixed auto
done
check 'stacks are whole with perf events alone, in the interpreter' needs_perf mixed perf -Xint

interrupted() {
	mixed ptrace && contains stderr 'inlined calls are those of the next safepoint'
}
check 'stacks are whole with interrupts alone, and a note says what they may misplace' interrupted

as_ordinary_user() {
	prepare_unprivileged_user && launcher=("${unprivileged[@]}") && without_privilege mixed auto
}
check "an ordinary user's stacks are whole" as_ordinary_user

inlined() {
	local line
	line=$(grep -n 'x = middle(x)' "$tests_dir/targets/java/Busy.java" | cut -d : -f 1)
	start_java Busy inlined -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints &&
		record 0.5 --lines && lacks stderr DebugNonSafepoints &&
		share stacks.folded ";Busy.outer .Busy.java:$line.$j;Busy.middle [^;]*;Busy.leaf " \
			';Busy.outer' 50
}
check 'with DebugNonSafepoints, time goes to the inlined method that takes it' inlined

has_period() {
	cat period-*.folded >stacks.folded && contains stacks.folded "$1"
}

# churn [OPTION...]: only the second round counts, since in the first wprof may still be loading symbols.
churn() {
	start_java Busy churn -XX:+UseSerialGC -Xmx32m "$@" || return
	"$wprof_program" -q -p "$target" -r 499 --every 0.2 -o period-%S.folded &
	eventually has_period . && send_line && read_line && eventually has_period "runC$j;JobC18" &&
		send_line && read_line && kill -INT $! && wait $! && has_period "runC$j;JobC27" &&
		share stacks.folded "runA$j;JobA|runB$j;JobB|runC$j;JobC" ';Job.2.\.run' 80
}
check 'classes that take the place of unloaded ones have their own names' churn -Xint
check 'code that takes the place of freed code has its own name' \
	with_jdk 25 churn -Xbatch -XX:TieredStopAtLevel=1

has_virtual_threads() {
	local carrier='ForkJoinPool-1-worker-[0-9]+'
	local resumed="jdk.internal.vm.Continuation.run$j;.*\\[gap\\];.*;Virtual.resume$j;Virtual.spin$j"
	wprof -q --dump --folded --blame --group runtime -p "$target" >stacks &&
		contains stacks "^$carrier;[^[]*(${j}[^[]*)*;Virtual.hold$j;Virtual.spin$j" \
			"^$carrier;.*;$resumed" \
			"^wants-lock;.*\\[on:lock [^;]*;\\[behind:$carrier\\].*;Virtual.hold" \
			"^wants-monitor;.*Virtual.Journal\\];\\[behind:$carrier\\].*;Virtual.spin" &&
		lacks stacks stayParked
}

virtual() {
	start_java Virtual - -Djdk.virtualThreadScheduler.parallelism=2 && eventually has_virtual_threads
}
check 'a virtual thread that runs is seen on its carrier, with its locks' with_jdk 25 virtual

has_upcall() {
	wprof -q --dump --folded -p "$target" >stacks && lacks stacks '\[gap\]' &&
		contains stacks ";Foreign.main$j;.*;qsort[^;]*;.*;Foreign.compare$j;"
}

foreign() {
	start "$jdk/bin/java" -XX:-UsePerfData -XX:TieredStopAtLevel=1 \
		"$tests_dir/targets/java/new/Foreign.java" && eventually has_upcall
}
check 'a stack crosses the foreign function API to C and back' with_jdk 25 foreign

launched() {
	wprof -q --group runtime -o stacks.folded -- \
		"$jdk/bin/javac" -J-XX:-UsePerfData -J-XX:TieredStopAtLevel=1 -d compiled \
		"$tests_dir/targets/java/JobX00.java" &&
		contains stacks.folded "^main;.*;com.sun.tools.javac.main.JavaCompiler.compile$j;"
}
check 'a JVM that wprof launches is read once it has started' launched
finish
