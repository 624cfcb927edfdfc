# SPDX-License-Identifier: GPL-3.0-or-later
# Folded files: read as other tools write them, filtered, compared and written back.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

cp "$tests_dir/golden/app.folded" . && wprof -i app.folded -o app.wprof || bail_out
printf 'a;b 10\na;b c 2\n' >plain.folded
printf '<module> (a.py:1);f (a.py:7) 3\n_start;main 2\n' >rootless.folded

# gives WANTED_FILE ARGUMENT...
gives() {
	exits 0 wprof --folded "${@:2}" && diff "$1" stdout
}

# reads TEXT: the text, which has backslash escapes, means the same as plain.folded.
reads() {
	printf '%b' "$1" >variant && gives plain.folded -i variant
}

# rejects TEXT REGEX
rejects() {
	printf '%b' "$1" >bad && refuses "$2" -i bad
}

check 'a folded file reads back as itself' gives app.folded -i app.folded
check 'a folded file survives conversion to a recording' \
	gives app.folded -i app.wprof --lines --blame --kernel
check 'CRLF and a byte order mark are read' reads '\xef\xbb\xbfa;b 10\r\na;b c 2\r\n'
check 'lone CRs end lines' reads 'a;b 10\ra;b c 2\r'
check 'comments and blank lines are skipped' reads '# made on day 3\n\n  \na;b 10\n  #a;x 4\na;b c 2\n\n'
check 'tabs, trailing blanks and a missing last newline are read' reads 'a;b\t10 \t\na;b c   2'
check 'decimal counts, repeats and zeroes add up, in any order' \
	reads 'a;b c 2.0\na;b 2.5\na;z 0\na;b; 0.75e1\n'
check 'gzip is read from standard input' eval 'gzip <plain.folded | gives plain.folded -i -'
check 'samples are converted to time' \
	eval 'wprof -i plain.folded --unit samples -r 100 -o s.wprof &&
		prints "^a;b 100000$" -i s.wprof --folded'
check 'samples read back as samples' gives plain.folded -i plain.folded --unit samples -r 7000
check 'a function at the root is not taken for a thread' gives rootless.folded -i rootless.folded --group none

check 'a line with no count is refused' rejects 'a;b 1\r\n\r\na;c\r\n' 'bad:3: .*count'
check 'a negative count is refused' rejects 'a;b -1\n' 'bad:1: .*negative'
check 'a decimal comma is refused' rejects 'a;b 1\na;c 1,5\n' 'bad:2: .*count'
check 'an absurd count is refused' rejects 'a;b 1e300\n' 'bad:1: .*limit'
check 'an empty file is refused' rejects '' 'holds no stacks'
check 'UTF-16 is refused' rejects '\xff\xfea\x00 \x001\x00' 'UTF-16'
check 'a program is refused as input' refuses 'is a program' -i "$wprof_program"
check 'a directory is refused as input' refuses 'Is a directory' -i .
check 'a missing file is refused' refuses 'No such file' -i missing
check 'truncated gzip is refused' \
	eval 'gzip <plain.folded | head -c -10 >cut.gz && refuses "cut short" -i cut.gz'
check 'an endless line is refused' eval 'refuses limit -i <(yes | tr -d "\n")'

# keeps 'VALUE...' OPTION...: the lines of app.folded that are left have these values.
keeps() {
	wprof -i app.folded --folded "${@:2}" | tee kept && [ "$(awk '{ print $NF }' kept | xargs)" = "$1" ]
}
check '--on-cpu keeps running time' keeps '1000 200' --on-cpu
check '--off-cpu keeps waiting time' keeps '400 30 200 5000' --off-cpu
check '--no-idle keeps the threads that ran' keeps '400 1000 30 200 200' --no-idle
check '--thread keeps the threads that match any glob' keeps '200 5000' --thread 'g?' --thread 'tim*'
check '--focus keeps the stacks with a matching frame' keeps '1000 30' --focus parse
check "--focus does not match a blocker's frames" keeps '200' --focus sweep
check '--ignore takes brackets literally' keeps '1000 200' --ignore '[wait:*]'
check '--ignore overrides --focus' keeps '1000' --focus parse --ignore '[wait:cpu]'
check 'filters that keep nothing say so' says 'keep none' -i app.folded --folded --focus x
check '--scope keeps the last matching line and the wait' \
	prints 'load \(src/io.c:9\);\[wait:read\]' -i app.folded --folded --scope 'src/*'
check '--scope matches modules' \
	prints '^gc;\[truncated\];\[libgc.so\+0x10\] 200$' -i app.folded --folded --scope 'libgc*'

scope_matches_nothing() {
	says --scope -i app.folded --folded --scope none.c && within "$(total stdout)" 6830
}
check '--scope says when nothing matches, and loses no time' scope_matches_nothing
check '--from is refused for a file without times' refuses 'no times' -i app.folded --from 1
check '--min-wait is refused for a file without times' refuses 'no times' -i app.folded --min-wait 1

printf 'a;b 4\na;gone 2\n' >base.folded
printf 'a;b 4 10\na;b c 0 2\na;gone 2 0\n' >two-columns
printf 'a;b 8 10\na;b c 0 2\na;gone 4 0\n' >scaled
awk '{ print $0, $NF }' app.folded >app-twice
diff=(-i plain.folded --diff base.folded)
check '--diff gives two columns' gives two-columns "${diff[@]}"
check '--diff-scale total gives both columns the same total' gives scaled "${diff[@]}" --diff-scale total
check '--diff-scale duration is refused for folded files' \
	refuses 'no duration' "${diff[@]}" --diff-scale duration
check '--diff is refused for pprof' refuses 'can show a --diff' "${diff[@]}" -o x.pb.gz
check 'an input with two columns gets a warning' says 'two numbers' -i two-columns
check '--diff keeps the details that both files have' \
	eval 'gives app-twice -i app.folded --diff app.folded && [ ! -s stderr ]'

printf 'a;f (a.c:1);read_[k];[wait:read];[on:pipe];[behind:b];g 3\n' >rich.folded
printf 'a;f;write_[k];[wait:read] 5\n' >poor.folded
printf 'a;f;read_[k];[wait:read] 0 3\na;f;write_[k];[wait:read] 5 0\n' >common
drops_details() {
	gives common -i rich.folded --diff poor.folded &&
		contains stderr 'rich.folded: .* --lines --waits --blame$'
}
check '--diff drops the details that only the input has, and names their options' drops_details
check '--diff names the options for details that only the base has' \
	says 'rich.folded: .* --lines$' -i poor.folded --diff rich.folded --blame
check '--diff names the options that a recording needs to match the base' \
	says 'poor.folded: .* --kernel$' -i app.wprof --diff poor.folded
check '--diff names the options that a run needs to match the base' \
	says 'poor.folded: .* --kernel$' --diff poor.folded -- true
finish
