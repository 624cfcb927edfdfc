# SPDX-License-Identifier: GPL-3.0-or-later
# Where output goes, and what happens when it cannot: older files, links, devices, pipes and full disks.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

seq 20000 | sed 's/.*/app;function_& &/' | LC_ALL=C sort >many.folded

copy_to() {
	wprof -i many.folded --folded -o "$1"
}

no_drafts() {
	! compgen -G '.wprof-*'
}

# A limit on the size of files fails a write as a full disk does, and needs no privilege.
with_little_room() (
	ulimit -f 1
	"$@"
)

older_file_survives() {
	echo older >old.folded
	refuses "$@" && [ "$(cat old.folded)" = older ] && no_drafts
}

keeps_mode() {
	touch private.folded && chmod 640 private.folded && copy_to private.folded &&
		cmp many.folded private.folded && [ "$(stat -c %a private.folded)" = 640 ]
}

# through LINK TARGET
through() {
	copy_to "$1" && cmp many.folded "$2" && [ "$1" -ef "$2" ]
}

through_fifo() {
	mkfifo fifo
	timeout 60 cat fifo >drained &
	copy_to fifo && wait $! && cmp many.folded drained && [ -p fifo ]
}

closed_pipe() {
	wprof -i many.folded --folded 2>stderr | true
	[ "${PIPESTATUS[0]}" = 125 ] && grep 'standard output: Broken pipe' stderr
}

others_are_still_written() {
	refuses 'No space' -i many.folded --folded -o /dev/full -o rest && cmp many.folded rest
}

# The target must be as it was, whatever became of the output.
fails_live() {
	refuses "$@" -p "$target" && grep -q '^State:.S' "/proc/$target/status" &&
		grep -q '^TracerPid:.0$' "/proc/$target/status"
}

check 'endings choose formats' eval \
	'wprof -i many.folded -o a.folded -o a.svg && cmp many.folded a.folded && grep -q "<svg" a.svg'
check 'a named format wins' eval 'copy_to b.svg && cmp many.folded b.svg'
check 'an unknown ending' refuses 'known ending.*\.folded' -i many.folded -o a.unknown
check 'a missing directory' refuses 'cannot write no/a.svg: No such file' -i many.folded -o no/a.svg
check 'a directory' refuses 'Is a directory' -i many.folded --folded -o .
check 'a command is not run for a bad path' eval \
	'refuses "cannot write" -o no/a.svg -- touch ran && [ ! -e ran ]'
check 'a bad input leaves an older file' older_file_survives 'No such file' -i missing -o old.folded
check 'so does a failed attach' older_file_survives '2147483646' -p 2147483646 -f recording -o old.folded
check 'so does a full disk' with_little_room older_file_survives 'too large' -i many.folded -o old.folded
check 'a failed run makes no file' eval 'refuses "No such" -i missing -o new.folded && [ ! -e new.folded ]'
check 'a replaced file keeps its mode' keeps_mode
check 'a file can be its own input' eval \
	'cp many.folded own.folded && wprof -i own.folded -o own.folded && cmp many.folded own.folded'

mkdir far && echo older >far/file && ln -s far/file link && ln -s far/new dangling && ln -s old.folded to-old
check 'a symbolic link is written through' eval 'through link far/file && [ -L link ]'
check 'also one that dangles' eval 'through dangling far/new && [ -L dangling ]'
check 'the file behind a link survives a full disk' \
	with_little_room older_file_survives 'too large' -i many.folded --folded -o to-old
cat many.folded many.folded >first && ln first second
check 'a hard link stays one' through first second
check 'a FIFO is written through' through_fifo
check 'so is /dev/stdout' eval 'copy_to /dev/stdout | cmp many.folded'
if [ -c /dev/full ]; then
	check 'a full device is an error, and other files are written' others_are_still_written
else
	skip 'a full device' 'there is no /dev/full'
fi
check 'a closed pipe is an error' closed_pipe

start sh -c 'echo ready; read -r _'
check 'a full disk ends a recording run' with_little_room fails_live 'too large' -o full.wprof
check 'and what was recorded opens' eval 'wprof -i full.wprof --folded | grep -F "[wait:read]"'
check 'a closed pipe ends one too' fails_live 'Broken pipe' -f recording -o >(head -c 1 >/dev/null)
finish
