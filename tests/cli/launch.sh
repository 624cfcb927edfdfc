# SPDX-License-Identifier: GPL-3.0-or-later
# A launched command: its exit status, what it inherits, and --user.
# shellcheck shell=bash source=tests/lib/common.sh disable=SC2016
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

prepare_ordinary_user || exit 99
# A directory in PATH that cannot be searched turns 127 into 126.
PATH=/usr/bin:/bin

# fails STATUS REGEX ARGUMENT...
fails() {
	exits "$1" wprof "${@:3}" && grep -Eq -- "$2" stderr
}

echo 'exit 5' >no-shebang
echo '#!/no/such/interpreter' >no-interpreter
chmod +x no-shebang no-interpreter
touch not-executable
echo older >kept.txt

check 'success' exits 0 wprof true
check "the command's status" exits 3 wprof -- sh -c 'exit 3'
check 'the signal that killed it' exits 138 wprof -- sh -c 'kill -USR1 $$'
check 'its status also if wprof was told to ignore children' \
	exits 3 timeout 60 env --ignore-signal=CHLD ./wprof -- sh -c 'exit 3'
check 'its status after -d has run out' exits 4 wprof -d 0.1 -- sh -c 'sleep 0.5; exit 4'
check "wprof's failure after a command's success" exits 125 wprof -f text -o /dev/full -- sleep 0.1
check "a command's failure wins over wprof's" exits 3 wprof -f text -o /dev/full -- sh -c 'sleep 0.1; exit 3'
check 'a script without #! runs' exits 5 wprof ./no-shebang
check 'not found' fails 127 'command not found' -o kept.txt no-such-command
check 'which leaves an older output alone' grep -x older kept.txt
check 'not in PATH' fails 127 'try \./no-shebang' no-shebang
check 'no interpreter' fails 127 'interpreter' ./no-interpreter
check 'not executable' fails 126 'Permission denied' ./not-executable
check 'a directory' fails 126 'Permission denied' "$scratch"

# inherits SETUP COMMAND...: after that line of shell, the command reports the same with wprof as without.
inherits() {
	timeout 60 bash -c "$1"' "$@"' - "${@:2}" >plain &&
		timeout 60 bash -c "$1"' "$@"' - ./wprof -o out.txt -o out.wprof --stats out.json \
			"${@:2}" >watched &&
		[ -s plain ] && diff plain watched
}

signals=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
check 'default signals' inherits 'env --default-signal' "${signals[@]}"
check 'blocked and ignored signals' \
	inherits 'env --block-signal=USR1,TERM,RTMIN --ignore-signal=CHLD,PIPE,INT,HUP,TSTP' "${signals[@]}"
check 'limits' inherits 'ulimit -Sn 100;' cat /proc/self/limits
check 'the umask' inherits 'umask 027;' grep Umask /proc/self/status
check 'descriptors' inherits 'exec 7</dev/null;' ls /proc/self/fd
check 'closed streams' inherits 'exec <&- 2>&-;' ls /proc/self/fd
check 'whose numbers no output takes' test "$(grep -c '^wprof: ' out.txt)" = 0
check 'the environment' inherits 'env -u _ DEBUGINFOD_URLS=file:///none LINES=3' env
check 'nice, priority and policy' inherits 'nice -n 3' cut -d ' ' -f 18,19,40,41 /proc/self/stat
check 'the time slice, timer slack and processors' inherits '' \
	grep -hsE '^(se.slice|[0-9]+$|Cpus_allowed:)' /proc/self/{timerslack_ns,sched,status}
check 'the session' inherits '' cut -d ' ' -f 6,7 /proc/self/stat
check 'standard input' inherits 'echo text |' cat

orphans() {
	exits 0 wprof --folded -- sh -c '(sleep 0.5 &) | cat' && grep '^sleep;.*wait:clock_nanosleep' stdout
}
check 'an orphan is sampled' orphans

identity='id; echo "$HOME $USER $LOGNAME"; grep -E "^(Uid|Gid|CapPrm|CapEff)" /proc/self/status'
as_nobody() {
	wprof --user "$1" -o out.txt -- sh -c "$identity" >watched &&
		setpriv --reuid nobody --regid "$(id -g nobody)" --init-groups --reset-env sh -c "$identity" |
		diff - watched
}

needs_root() {
	exits 125 timeout 60 "${ordinary[@]}" ./wprof --user root true && grep 'only root' stderr
}

check 'an unknown user' fails 125 "no user 'no-such-user'" --user no-such-user true
check 'oneself as the user' exits 0 wprof --user "$(id -un)" true
check 'another user takes root' needs_root
if [ "$(id -u)" = 0 ]; then
	check "--user gives that user's ids, groups and home" as_nobody nobody
	check 'also by number' as_nobody "$(id -u nobody)"
else
	skip '--user' 'needs root'
fi
finish
