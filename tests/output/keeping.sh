# SPDX-License-Identifier: GPL-3.0-or-later
# Which periods of --every are written and kept, and what a failed write costs.
. "$WPROF_SOURCE/tests/lib/background.sh" || exit 99

# The names do not change, as %C is the century, so the periods are numbered: a20.folded, a20_2.folded.
century=$(date +%C)

# keeps_all_of KIND FUNCTION: no period alone has enough of the stall, which is long enough as a whole.
keeps_all_of() {
	start "./$service" && begin -p "$target" --every 250ms --keep-if stall=500ms -o 'a%C.wprof' &&
		request wait 1 && sleep 0.6 && request "$1" 700 &&
		eventually grep 'keeping the period' stderr && end &&
		within "$(count_files 'a*.wprof')" 3 9 &&
		within "$(grep -c "keeping the period.*$2" stderr)" "$(count_files 'a*.wprof')" &&
		wprof -i a*.wprof --folded >stacks && at_least "$(total stacks "$2")" 560000 &&
		wprof -i a*.wprof -o sum.wprof && json_holds sum.wprof 'stalls[0]["length_us"] > 560000'
}
check '--keep-if writes each period of a long wait, and they add up to it' keeps_all_of wait flush_journal
check '--keep-if writes each period of a long stretch of running' keeps_all_of spin rebuild_index

keeps_a_deadlock() {
	start "./$service" && begin -p "$target" --every 200ms --keep-if deadlock -o 'a%C.wprof' &&
		request wait 300 && request deadlock &&
		eventually grep -i 'keeping the period.*deadlock' stderr && end &&
		wprof -i a*.wprof --folded >stacks && within "$(total stacks flush_journal)" 0 210000 &&
		exits 123 wprof -i a*.wprof --fail-on deadlock
}
check '--keep-if deadlock writes the periods from the deadlock on' keeps_a_deadlock

keeps_the_newest() {
	echo older >"a${century}_0.folded" && start "./$service" &&
		begin -p "$target" --every 30ms --keep 30 -o 'a%C.folded' -o 'b%C.wprof' &&
		eventually has_files 'a*.folded' 4 && echo mine >"a${century}_2.folded" &&
		eventually test ! -e "a${century}_3.folded" && end && within "$(count_files 'b*.wprof')" 30 &&
		within "$(count_files 'a*.folded')" 32 && [ ! -e "a$century.folded" ] &&
		[ ! -e "b${century}_3.wprof" ] && contains "a${century}_0.folded" older &&
		contains "a${century}_2.folded" mine
}
check "--keep deletes the oldest files of each output, but nobody else's" keeps_the_newest

survives_a_lost_directory() {
	local lacking
	mkdir out && start "./$service" &&
		begin -p "$target" --every 50ms -o 'out/a%C.folded' -o 'b%C.folded' &&
		after_periods 'out/*' 1 && mv out away &&
		eventually grep 'cannot write out/.*sampling goes on' stderr && after_periods 'b*' 2 &&
		mv away out && eventually grep 'is written again' stderr && end 125 &&
		within "$(grep -c 'sampling goes on' stderr)" 1 &&
		lacking=$(sed -n 's/.*a%C.folded lacks \([0-9]*\) period.*No such.*/\1/p' stderr) &&
		within $(($(count_files 'out/*') + lacking)) "$(count_files 'b*')"
}
check 'a series that cannot be written loses only those periods, and counts them' survives_a_lost_directory

outlives_a_full_disk() {
	[ -c /dev/full ] || skip 'there is no /dev/full'
	ln -s /dev/full full.wprof && start "./$service" && begin -p "$target" -o full.wprof -o rest.folded &&
		eventually grep 'No space.*sampling goes on' stderr && request wait 100 && end 125 &&
		contains rest.folded flush_journal
}
check 'a recording that fails does not end the other outputs' outlives_a_full_disk
finish
