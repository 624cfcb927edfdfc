# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of Go programs share.  They use the `go` on PATH.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

have go || skip_all "go is not installed"
export GOCACHE=$scratch/go-cache GOPATH=$scratch/go-path
export GOFLAGS=-buildvcs=false GOTOOLCHAIN=local CGO_ENABLED=1
unset GOMAXPROCS GODEBUG CFLAGS

# build_go NAME OUTPUT [FLAG...]: builds the module tests/targets/NAME.
build_go() {
	(cd "$tests_dir/targets/$1" && CC=${TARGET_CC:-cc} go build -o "$scratch/$2" "${@:3}" .)
}

# profile_go 'OPTION...' COMMAND...: profiles a target from when it is ready, into ./stacks and ./stats.
profile_go() {
	# shellcheck disable=SC2086
	start "${@:2}" && wprof -q -p "$target" --folded --stats stats $1 >stacks && stop_targets
}

# frames NAME...: prints a pattern for these frames in this order, with no [gap] or the like between them.
frames() {
	local name pattern=
	for name; do
		pattern+="${pattern:+(;([^;[]|[[][^;]*[+]0x)[^;]*)*};${name//./[.]}"
	done
	echo "$pattern(;|\$)"
}

# always_under CALLER... FUNCTION: the function is in ./stacks, and 99% of its time is under those callers.
always_under() {
	share stacks "$(frames "$@")" "$(frames "${@: -1}")" 99
}
