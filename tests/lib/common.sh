# SPDX-License-Identifier: GPL-3.0-or-later
# What every shell test uses: starting targets, running wprof, and assertions on its output.
# shellcheck disable=SC2034
. "${WPROF_SOURCE:?run the tests through make check}/tests/lib/check.sh" || exit 99

export LC_ALL=C.UTF-8
unset CI DEBUGINFOD_URLS
wprof_program=${WPROF_BUILD:?run the tests through make check}/wprof
tests_dir=$WPROF_SOURCE/tests
first_cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
wrapper=() # a check may set this to a command that wprof is run under

wprof() {
	timeout -k 5 120 "${wrapper[@]}" "$wprof_program" "$@"
}

## What a check needs

have() {
	command -v "$1" >/dev/null
}

# needs TOOL [COMMAND...]: skips the check if the tool is missing, and otherwise runs the command.
needs() {
	have "$1" || skip "$1 is not installed"
	"${@:2}"
}

# needs_root [COMMAND...]
needs_root() {
	[ "$(id -u)" = 0 ] || skip 'it needs root'
	"$@"
}

# needs_perf [COMMAND...]: skips the check only if the system forbids perf events, not if wprof fails.
needs_perf() {
	local forbidden='perf_event_paranoid|seccomp|no perf events'
	[[ ! $(wprof --capture perf --folded -- true 2>&1) =~ $forbidden ]] ||
		skip 'perf events are forbidden'
	"$@"
}

# Sets the array $unprivileged to a command that runs another without privilege, and lets that user write
# in the scratch directory.  The user may be unable to enter the build directory, so wprof is copied here.
prepare_unprivileged_user() {
	cp "$wprof_program" wprof && wprof_program=$scratch/wprof && unprivileged=(env) || return
	[ "$(id -u)" = 0 ] || return 0
	unprivileged=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
	chmod 1777 "$scratch" && "${unprivileged[@]}" true
}

# without_privilege COMMAND...: wprof runs as the unprivileged user.
without_privilege() {
	local wrapper=("${unprivileged[@]}")
	"$@"
}

## Targets

# build NAME [OUTPUT [FLAG...]]: compiles tests/targets/NAME.c, to ./NAME by default.
build() {
	"${TARGET_CC:-cc}" -O2 -g -pthread -D_GNU_SOURCE -o "${2:-$1}" "$tests_dir/targets/$1.c" "${@:3}"
}

# patch_file FILE OFFSET BYTES: the bytes may have backslash escapes.
patch_file() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# start COMMAND...: runs a target, sets $target to its pid, and reads the line that says it is ready.
start() {
	rm -f .in .out
	mkfifo .in .out
	"$@" <.in >.out &
	target=$!
	exec {to_target}>.in {from_target}<.out
	read_line
}

# Waits for the target's next line of output, and puts it in $reply.
read_line() {
	read -r -t 60 -u "$from_target" reply
}

# Sends the target an empty line, which tells it to take its next step.
send_line() {
	echo >&"$to_target"
}

# eventually COMMAND...: retries for 30 seconds.  For a state that no pipe can announce.
eventually() {
	local deadline=$((SECONDS + 30))
	while [ "$SECONDS" -lt "$deadline" ]; do
		"$@" >/dev/null 2>&1 && return
		sleep 0.03
	done
	"$@"
}

# has_state PID LETTER
has_state() {
	grep "^State:.$2" "/proc/$1/status"
}

has_exited() {
	[ ! -e "/proc/${1:?}" ] || { has_state "$1" Z && grep -qx 'Threads:.1' "/proc/$1/status"; }
}

