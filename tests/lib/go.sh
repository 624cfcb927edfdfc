# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of Go programs share.  They use the `go` on PATH.
# shellcheck shell=bash
# shellcheck source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

have go || skip_all "go is not installed"
export GOCACHE=$scratch/go-cache GOPATH=$scratch/go-path
export GOFLAGS=-buildvcs=false GOTOOLCHAIN=local CGO_ENABLED=1
unset GOMAXPROCS GODEBUG CFLAGS

# build_go NAME OUTPUT [FLAG...]: builds the module tests/targets/NAME.
build_go() {
	local name=$1 output=$2
	shift 2
	(cd "$tests_dir/targets/$name" && CC=${TARGET_CC:-cc} go build -o "$scratch/$output" "$@" .)
}

# watch FILE [OPTION...] -- COMMAND...: profiles a target from when it is ready, into a folded file.
watch() {
	local file=$1 options=()
	shift
	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	shift
	start "$@" && wprof -q -p "$target" --folded "${options[@]}" >"$file"
	stop_targets
}

# chain NAME...: a pattern for these frames in this order, with no marker between them.
chain() {
	local name pattern=
	for name; do
		pattern+="${pattern:+(;([^;[]|[[][^;]*[+]0x)[^;]*)*};${name//./[.]}"
	done
	echo "$pattern(;|\$)"
}

# always FILE NAME...: the last function is in the profile, and always under the others.
always() {
	local file=$1
	shift
	share "$file" "$(chain "$@")" "$(chain "${@: -1}")" 99
}
