# SPDX-License-Identifier: GPL-3.0-or-later
# Folded files: read as people have them, filtered, compared and written back.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

cp "$tests_dir/golden/app.folded" . || exit 99
printf 'a;b 10\na;b c 2\n' | sort >plain.folded

# gives WANTED ARGUMENT...
gives() {
	local wanted=$1
	shift
	wprof --folded "$@" >got && diff "$wanted" got
}

# keeps VALUES ARGUMENT...: the values of the lines of app.folded that are left.
keeps() {
	local wanted=$1
	shift
	wprof -i app.folded --folded "$@" >got && cat got &&
		[ "$(awk '{ print $NF }' got | xargs)" = "$wanted" ]
}

# reads TEXT: a printf format that should read as plain.folded does.
reads() {
	# shellcheck disable=SC2059
	printf "$1" >variant && gives plain.folded -i variant
}

# rejects TEXT REGEX
rejects() {
	# shellcheck disable=SC2059
	printf "$1" >bad && refuses "$2" -i bad
}

check 'a file reads back as itself' gives app.folded -i app.folded
check 'also by way of a recording' eval \
	'wprof -i app.folded -o app.wprof && gives app.folded -i app.wprof --lines --blame --kernel'
check 'CRLF and a byte order mark' reads '\xef\xbb\xbfa;b 10\r\na;b c 2\r\n'
check 'lone CRs' reads 'a;b 10\ra;b c 2\r'
check 'comments and blank lines' reads '# made on day 3\n\n  \na;b 10\n  #a;x 4\na;b c 2\n\n'
check 'tabs, trailing blanks and no last newline' reads 'a;b\t10 \t\na;b c   2'
check 'decimal counts, any order, repeats and zeroes' reads 'a;b c 2.0\na;b 2.5\na;z 0\na;b; 0.75e1\n'
gzip <plain.folded >packed
check 'gzip on standard input' gives plain.folded -i - <packed
check 'samples become time' eval 'wprof -i plain.folded --unit samples -r 100 -o s.wprof &&
	wprof -i s.wprof --folded | grep -x "a;b 100000"'
check 'and read back as samples' gives plain.folded -i plain.folded --unit samples -r 7000
printf '<module> (a.py:1);f (a.py:7) 3\n_start;main 2\n' >rootless.folded
check 'a function at the root is no thread' gives rootless.folded -i rootless.folded --group none

check 'a line with no count' rejects 'a;b 1\r\n\r\na;c\r\n' 'bad:3: .*count'
check 'a negative count' rejects 'a;b -1\n' 'bad:1: .*negative'
check 'a decimal comma' rejects 'a;b 1\na;c 1,5\n' 'bad:2: .*count'
check 'an absurd count' rejects 'a;b 1e300\n' 'bad:1: .*limit'
check 'an empty file' rejects '' 'holds no stacks'
check 'UTF-16' rejects '\xff\xfea\0 \0001\0' 'UTF-16'
check 'a program' refuses 'neither' -i "$wprof_program"
check 'a directory' refuses 'directory' -i .
check 'a missing file' refuses 'No such file' -i missing
head -c -10 packed >cut.gz
check 'gzip that was cut short' refuses 'cut short' -i cut.gz
check 'a line without end' refuses 'limit' -i <(yes | tr -d '\n')

check '--on-cpu' keeps '1000 200' --on-cpu
check '--off-cpu' keeps '400 30 200 5000' --off-cpu
check '--no-idle' keeps '400 1000 30 200 200' --no-idle
check '--thread' keeps '200 5000' --thread 'g?' --thread 'tim*'
check '--focus' keeps '1000 30' --focus parse
check '--focus stops at the culprit' keeps '200' --focus sweep
check '--ignore takes brackets literally' keeps '1000 200' --ignore '[wait:*]'
check '--ignore wins over --focus' keeps '1000' --focus parse --ignore '[wait:cpu]'
check 'filters that keep nothing say so' eval 'wprof -i app.folded --folded --focus x 2>&1 | grep "keep none"'
check '--scope keeps the last own line and the wait' eval \
	'wprof -i app.folded --folded --scope "src/*" | grep -F "load (src/io.c:9);[wait:read]"'
check '--scope matches modules' eval \
	'wprof -i app.folded --folded --scope "libgc*" | grep -xF "gc;[truncated];[libgc.so+0x10] 200"'
check '--scope says when nothing matches' eval \
	'wprof -i app.folded --folded --scope none.c 2>&1 >all | grep -e --scope'
check 'and loses no time' within "$(total all)" 6830 6830
check '--from needs times' refuses 'no times' -i app.folded --from 1
check '--min-wait needs times' refuses 'no times' -i app.folded --min-wait 1

printf 'a;b 4\na;gone 2\n' >base.folded
printf 'a;b 4 10\na;b c 0 2\na;gone 2 0\n' >wanted
check '--diff gives two columns' gives wanted -i plain.folded --diff base.folded
printf 'a;b 8 10\na;b c 0 2\na;gone 4 0\n' >wanted
check 'scaled to one total' gives wanted -i plain.folded --diff base.folded --diff-scale total
check 'but not to a duration' refuses 'no duration' -i plain.folded --diff base.folded --diff-scale duration
check 'two columns are not misread in silence' eval 'exits 0 wprof -i wanted && grep "two numbers" stderr'
awk '{ print $0, $NF }' app.folded >wanted
check '--diff shows all that both files have' eval \
	'gives wanted -i app.folded --diff app.folded 2>stderr && ! grep . stderr'
printf 'a;f (a.c:1);read_[k];[wait:read];[on:pipe];[behind:b];g 3\n' >rich.folded
printf 'a;f;write_[k];[wait:read] 5\n' >poor.folded
printf 'a;f;read_[k];[wait:read] 0 3\na;f;write_[k];[wait:read] 5 0\n' >wanted
check 'and names the options for what only one has' eval \
	'gives wanted -i rich.folded --diff poor.folded 2>stderr &&
	grep "rich.folded: .* --lines --waits --blame$" stderr'
check 'also if that is the base' eval \
	'exits 0 wprof -i poor.folded --diff rich.folded --blame && grep "rich.folded: .* --lines$" stderr'
check 'or the other is a recording' eval \
	'exits 0 wprof -i app.wprof --diff poor.folded && grep "poor.folded: .* --kernel$" stderr'
check 'or a run' eval 'exits 0 wprof --diff poor.folded -- true && grep "poor.folded: .* --kernel$" stderr'
check 'a format that cannot compare' refuses 'diff' -i plain.folded --diff base.folded -o x.pb.gz
finish
