# SPDX-License-Identifier: GPL-3.0-or-later
# Where output goes, and what happens when it cannot: older files, links, devices, pipes and full disks.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

seq 20000 | sed 's/.*/app;function_& &/' | LC_ALL=C sort >many.folded || bail_out

# copies_to PATH [FILE]: writing to the path puts the profile in the file, which is the path by default.
copies_to() {
	wprof -i many.folded --folded -o "$1" && cmp many.folded "${2:-$1}"
}

# A limit on the size of files fails a write as a full disk does, and needs no privilege.
on_full_disk() {
	wrapper=(prlimit --fsize=1024)
	"$@"
}

# keeps_older_file REGEX ARGUMENT...: wprof fails, and leaves ./out as it was, without temporary files.
keeps_older_file() {
	mkdir out && echo older >out/old.folded && ln -s old.folded out/link && cp -a out before &&
		refuses "$@" && diff -r before out
}

check 'the ending of a file name chooses its format' \
	eval 'wprof -i many.folded -o a.folded -o a.svg && cmp many.folded a.folded && contains a.svg "<svg"'
check 'a named format overrides the ending' copies_to b.svg
check 'an unknown ending is refused' refuses 'known ending.*\.folded' -i many.folded -o a.unknown
check 'a missing directory is refused' \
	refuses 'cannot write no/a.svg: No such file' -i many.folded -o no/a.svg
check 'a directory is refused as the output' refuses 'Is a directory' -i many.folded --folded -o .
check 'a command is not run if the output cannot be written' \
	eval 'refuses "cannot write" -o no/a.svg -- touch ran && [ ! -e ran ]'
check 'a bad input leaves an older file' keeps_older_file 'No such file' -i missing -o out/old.folded
check 'a failed attach leaves an older file' \
	keeps_older_file 'no such process' -p 2147483646 -f recording -o out/old.folded
check 'a full disk leaves an older file' \
	on_full_disk keeps_older_file 'too large' -i many.folded -o out/old.folded
check 'a full disk leaves the file behind a symbolic link' \
	on_full_disk keeps_older_file 'too large' -i many.folded --folded -o out/link
check 'a failed run makes no file' keeps_older_file 'No such file' -i missing -o out/new.folded

keeps_mode() {
	install -m 640 /dev/null private && copies_to private && [ "$(stat -c %a private)" = 640 ]
}
check 'a replaced file keeps its mode' keeps_mode
check 'a file can be its own input' \
	eval 'cp many.folded own.folded && wprof -i own.folded -o own.folded && cmp many.folded own.folded'

through_symlink() {
	ln -s far/file link && copies_to link far/file && [ -L link ]
}
check 'a symbolic link is written through' eval 'mkdir far && echo older >far/file && through_symlink'
check 'a dangling symbolic link is written through' eval 'mkdir far && through_symlink'
check 'a hard link is written through' \
	eval 'cat many.folded many.folded >a && ln a b && copies_to a b && [ a -ef b ]'

through_fifo() {
	mkfifo fifo || return
	timeout 60 cat fifo >drained &
	wprof -i many.folded --folded -o fifo && wait $! && cmp many.folded drained && [ -p fifo ]
}
check 'a FIFO is written through' through_fifo
check '/dev/stdout is written through' eval 'wprof -i many.folded --folded -o /dev/stdout | cmp many.folded'

others_are_still_written() {
	[ -c /dev/full ] || skip 'there is no /dev/full'
	refuses 'No space' -i many.folded --folded -o /dev/full -o rest && cmp many.folded rest
}
check 'a full device is an error, and other files are still written' others_are_still_written

head_is_no_error() {
	wprof -i many.folded --folded 2>stderr | head -n 1 >first && diff /dev/null stderr &&
		contains first '^app;'
}
check 'a reader of text may leave early' head_is_no_error

closed_pipe() {
	wprof -i many.folded -f pprof 2>stderr | true
	within $? 125 && contains stderr 'standard output: Broken pipe'
}
check 'a closed pipe is an error for a binary format' closed_pipe

# ends_run REGEX OPTION...: the output fails while wprof samples, and the target is unharmed.
ends_run() {
	start sh -c 'echo ready; read -r _' && refuses "$@" -p "$target" && all_threads 'S 0'
}
keeps_what_fitted() {
	ends_run 'too large' -o full.wprof && wrapper=() && prints '\[wait:read\]' -i full.wprof --folded
}
check 'a full disk ends a recording, and what was recorded opens' on_full_disk keeps_what_fitted
check 'a closed pipe ends a recording' eval 'ends_run "Broken pipe" -f recording -o >(head -c 1 >/dev/null)'
finish
