# SPDX-License-Identifier: GPL-3.0-or-later
# Every example in wprof(1) and the README runs.  Its targets become this test's own, its runs are made
# short, and commands such as sudo, ssh and docker are stand-ins.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

export no_proxy='*'
service=example$$
build steady "$service" && mkdir bin examples || bail_out

# stand_in COMMAND: its script comes from standard input.
stand_in() {
	{ echo '#!/bin/bash' && cat; } >"bin/$1" && chmod +x "bin/$1"
}
stand_in wprof <<'END'
[[ " $* " = *' -i '* || " $* " = *' -- '* ]] || set -- "$@" -d 0.3
exec "$PROGRAM" "$@"
END
stand_in sudo <<<'exec "$@"'
stand_in ssh <<<'exec "${@:2}"'
stand_in docker <<<'echo "$TARGET"'
stand_in pidof <<<'echo "$TARGET"'
stand_in systemctl <<<'tail -n 1 "/proc/$TARGET/cgroup" | cut -d : -f 3-'
stand_in job <<<'sleep 0.1'
flamegraph=$(command -v flamegraph.pl || echo /usr/share/perl5/Devel/NYTProf/flamegraph.pl)
stand_in flamegraph.pl <<<"exec perl $flamegraph \"\$@\""

# A file for each example: a block of the manual, or the README's adjacent lines without their remarks.
sed 's/\\-/-/g; s/\\(aq/'\''/g' "$WPROF_SOURCE/man/wprof.1" |
	awk '/^\.EE/ { file = "" } file { print >file } /^\.EX/ { file = "examples/wprof.1:" NR }' &&
	sed -E 's/([^ ])  +[^ ].*/\1/' "$WPROF_SOURCE/README" |
	awk '/^    (sudo \.\/)?wprof -/ { if (!file) file = "examples/README:" NR; print >file; next } { file = "" }' &&
	mapfile -t examples < <(cd examples && grep -lE '^ *(sudo )?(\./)?wprof -|sudo wprof' -- *) &&
	at_least ${#examples[@]} 15 >/dev/null || bail_out

# The examples read the last line of /proc/PID/cgroup, so the target gets a cgroup in that hierarchy.
own=$(tail -n 1 /proc/self/cgroup)
group=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)${own#0::}/$service
trap 'clean_up; rmdir "$group" 2>/dev/null' EXIT

join_cgroup() {
	[[ $own = 0::* && -f ${group%/*}/cgroup.procs ]] && mkdir -p "$group" &&
		echo "$target" >"$group/cgroup.procs" || skip 'cannot make a cgroup'
}

serve_pushes() {
	[[ ! $(wprof --push '?' -- true 2>&1) =~ needs\ (libcurl|a\ library) ]] || skip 'there is no libcurl'
	needs python3 start python3 "$tests_dir/targets/ingest_server.py" && port=$reply &&
		echo listen >&"$to_target" && read_line
}

runs() {
	local text port=
	text=$(<"examples/$1")
	echo "$text"
	[[ $text != *jq* ]] || needs jq
	[[ $text != *flamegraph.pl* || -e $flamegraph ]] || skip 'flamegraph.pl is not installed'
	[[ $text != *--user* ]] || needs_root
	[[ $text != *--push* ]] || serve_pushes || return
	start "./$service" || return
	[[ $text != *--cgroup* ]] || join_cgroup
	cp bin/job job && cp bin/job test && cp bin/wprof wprof && printf 'all:\n\tsleep 0.1\n' >Makefile || return
	sed -E "s/-p (1234|PID)/-p $target/; s/-n [a-z]+ /-n $service /; s/localhost:4040/127.0.0.1:$port/
			s/4m1(.)s/0.1\1/g" <<<"$text" >script &&
		PATH=$scratch/bin:$PATH PROGRAM=$wprof_program TARGET=$target USER=$(id -un) \
			exits 0 timeout 120 bash -e -o pipefail script </dev/null
}

for example in "${examples[@]}"; do
	check "the example at $example runs" runs "$example"
done
finish
