# SPDX-License-Identifier: GPL-3.0-or-later
# Replays each fuzzer's seeds and findings.  A harness without any fails.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

for harness in "$tests_dir"/fuzz/*.c; do
	name=$(basename "$harness" .c)
	check "$name survives its kept inputs" \
		timeout 60 "$WPROF_BUILD/tests/fuzz/$name.fuzzer" "$tests_dir/fuzz/$name"/*
done
finish
