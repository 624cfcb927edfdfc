# SPDX-License-Identifier: GPL-3.0-or-later
# The scripts say what they are about to install, and how much, before they do.  The installers are stand-ins.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

mkdir -p bin tree/scripts tree/tests/web && cp "$WPROF_SOURCE"/scripts/{lib.sh,test} tree/scripts &&
	cp "$tests_dir"/web/package{,-lock}.json tree/tests/web || bail_out
printf '%s\n' 'build compiler' 'tools browser' 'tools present' 'tools needless sh' >tree/scripts/packages.txt
echo 'snake-3 snake=3' >tree/scripts/runtimes.txt

# stand_in COMMAND: its script comes from standard input.
stand_in() {
	{ echo '#!/bin/sh' && cat; } >"bin/$1" && chmod +x "bin/$1"
}
stand_in sudo <<<'exec "$@"'
stand_in npm <<<'echo INSTALLED npm >&2; mkdir node_modules'
stand_in make <<<'echo BUILT >&2; exit 1'
stand_in dpkg-query <<<'case $* in *present) echo installed ;; esac'
stand_in apt-get <<'END'
case $* in
*" $UNKNOWN"*) exit 100 ;;
*--print-uris*)
	echo '0 upgraded, 7 newly installed, 0 to remove and 145 not upgraded.'
	echo 'Need to get 45.5 MB/47.0 MB of archives.'
	echo 'After this operation, 1,159 MB of additional disk space will be used.' ;;
*install*) echo "INSTALLED $*" | sed 's/ .*--no-remove//' >&2 ;;
esac
END
stand_in micromamba <<'END'
case $* in
*--dry-run*) echo '  Total download: 31MB' ;;
*) echo INSTALLED runtime >&2 ;;
esac
END

# The tree counts as configured, so scripts/test goes on to the stand-in for make, and ends there.
prepare() {
	mkdir build && touch build/Makefile &&
		export PATH=$scratch/bin:$PATH WPROF_BUILD=$scratch/build WPROF_RUNTIMES=$scratch/runtimes UNKNOWN=${1:-none}
}

# in_order FILE REGEX...
in_order() {
	tr '\r\n' '  ' <"$1" | tr -s ' ' >one-line && contains one-line "$(printf '%s.*' "${@:2}")"
}

# on_terminal ANSWERS COMMAND: the output goes to ./screen.
on_terminal() {
	needs script
	printf '%b' "$1" | timeout 60 script -qc "$2" /dev/null >screen
}

size='7 new with dependencies, 45.5 MB to download, 1,159 MB on disk'

says_and_goes_on() {
	prepare && exits 1 tree/scripts/test tests/cli </dev/null && lacks stderr 'present|needless|\?' &&
		in_order stderr 'packages: compiler' "$size" 'INSTALLED compiler' 'packages: browser' "$size" \
			'INSTALLED browser' 'npm packages' '[0-9]+ MiB on disk' 'INSTALLED npm' BUILT
}
check 'without a terminal, scripts/test gives names and sizes, and then installs' says_and_goes_on

takes_no() {
	prepare && on_terminal '\nn\n' 'tree/scripts/test tests/cli' &&
		lacks screen 'INSTALLED (browser|npm)' &&
		in_order screen "$size" 'Install\?' 'INSTALLED compiler' browser 'Install\?' skipped BUILT
}
check 'on a terminal it asks, and goes on without the tools after a no' takes_no

does_not_ask_in_ci() {
	prepare && CI=1 on_terminal 'n\nn\n' 'tree/scripts/test tests/cli' &&
		contains screen 'INSTALLED browser' && lacks screen 'Install\?'
}
check 'it does not ask when CI is set' does_not_ask_in_ci

leaves_out_unknown() {
	prepare browser && exits 1 bash -c '. tree/scripts/lib.sh && install_packages build tools' </dev/null &&
		in_order stderr 'cannot install browser' 'packages: compiler [^ ]*:' "$size" 'INSTALLED compiler'
}
check 'a package that apt lacks is named, and the rest get their size' leaves_out_unknown

sizes_runtimes() {
	local command="bash -c '. tree/scripts/lib.sh && install_runtimes'"
	prepare && on_terminal 'y\n' "$command" && in_order screen snake=3 '31MB to download' INSTALLED &&
		on_terminal 'n\n' "$command" && lacks screen INSTALLED
}
check 'a runtime from conda-forge is announced with its size, and can be refused' sizes_runtimes

knows_size_of_npm_packages() {
	[ -f "$WPROF_BUILD/node_modules/installed.json" ] || skip 'the npm packages are not installed'
	percent_of "$(sed -n 's/^node_packages_mib=//p' tree/scripts/lib.sh)" \
		"$(du -smD "$WPROF_BUILD/node_modules" | cut -f 1)" 50 150
}
check 'the size that is given for the npm packages is about what they take' knows_size_of_npm_packages
finish
