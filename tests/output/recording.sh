# SPDX-License-Identifier: GPL-3.0-or-later
# Recordings: the same as the run, in parts, after kill -9, damaged, and from the first version.  And --every.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

all=(--group thread --lines --blame)

# sum FILE...: folded files, added up.
sum() {
	cat "$@" | wprof -i - --folded
}

# opens_as RECORDING FOLDED
opens_as() {
	wprof -i "$1" "${all[@]}" --folded | diff "$2" -
}

parts_add_up() {
	wprof -i run.wprof "${all[@]}" --to 333ms -o a.folded &&
		wprof -i run.wprof "${all[@]}" --from 333ms --to 1 -o b.folded -o b.wprof &&
		wprof -i run.wprof "${all[@]}" --from 1 -o c.folded &&
		sum [abc].folded | diff run.folded - && within "$(total b.folded '^lockstep')" 667000 667000
}

part_has_own_running_time() {
	wprof -i run.wprof --from 333ms --to 1 --on-cpu -o running.folded --stats part.json &&
		within "$(stat_of part.json sampled_cpu_us)" "$(total running.folded)" \
		"$(total running.folded)" &&
		within "$(stat_of part.json kernel_cpu_us)" 0 0
}

scaled_by_duration() {
	wprof -i run.wprof --diff b.wprof --diff-scale duration --thread lockstep --folded >diff.folded &&
		within "$(awk '{ old += $(NF - 1); new += $NF } END { print 100 * old / new }' diff.folded)" \
			95 140
}

# Waits until the growing recording holds a second.
holds_a_second() {
	for _ in {1..600}; do
		[ "$(wprof -q -i killed.wprof --folded 2>/dev/null | total -)" -ge 1000000 ] && return
		sleep 0.1
	done
	return 1
}

survives_kill() {
	"$wprof_program" -p "$target" -o killed.wprof &
	local profiler=$! status=0
	holds_a_second || status=1
	kill -KILL "$profiler"
	wait "$profiler"
	exits 0 wprof -i killed.wprof --folded && grep incomplete stderr &&
		within "$(total stdout)" 1000000 99000000 && return $status
}

# spoil OFFSET BYTE
spoil() {
	cp run.wprof bad.wprof && printf '%b' "$2" | dd of=bad.wprof bs=1 seek="$1" conv=notrunc status=none
}

opens_up_to_damage() {
	spoil $(($(stat -c %s run.wprof) - 8)) 'spoilt' &&
		refuses 'bad.wprof is damaged at byte [0-9]+: .*checksum' -i bad.wprof &&
		head -c "$(sed -n 's/.*head -c //p' stderr)" bad.wprof |
		wprof -i - --folded | grep -q lockstep
}

periods_tile_the_run() {
	local files=(periods/*/*.folded) file duration_us
	[ ${#files[@]} = 4 ] || return
	for file in "${files[@]}"; do
		within "$(total "$file")" 300000 900000 &&
			wprof -i "${file%.folded}.wprof" --folded | diff "$file" - || return
	done
	duration_us=$(stat_of stats.json duration_us)
	within "$(total <(sum "${files[@]}"))" $((duration_us - 200000)) "$duration_us"
}

build truth || exit 99
check 'a run is recorded' wprof "${all[@]}" -o run.folded -o run.wprof --stats run.json -- ./truth 2
rm truth
check 'it opens as it was, without the program' opens_as run.wprof run.folded
check 'with its summary' eval 'wprof -i run.wprof -o /dev/null -f text --stats read.json &&
	diff <(grep -v self_ run.json) <(grep -v self_ read.json)'
check 'its parts add up to it' parts_add_up
check 'a part is a recording too' opens_as b.wprof b.folded
check 'a part counts its own running time' part_has_own_running_time
check 'a part can be scaled to its duration' scaled_by_duration
check 'a part past its end is refused' refuses 'lasts .*--from' -i run.wprof --from 1h
check 'it may be packed, and piped' opens_as - run.folded < <(gzip <run.wprof)
check 'damage is reported, and what comes before opens' opens_up_to_damage
check 'a newer version is refused' eval 'spoil 10 "\\002" && refuses "version 2.*newer wprof" -i bad.wprof'
check 'so are two recordings in one file' refuses 'more follows' -i <(cat run.wprof run.wprof)

start sh -c 'echo ready; read -r _'
check 'a recording opens as it grows, and after kill -9' survives_kill
check '--every writes a file for each period' wprof -p "$target" -d 2 --every 500ms \
	-o 'periods/%Y/%s.folded' -o 'periods/%Y/%s.wprof' --stats stats.json
check 'each has its own time, and they leave no gap' periods_tile_the_run
check '--every needs a pattern' refuses '%H' -p "$target" --every 1 -o one.folded
finish
