# SPDX-License-Identifier: GPL-3.0-or-later
# What the tests of Java share.  It builds the targets, and lists the folders of the JDKs in $jdks.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99
. "$WPROF_SOURCE/tests/lib/runtimes.sh" || exit 99

have javac || skip_all 'javac is not installed'
unset JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS
javac -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData --release 8 -nowarn -d . \
	"$tests_dir"/targets/java/*.java || bail_out
build java/callback libcallback.so -shared -fPIC -fno-inline -fno-optimize-sibling-calls \
	-fomit-frame-pointer || bail_out

# java_home PROGRAM
java_home() {
	dirname "$(dirname "$(realpath "$1")")"
}

# version_of JDK: prints a number such as 8 or 17.
version_of() {
	"$1/bin/java" -fullversion 2>&1 | sed -En 's/^[^"]*"(1\.)?([0-9]+).*/\2/p'
}

jdk=$(java_home "$(command -v javac)")
jdks=("$jdk")
for program in $(runtime_programs openjdk javac); do
	jdks+=("$(java_home "$program")")
done

# with_jdk VERSION COMMAND...: runs a check with $jdk set to that version.
with_jdk() {
	for jdk in "${jdks[@]}"; do
		[ "$(version_of "$jdk")" != "$1" ] || break
	done
	[ "$(version_of "$jdk")" = "$1" ] || skip "JDK $1 is not installed"
	"${@:2}"
}

# Prints the versions to test: those that are installed, and the oldest and the newest in any case.
versions() {
	local each
	{ for each in "${jdks[@]}"; do version_of "$each"; done && echo 8 && echo 25; } | sort -nu
}

launcher=() # a check may set this to a command that the JVM is run under

# start_java CLASS MODE [OPTION...]
start_java() {
	start "${launcher[@]}" "$jdk/bin/java" -XX:-UsePerfData "${@:3}" -cp . \
		"$1" "$scratch/libcallback.so" "$2"
}

# The package of the JDK's locks, and the suffix of a Java frame, as regular expressions.
# shellcheck disable=SC2034
concurrent='java\.util\.concurrent' j='_\[j\]'
