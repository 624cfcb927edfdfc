# SPDX-License-Identifier: GPL-3.0-or-later
# What every shell test shares.  A test sources this file, which moves it to a
# scratch directory, calls `check` for each of its points, and ends with `finish`.
# shellcheck shell=bash

set -u
export LC_ALL=C.UTF-8
unset CI DEBUGINFOD_URLS

wprof_program=${WPROF_BUILD:?run the tests through make check}/wprof
tests_dir=${WPROF_SOURCE:?run the tests through make check}/tests
scratch=$(mktemp -d) || exit 99
cd "$scratch" || exit 99
checks=0
started=()
# shellcheck disable=SC2034
first_processor=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)

clean_up() {
	stop_targets
	cd / && rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 99' INT TERM

# check DESCRIPTION COMMAND...: one test point.  The command's output is shown if it fails.
check() {
	local description=$1
	shift
	checks=$((checks + 1))
	if "$@" >"$scratch/.check" 2>&1; then
		echo "ok $checks - $description"
	else
		echo "not ok $checks - $description"
		head -n 60 "$scratch/.check" | cut -c 1-400 | sed 's/^/# /'
	fi
}

# skip DESCRIPTION REASON
skip() {
	checks=$((checks + 1))
	echo "ok $checks - $1 # SKIP $2"
}

skip_all() {
	echo "1..0 # SKIP $1"
	exit 0
}

finish() {
	echo "1..$checks"
}

have() {
	command -v "$1" >/dev/null
}

wprof() {
	timeout -k 5 120 "$wprof_program" "$@"
}

# Sets the array $ordinary to what runs a command without privilege, and as root opens the scratch
# directory to that user.  The build directory may be closed to it, so ./wprof is a copy.
prepare_ordinary_user() {
	cp "$wprof_program" wprof
	ordinary=()
	[ "$(id -u)" = 0 ] || return 0
	ordinary=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
	chmod 1777 "$scratch" && "${ordinary[@]}" true
}

# build NAME [OUTPUT [FLAG...]]: compiles tests/targets/NAME.c, to ./NAME unless told otherwise.
build() {
	local name=$1 output=${2:-$1}
	shift $(($# < 2 ? 1 : 2))
	"${TARGET_CC:-cc}" -O2 -g -pthread -D_GNU_SOURCE -o "$output" "$tests_dir/targets/$name.c" "$@"
}

# start COMMAND...: runs a target and waits for its first line of output, which says that it is ready.
# Sets $target to its pid and $ready to that line.  Descriptor $to_target is its standard input, and
# $from_target the rest of its output.
start() {
	rm -f .in .out
	mkfifo .in .out
	"$@" <.in >.out &
	target=$!
	started+=("$target")
	# shellcheck disable=SC2034
	exec {to_target}>.in {from_target}<.out
	hear
}

# Waits for the target's next line, and puts it in $ready.
hear() {
	# shellcheck disable=SC2034
	read -r -t 60 -u "$from_target" ready
}

stop_targets() {
	local pid
	for pid in "${started[@]}"; do
		kill -KILL "$pid" && wait "$pid"
	done 2>/dev/null
	started=()
}

# total FILE [REGEX]: the sum over the folded stacks that match.
total() {
	PATTERN=${2:-} awk '{ value = $NF; sub(/ [^ ]*$/, "") } $0 ~ ENVIRON["PATTERN"] { sum += value }
		END { printf "%.0f\n", sum }' "$1"
}

# within VALUE LOW HIGH
within() {
	echo "$1, wanted $2 to $3"
	awk -v value="$1" -v low="$2" -v high="$3" \
		'BEGIN { exit !(value != "" && value >= low && value <= high) }'
}

# share FILE PART WHOLE LOW [HIGH]: of the time in stacks that match WHOLE, so many percent also match PART.
share() {
	local percent
	percent=$(PART=$2 WHOLE=$3 awk '{ value = $NF; sub(/ [^ ]*$/, "") }
		$0 ~ ENVIRON["WHOLE"] { whole += value; if ($0 ~ ENVIRON["PART"]) part += value }
		END { if (whole) print 100 * part / whole }' "$1")
	within "$percent" "$4" "${5:-100}" && return
	awk '{ print $NF, $0 }' "$1" | sort -rn | head -n 25 | cut -d ' ' -f 2-
	return 1
}

# stat_of FILE KEY: a number from the file that --stats wrote.
stat_of() {
	sed -n "s/^ *\"$2\": \([0-9.]*\),\{0,1\}\$/\1/p" "$1"
}

# exits STATUS COMMAND...: keeps the command's output in ./stdout and ./stderr.
exits() {
	local wanted=$1 status=0
	shift
	"$@" >stdout 2>stderr || status=$?
	echo "exit status $status, wanted $wanted"
	cat stderr
	[ "$status" = "$wanted" ]
}

# refuses REGEX ARGUMENT...: wprof fails with status 125 and a message that matches.
refuses() {
	local pattern=$1
	shift
	exits 125 wprof "$@" && grep -Eq -- "$pattern" stderr
}
