# SPDX-License-Identifier: GPL-3.0-or-later
# Other versions of language runtimes than the system's, which .ci/run installs: see scripts/runtimes.txt.

runtimes_dir=${WPROF_RUNTIMES:-/opt/wprof-runtimes}

# runtime_programs NAME PROGRAM: prints PROGRAM's path in each version of NAME, as for "openjdk java".
runtime_programs() {
	local program
	for program in "$runtimes_dir/$1"-*/bin/"$2"; do
		[ ! -x "$program" ] || echo "$program"
	done
}
