# SPDX-License-Identifier: GPL-3.0-or-later
# The stacks, names and locks of a JVM's blocked threads.
# shellcheck source=tests/lib/java.sh
. "$WPROF_SOURCE/tests/lib/java.sh" || exit 99

dump() {
	wprof -q --dump --folded --blame --group runtime -p "$target" >stacks
}

# waits THREAD RESOURCE [BLOCKER]
waits() {
	local ending=' [0-9]+$'
	[ $# -lt 3 ] || ending=";\\[behind:$3\\]"
	contains stacks "^$1;([^;[][^;]*;)*\\[wait:futex\\];\\[on:$2\\]$ending"
}

has_locks() {
	local holder=holder-with-a-long-name lock="lock $concurrent.locks.ReentrantLock"
	local callback="Blocked.descend$j;Java_Blocked_descend;call_back;.*;Blocked.calledBack$j"
	dump &&
		waits wants-monitor 'monitor Blocked.Journal' $holder &&
		waits wants-monitor-compiled 'monitor Blocked.Journal' $holder &&
		waits wants-class 'monitor Blocked\.class' $holder &&
		waits wants-lock "$lock" $holder &&
		waits wants-to-read "rwlock $concurrent.locks.ReentrantReadWriteLock" $holder &&
		waits notified 'monitor java.lang.Object' notifier &&
		waits deadlocked-on-monitor 'monitor Blocked.Ledger' deadlocked-on-lock &&
		waits deadlocked-on-lock "$lock" deadlocked-on-monitor &&
		waits awaits-notify 'condvar Blocked.Journal' &&
		waits awaits-queue "condvar $concurrent.locks.AbstractQueuedSynchronizer.ConditionObject" &&
		waits awaits-future "condvar $concurrent.CompletableFuture.Signaller" &&
		waits awaits-permit "semaphore $concurrent.Semaphore" &&
		contains stacks '^café-with-a-long-name;' '^wide-日本-😀-with-a-long-name;' \
			"^called-back;.*;$callback;$callback;" \
			"^in-bare-c;.*;Blocked.descend$j;Java_Blocked_descend;pause;" &&
		lacks stacks '\[(gap|truncated|jit)\]'
}

# A compiled caller of `pause` stays compiled when that takes a new path.
start_blocked() {
	start_java Blocked - -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=exclude,Blocked.pause "$@"
}

# A thread has its Java state just before it blocks, hence the retries.
reads_locks() {
	start_blocked "$@" && eventually has_locks
}

# Both print a line for each thread that has Java frames: its name, and its frames from the root.
from_jstack() {
	"$jdk/bin/jstack" -J-XX:TieredStopAtLevel=1 "$target" | sed -E '
		/^Found one Java-level deadlock/,$d
		s/\([^(]*\/([^/]*)\)$/(\1)/
		s/\((Native Method|Unknown Source)\)$//
		s/(\$\$Lambda|LambdaForm\$[A-Z]*)[^.]*/\1/
		s/\(/ (/' |
		awk -F '"' '/^"/ { name = $2 } /^\tat / { stacks[name] = ";" substr($0, 5) stacks[name] }
			END { for (name in stacks) print name stacks[name] }' | comparable
}

from_wprof() {
	wprof -q --dump --folded --lines --group runtime -p "$target" | awk -F ';' '{
		stack = ""
		for (i = 2; i <= NF; i++)
			if (sub(/_\[j\]$/, "", $i) && $i ~ /^[^ ]*\./)
				stack = stack ";" $i
		if (stack) print $1 stack }' | comparable
}

# The two spell these threads' names differently.
comparable() {
	grep -av '^caf\|^wide-' | sort
}

equals_jstack() {
	from_jstack >jstack.txt && from_wprof >wprof.txt && same_text jstack.txt wprof.txt &&
		at_least "$(wc -l <wprof.txt)" 22
}

reads_all() {
	reads_locks && descendants+=("$target") && eventually equals_jstack && rm -f "/tmp/.java_pid$target"
}

for version in $(versions); do
	check "JDK $version: threads have their names, locks and owners, and the stacks that jstack prints" \
		with_jdk "$version" reads_all
done

check 'the heap is read with generational ZGC' with_jdk 25 reads_locks -XX:+UseZGC -Xmx64m
check 'the heap is read with Shenandoah and compact headers' \
	with_jdk 25 reads_locks -XX:+UseShenandoahGC -XX:+UseCompactObjectHeaders

# This check and the next two try other collectors and kinds of pointer as well.
names_deadlock() {
	reads_locks -XX:+UseParallelGC -Xms32m -Xmx30g -XX:HeapBaseMinAddress=8g &&
		exits 123 wprof -q -d 0.5 -p "$target" --fail-on deadlock -o report.txt &&
		contains report.txt '[Dd]eadlock' deadlocked-on-monitor deadlocked-on-lock Blocked.Ledger &&
		wprof -q --dump --folded --thread wants-monitor-compiled --scope '*Blocked.java' \
			-p "$target" >scoped &&
		contains scoped ";Blocked.warmThenEnter$j;Blocked.guarded$j;Blocked.enterInlined$j;" &&
		wprof -q --dump --folded --frames native -p "$target" >plain && lacks plain 'Blocked\.'
}
check 'a deadlock of a monitor and a lock is found, and filters know Java threads and files' names_deadlock

has_period() {
	cat period-*.folded >periods && contains periods "^last-runner;.*;\\[behind:$1"
}

follows_moved_lock() {
	reads_locks -XX:+UseSerialGC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers || return
	"$wprof_program" -q --blame --group runtime --every 0.2 -o period-%S.folded -p "$target" &
	eventually has_period first-runner && send_line && read_line &&
		eventually has_period second-runner-renamed
}
check 'a lock that is moved and handed on has its new owner, under its new name' follows_moved_lock

as_ordinary_user() {
	prepare_unprivileged_user && launcher=("${unprivileged[@]}") &&
		without_privilege reads_locks -XX:+UseZGC -Xmx64m
}
check 'an ordinary user reads the same, with ZGC' as_ordinary_user

in_pid_namespace() {
	unshare --pid --fork true || skip 'PID namespaces are forbidden'
	launcher=(unshare --pid --fork --kill-child)
	start_blocked && target=$(pgrep -P "$target") && descendants+=("$target") &&
		eventually has_locks
}
check 'threads and owners are found in a PID namespace' needs_root in_pid_namespace

# The copy of the JVM lacks one entry of its tables.
unknown_version() {
	local offset library=altered/lib/server/libjvm.so
	cp -rs "$jdk" altered && cp --remove-destination "$jdk/bin/java" altered/bin &&
		cp --remove-destination "$jdk/lib/server/libjvm.so" "$library" || return
	grep -abo _orig_pc_offset "$library" >offsets || return
	while IFS=: read -r offset _; do
		patch_file "$library" "$offset" X || return
	done <offsets
	jdk=$scratch/altered && start_java Blocked - &&
		says 'Java methods have no names' --dump --folded -p "$target" &&
		contains stdout ';JVM_Sleep' && lacks stdout 'Blocked\.'
}
check 'an unknown JVM gets a note and native frames' unknown_version
finish
