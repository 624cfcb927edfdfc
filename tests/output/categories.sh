# SPDX-License-Identifier: GPL-3.0-or-later
# A wait has one class, so its colour in the flame graph agrees with what the report says of it.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

# is_coloured FILE WAIT CATEGORY
is_coloured() {
	wprof -q -i "$1" -f svg | grep -F "<title>[wait:$2]" | grep -E "</title><rect [^>]*class=\"$3\""
}

is_idle() {
	wprof -q -i "$1" -f text | grep -A 1 '^IDLE' | grep sem_wait
}

cc -pthread -x c -o semaphore - <<-'END' || bail_out
	#include <semaphore.h>
	#include <unistd.h>
	int main(void) { sem_t jobs; sem_init(&jobs, 0, 0); write(1, "\n", 1); return sem_wait(&jobs); }
END
start ./semaphore || bail_out
wprof -q -d 0.5 -p "$target" -o semaphore.wprof || bail_out
check 'the report calls a lasting sem_wait idle' is_idle semaphore.wprof
check 'an idle sem_wait is coloured as sleep' is_coloured semaphore.wprof futex sleep

cat >go.folded <<-'END'
	goroutine;main.either;runtime.selectgo;runtime.gopark;[wait:select] 1000000
	goroutine;main.one;runtime.chanrecv1;runtime.gopark;[wait:chan receive] 1000000
END
echo 'server;main;select;[wait:select] 1000000' >c.folded
check "Go's chan receive is sleep" is_coloured go.folded 'chan receive' sleep
check "Go's select is sleep in a folded file" is_coloured go.folded select sleep
check "Go's select is sleep in a version 1 recording" \
	is_coloured "$tests_dir/golden/goroutines.wprof" select sleep
check 'the system call select is I/O' is_coloured c.folded select io
finish
