# SPDX-License-Identifier: GPL-3.0-or-later
# wprof in the background, on the service of targets/request_loop.c.
# shellcheck disable=SC2034
. "$WPROF_SOURCE/tests/lib/findings.sh" || exit 99

# --name must match no process but the test's own.
service=svc$$x$((RANDOM % 1000))
build request_loop "$service" || bail_out

# begin ARGUMENT...: starts wprof, and returns once it samples.  Sets $profiler.  Its messages go to ./stderr.
begin() {
	rm -f stderr
	"${wrapper[@]}" "$wprof_program" -v "$@" 2>stderr &
	profiler=$!
	eventually grep 'sampling has begun' stderr
}

# end [STATUS]: ends that wprof by a signal.
end() {
	local status=0
	kill -TERM "$profiler" && eventually has_exited "$profiler" && cat stderr || return
	wait "$profiler" || status=$?
	within $status "${1:-0}"
}

# request WORD...: the service serves it.
request() {
	echo "$*" >&"$to_target" && read_line
}

stop_service() {
	kill -KILL "$target" && { wait "$target" 2>/dev/null || true; }
}

count_files() {
	{ compgen -G "$1" || true; } | wc -l
}

has_files() {
	at_least "$(count_files "$1")" "$2"
}

# after_periods GLOB COUNT: waits for that many more files.
after_periods() {
	eventually has_files "$1" $(($(count_files "$1") + $2))
}

# wprof has the service's files open once it has found it.
is_watched() {
	find "/proc/$profiler/fd" -lname "/proc/$target/*" 2>/dev/null | grep .
}