# all_threads REGEX: the target is alive, and "STATE TRACER_PID" of each of its threads matches.
# A thread that exits meanwhile is left out.
all_threads() {
	{ cat /proc/"$target"/task/*/status 2>/dev/null || true; } |
		awk '$1 == "State:" { state = $2 } $1 == "TracerPid:" { print state, $2 }' >.threads &&
		contains .threads '^[^ZX]' && all_lines .threads "^($1)\$"
}

# The target is alive, and none of its threads is traced or stopped.
is_released() {
	all_threads '[^Tt] 0'
}

## Assertions.  Each fails on a missing or empty file.  A REGEX is an extended one.

# contains FILE REGEX...: each is matched by some line.
contains() {
	local pattern
	for pattern in "${@:2}"; do
		grep -Eaq -- "$pattern" "$1" && continue
		head -n 50 "$1"
		echo "no line of $1 matches: $pattern"
		return 1
	done
}

# lacks FILE REGEX [GREP_OPTION]: no line matches.  An error of grep's is a failure.
lacks() {
	local status=0
	grep -Ea "${@:3}" -- "$2" "$1" || status=$?
	[ $status = 1 ] && contains "$1" .
}

# all_lines FILE REGEX
all_lines() {
	lacks "$1" "$2" --invert-match
}

# same_text FILE FILE
same_text() {
	diff "$1" "$2" && contains "$1" .
}

# within VALUE LOW [HIGH]: HIGH is LOW by default.  Anything but a number fails.
within() {
	echo "$1, wanted $2 to ${3-$2}"
	awk 'BEGIN { for (i = 1; i <= 3; i++) if (ARGV[i] !~ /^[0-9.]+(e[-+]?[0-9]+)?$/) exit 1
		exit ARGV[1] + 0 < ARGV[2] + 0 || ARGV[1] + 0 > ARGV[3] + 0 }' "$1" "$2" "${3-$2}"
}

at_least() {
	within "$1" "$2" 1e18
}

# percent_of WHOLE VALUE LOW HIGH: VALUE is between these percentages of WHOLE, which is not zero.
percent_of() {
	at_least "$1" 1 && within "$2" "$(($1 * $3))e-2" "$(($1 * $4))e-2"
}

# total FILE [REGEX]: prints the sum of the folded stacks that match, or nothing if there are no stacks.
total() {
	PATTERN=${2:-} awk '{ value = $NF; sub(/ [^ ]*$/, "") } $0 ~ ENVIRON["PATTERN"] { sum += value }
		END { if (NR) printf "%.0f\n", sum }' "$1"
}

# share FILE PART WHOLE LOW [HIGH]: of the time in stacks that match WHOLE, LOW to HIGH percent match PART.
share() {
	local percent
	percent=$(PART=$2 WHOLE=$3 awk '{ value = $NF; sub(/ [^ ]*$/, "") }
		$0 ~ ENVIRON["WHOLE"] { whole += value; if ($0 ~ ENVIRON["PART"]) part += value }
		END { if (whole) print 100 * part / whole }' "$1")
	within "$percent" "$4" "${5:-100}" && return
	awk '{ print $NF, $0 }' "$1" | sort -rn | head -n 25 | cut -d ' ' -f 2-
	return 1
}

# stat_of FILE KEY: prints a number from the file that --stats wrote.
stat_of() {
	sed -n "s/^ *\"$2\": \([0-9.]*\),\{0,1\}\$/\1/p" "$1"
}

# exits STATUS COMMAND...: keeps the command's output in ./stdout and ./stderr.
exits() {
	local status=0
	"${@:2}" >stdout 2>stderr || status=$?
	cat stderr
	echo "exit status $status, wanted $1"
	[ "$status" = "$1" ]
}

# prints REGEX ARGUMENT...: wprof succeeds, and a line of its standard output matches.
prints() {
	exits 0 wprof "${@:2}" && contains stdout "$1"
}

# says REGEX ARGUMENT...: wprof succeeds, with a message that matches.
says() {
	exits 0 wprof "${@:2}" && contains stderr "$1"
}

# refuses REGEX ARGUMENT...: wprof fails with status 125 and a message that matches.
refuses() {
	exits 125 wprof "${@:2}" && contains stderr "$1"
}
