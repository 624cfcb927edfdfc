# SPDX-License-Identifier: GPL-3.0-or-later
# A launched command: its exit status, what it inherits, and --user.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

prepare_unprivileged_user || bail_out
# A directory in PATH that cannot be searched turns 127 into 126.
PATH=/usr/bin:/bin

# fails STATUS REGEX ARGUMENT...
fails() {
	exits "$1" wprof "${@:3}" && contains stderr "$2"
}

echo 'exit 5' >no-shebang
echo '#!/no/such/shell' >no-shell
chmod +x no-shebang no-shell
touch not-executable

check "a command's success gives status 0" exits 0 wprof true
check "a command's exit status is passed on" exits 3 wprof -- sh -c 'exit 3'
check 'a command that a signal kills gives 128 plus its number' exits 138 wprof -- sh -c 'kill -USR1 $$'
check "a command's status is passed on even if wprof inherited an ignored SIGCHLD" \
	exits 3 timeout 60 env --ignore-signal=CHLD ./wprof -- sh -c 'exit 3'
check "a command's status is passed on after -d has run out" exits 4 wprof -d 0.1 -- sh -c 'sleep 0.5; exit 4'
check "wprof's failure after a command's success gives 125" exits 125 wprof -f text -o /dev/full -- sleep 0.1
check "a command's failure overrides wprof's" exits 3 wprof -f text -o /dev/full -- sh -c 'sleep 0.1; exit 3'
check 'a script without #! runs' exits 5 wprof ./no-shebang
check 'a missing command gives 127, and leaves an older output' \
	eval 'echo older >a.txt && fails 127 "command not found" -o a.txt no-such-command &&
		grep -x older a.txt'
check 'a command that is here but not in PATH gives 127 and a hint' fails 127 'try \./no-shebang' no-shebang
check 'a missing interpreter gives 127' fails 127 'interpreter' ./no-shell
check 'a file that is not executable gives 126' fails 126 'Permission denied' ./not-executable
check 'a directory as the command gives 126' fails 126 'Permission denied' "$scratch"

# inherits SETUP COMMAND...: after that line of shell, the command reports the same with wprof as without.
inherits() {
	timeout 60 bash -c "$1"' "$@"' - "${@:2}" >plain &&
		timeout 60 bash -c "$1"' "$@"' - ./wprof -o out.txt -o out.wprof --stats out.json \
			"${@:2}" >watched &&
		same_text plain watched
}

signals=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
check 'a command inherits default signal actions' inherits 'env --default-signal' "${signals[@]}"
check 'a command inherits blocked and ignored signals' \
	inherits 'env --block-signal=USR1,TERM,RTMIN --ignore-signal=CHLD,PIPE,INT,HUP,TSTP' "${signals[@]}"
check 'a command inherits resource limits' inherits 'ulimit -Sn 100;' cat /proc/self/limits
check 'a command inherits the umask' inherits 'umask 027;' grep Umask /proc/self/status
check "a command inherits descriptors, but none of wprof's" inherits 'exec 7</dev/null;' ls /proc/self/fd
check "closed standard streams stay closed, and wprof's messages do not land in an output" \
	eval 'inherits "exec <&- 2>&-;" ls /proc/self/fd && lacks out.txt "^wprof: "'
check 'a command inherits the environment' inherits 'env -u _ DEBUGINFOD_URLS=file:///none LINES=3' env
check 'a command inherits nice, priority and policy' \
	inherits 'nice -n 3' cut -d ' ' -f 18,19,40,41 /proc/self/stat
check 'a command inherits the time slice, timer slack and CPU affinity' inherits '' \
	sh -c 'cd /proc/self; cat timerslack_ns sched status | grep -E "^(se.slice|[0-9]+$|Cpus_allowed:)"'
check 'a command inherits the session' inherits '' cut -d ' ' -f 6,7 /proc/self/stat
check 'a command inherits standard input' inherits 'echo text |' cat
check "a command's orphan is sampled" \
	prints '^sleep;.*wait:clock_nanosleep' --folded -- sh -c '(sleep 0.5 &) | cat'

finds_daemon() {
	build forking_thread && prints ';serve_as_daemon;' --folded -- ./forking_thread
}
check 'so is that of a thread which exits while the others sleep' finds_daemon

identity='id; echo "$HOME $USER $LOGNAME"; grep -E "^(Uid|Gid|CapPrm|CapEff)" /proc/self/status'
as_nobody() {
	wprof --user "$1" -o out.txt -- sh -c "$identity" >watched &&
		setpriv --reuid nobody --regid "$(id -g nobody)" --init-groups --reset-env sh -c "$identity" |
		diff - watched
}

check '--user refuses an unknown user' refuses "no user 'no-such-user'" --user no-such-user true
check '--user accepts the current user' exits 0 wprof --user "$(id -un)" true
check '--user refuses another user without root' without_privilege refuses 'only root' --user root true
check "--user NAME gives that user's ids, groups and home" needs_root as_nobody nobody
check "--user NUMBER gives that user's ids, groups and home" needs_root as_nobody "$(id -u nobody)"
finish
