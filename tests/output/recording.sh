# SPDX-License-Identifier: GPL-3.0-or-later
# Recordings open as they were made: whole, in parts, after kill -9 and up to any damage.  Also --every.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

all=(--group thread --lines --blame)
build truth && wprof "${all[@]}" -o run.folded -o run.wprof --stats run.json -- ./truth 2 && rm truth &&
	wprof -i run.wprof "${all[@]}" --from 333ms --to 1 -o part.folded -o part.wprof || bail_out

# opens_as RECORDING FOLDED
opens_as() {
	wprof -i "$1" "${all[@]}" -o opened.folded && same_text "$2" opened.folded
}
check 'a recording gives the stacks of its run, without the program' opens_as run.wprof run.folded
check 'a recording may be compressed and piped' eval 'gzip <run.wprof | opens_as - run.folded'
check 'a part of a recording is a recording too' opens_as part.wprof part.folded

keeps_summary() {
	wprof -i run.wprof -o /dev/null -f text --stats read.json && grep -v self_ run.json >wanted &&
		grep -v self_ read.json | diff wanted -
}
check 'a recording has the summary of its run' keeps_summary

parts_add_up() {
	wprof -i run.wprof "${all[@]}" --to 333ms -o before.folded &&
		wprof -i run.wprof "${all[@]}" --from 1 -o after.folded &&
		cat before.folded part.folded after.folded | wprof -i - --folded | diff run.folded - &&
		within "$(total part.folded '^lockstep')" 667000
}
check 'the parts of a recording add up to it exactly' parts_add_up

part_has_own_running_time() {
	wprof -i run.wprof --from 333ms --to 1 --on-cpu -o running.folded --stats part.json &&
		within "$(stat_of part.json sampled_cpu_us)" "$(total running.folded)" &&
		within "$(stat_of part.json kernel_cpu_us)" 0
}
check 'a part counts its own running time' part_has_own_running_time

scaled_by_duration() {
	wprof -i run.wprof --diff part.wprof --diff-scale duration --thread lockstep --folded >both &&
		within "$(awk '{ old += $(NF - 1); new += $NF } END { print 100 * old / new }' both)" 95 140
}
check '--diff-scale duration scales a part to the whole' scaled_by_duration
check 'a part past the end of a recording is refused' refuses 'lasts .*--from' -i run.wprof --from 1h

# damage OFFSET BYTES: makes ./bad.wprof.
damage() {
	cp run.wprof bad.wprof && patch_file bad.wprof "$@"
}

opens_up_to_damage() {
	damage $(($(stat -c %s run.wprof) - 8)) 'spoilt' &&
		refuses 'bad.wprof is damaged at byte [0-9]+: .*checksum' -i bad.wprof &&
		head -c "$(sed -n 's/.*head -c //p' stderr)" bad.wprof >rest &&
		prints lockstep -i rest --folded
}
check 'damage is reported, and what comes before it opens' opens_up_to_damage
check 'a newer version is refused' eval 'damage 10 "\x02" && refuses "version 2.*newer wprof" -i bad.wprof'
check 'two recordings in one file are refused' eval 'refuses "more follows" -i <(cat run.wprof run.wprof)'

holds_a_second() {
	says incomplete -i killed.wprof --folded && within "$(total stdout)" 1000000 99000000
}

survives_kill() {
	start sh -c 'echo ready; read -r _' || return
	"$wprof_program" -p "$target" -o killed.wprof &
	eventually holds_a_second && kill -KILL $! && exits 137 wait $! && holds_a_second
}
check 'a recording opens as it grows, and after kill -9' survives_kill

periods_cover_the_run() {
	local files file duration_us
	start sh -c 'echo ready; read -r _' && wprof -p "$target" -d 2 --every 500ms --stats stats.json \
		-o 'periods/%Y/%s.folded' -o 'periods/%Y/%s.wprof' &&
		files=(periods/*/*.folded) && within ${#files[@]} 4 || return
	for file in "${files[@]}"; do
		within "$(total "$file")" 300000 900000 &&
			wprof -i "${file%.folded}.wprof" --folded | diff "$file" - || return
	done
	duration_us=$(stat_of stats.json duration_us)
	within "$(cat "${files[@]}" | total -)" $((duration_us - 200000)) "$duration_us"
}
check '--every writes a file for each period, and they leave no gap' periods_cover_the_run
check '--every needs a file name with a time in it' refuses '%H' --every 1 -o one.folded -- true
finish
