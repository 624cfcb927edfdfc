# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of Python programs share.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99
. "$WPROF_SOURCE/tests/lib/runtimes.sh" || exit 99

# The system's own is preferred, since any user can run it and it has the system's packages.
python=$(PATH=/usr/bin:$PATH command -v python3) || skip_all 'python3 is not installed'
mapfile -t other_pythons < <(runtime_programs python python3)
scripts=$scratch/scripts
cp -r "$tests_dir/targets/python" "$scripts" || bail_out
unprivileged=()
export PYTHONDONTWRITEBYTECODE=1
unset PYTHONPATH PYTHONPERFSUPPORT PYTHON_GIL

# check_each DESCRIPTION COMMAND...: a check for each Python, which is $python meanwhile.
check_each() {
	local other
	check "$1 (the system's)" "${@:2}"
	for other in "${other_pythons[@]}"; do
		python=$other check "$1 ($(basename "${other%/bin/*}"))" "${@:2}"
	done
	[ ${#other_pythons[@]} != 0 ] || check "$1 (other versions)" skip "$runtimes_dir has no Python"
}

# python_has EXPRESSION: the expression, which may use sys and sysconfig, is true in $python.
python_has() {
	"$python" -c "import sys, sysconfig; sys.exit(not ($1))"
}

# needs_modules MODULE...
needs_modules() {
	local IFS=,
	"$python" -c "import $*" || skip "it needs the Python modules $*"
}

# run_script NAME [ARGUMENT...]: starts tests/targets/python/NAME.py.
run_script() {
	start "${unprivileged[@]}" "$python" "$scripts/$1.py" "${@:2}"
}

# as_ordinary_user COMMAND...: both wprof and the scripts run without privilege.
as_ordinary_user() {
	prepare_unprivileged_user && without_privilege "$@"
}

# profile OPTION...: writes the target's stacks to ./stacks.  ./script has them without native frames, without
# the frames that start a thread, and without "_[py]".
profile() {
	wprof -p "$target" --folded "$@" >stacks 2>messages && awk '{
		count = split($0, frames, ";")
		line = frames[1]
		for (i = 2; i <= count; i++)
			if (frames[i] ~ /_\[py\]|^\[(gap|truncated|lost|running|wait|on|behind)/ &&
			    frames[i] !~ /^threading\.(Thread\.)?(_bootstrap|run)/)
				line = line ";" frames[i]
		gsub(/_\[py\]/, "", line)
		print line (line ~ / [0-9]+$/ ? "" : " " $NF)
	}' stacks >script
}

# dump_has [OPTION...] -- REGEX...: a dump comes to have each of these in ./script.
dump_has() {
	local options=()
	while [ "$1" != -- ]; do
		options+=("$1") && shift
	done
	eventually dump_matches "${options[*]}" "${@:2}"
}

dump_matches() {
	# shellcheck disable=SC2086
	profile --dump $1 && contains script "${@:2}"
}
