# SPDX-License-Identifier: GPL-3.0-or-later
# Installed from the tarball, the Debian package and a clone, wprof works with its sources gone.
# This builds wprof three times, so `make check` leaves it out: run scripts/test tests/install.sh.
# shellcheck shell=bash source=tests/lib/common.sh
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

built=$WPROF_BUILD
unset WPROF_BUILD MAKEFLAGS MAKELEVEL
export CFLAGS=-O0 DEB_BUILD_OPTIONS=noopt

# profiles PROGRAM: a real pipeline, into folded stacks and the page whose script is built in.
profiles() {
	rm -f out.*
	timeout 60 "$1" -o out.folded -o out.html -- sh -c 'sleep 0.5 | cat' &&
		grep '^cat;.*wait:read' out.folded && grep -q '<script' out.html
}

# install_from DIRECTORY CONFIGURE-ARGUMENT...
install_from() (
	cd "$1" && ./configure --quiet "${@:2}" && make --silent -j "$(nproc)" install
)

make_tarball() {
	make --silent -C "$built" dist && tar -xf "$built/$(wprof -V | tr ' ' -).tar.gz" && mv wprof-* tarball
}
check 'make dist' make_tarball

mkdir no-autotools
for tool in /usr/bin/{aclocal,autoconf,autoheader,automake,autom4te,autoreconf}*; do
	ln -s /bin/false "no-autotools/${tool##*/}"
done
cp -a tarball for-package
PATH=$scratch/no-autotools:$PATH check 'the tarball builds without autotools' \
	install_from tarball --prefix="$scratch/from-tarball"

if git -C "$WPROF_SOURCE" ls-files --error-unmatch configure.ac >/dev/null 2>&1; then
	is_complete() {
		! git -C "$WPROF_SOURCE" ls-files | grep -v '^\.' | while read -r file; do
			[ -e "tarball/$file" ] || echo "$file is missing"
		done | grep ''
	}
	from_clone() {
		git clone --quiet "$WPROF_SOURCE" clone && autoreconf --install clone &&
			install_from clone --prefix="$scratch/from-clone" --program-suffix=-wall &&
			rm -rf clone
	}
	has_suffix() {
		ls from-clone/share/{man/man1/wprof-wall.1,man/man7/wprof-wall.7} &&
			grep -x 'complete .* wprof-wall' from-clone/share/bash-completion/*/wprof-wall &&
			grep -x '#compdef wprof-wall' from-clone/share/zsh/site-functions/_wprof-wall
	}
	check 'the tarball lacks no file' is_complete
	check 'a clone installs' from_clone
	check 'and then profiles' profiles from-clone/bin/wprof-wall
	check '--program-suffix reaches the manual and the completions' has_suffix
else
	skip 'a clone' 'needs a git checkout'
fi

rm -rf tarball
check "the tarball's wprof profiles" profiles from-tarball/bin/wprof

if have dpkg-shlibdeps; then
	make_package() {
		for-package/scripts/deb && rm -rf for-package && dpkg-deb --extract wprof_*.deb from-package
	}
	check 'a Debian package is made' make_package
	check 'it depends on the libraries' \
		grep -E 'libdw1.*libunwind8' <(dpkg-deb --field wprof_*.deb Depends)
	check 'apt would install it' apt-get install --simulate ./wprof_*.deb
	check "the package's wprof profiles" profiles from-package/usr/bin/wprof
	check 'it holds the manual' ls from-package/usr/share/man/man{1/wprof.1,5/wprof.5,7/wprof.7}.gz
else
	skip 'the Debian package' 'needs dpkg-dev'
fi
finish
