# SPDX-License-Identifier: GPL-3.0-or-later
# Installed from the tarball, the Debian package and a clone, wprof works with its sources gone.
# This builds wprof three times, so `make check` leaves it out: run scripts/test tests/install.sh.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

built=$WPROF_BUILD
unset WPROF_BUILD MAKEFLAGS MAKELEVEL
export CFLAGS=-O0 DEB_BUILD_OPTIONS=noopt

# profiles PROGRAM: it profiles a real pipeline.  The page's script must be built into the program.
profiles() {
	timeout 60 "$1" -o out.folded -o out.html -- sh -c 'sleep 0.5 | cat' &&
		contains out.folded '^cat;.*wait:read' && contains out.html '<script'
}

# install_from DIRECTORY CONFIGURE-ARGUMENT...
install_from() (
	cd "$1" && ./configure --quiet "${@:2}" && make --silent -j "$(nproc)" install
)

make --silent -C "$built" dist >&2 && tar -xf "$built/$(wprof -V | tr ' ' -).tar.gz" && mv wprof-* tarball ||
	bail_out

from_tarball() {
	mkdir no-autotools && cp -a tarball copy || return
	for tool in /usr/bin/{aclocal,autoconf,autoheader,automake,autom4te,autoreconf}*; do
		ln -s /bin/false "no-autotools/${tool##*/}"
	done
	PATH=$scratch/no-autotools:$PATH install_from copy --prefix="$scratch/usr" && rm -rf copy &&
		profiles usr/bin/wprof
}
check 'the tarball installs without autotools, and its wprof profiles' from_tarball

needs_checkout() {
	git -C "$WPROF_SOURCE" ls-files --error-unmatch configure.ac || skip 'it needs a git checkout'
	"$@"
}

is_complete() {
	git -C "$WPROF_SOURCE" ls-files | grep -v '^\.' | (cd tarball && xargs -d '\n' ls >/dev/null)
}
check 'the tarball lacks no file' needs_checkout is_complete

from_clone() {
	git clone --quiet "$WPROF_SOURCE" clone && autoreconf --install clone &&
		install_from clone --prefix="$scratch/usr" --program-suffix=-wall && rm -rf clone &&
		profiles usr/bin/wprof-wall && ls usr/share/{man/man1/wprof-wall.1,man/man7/wprof-wall.7} &&
		grep -x 'complete .* wprof-wall' usr/share/bash-completion/*/wprof-wall &&
		grep -x '#compdef wprof-wall' usr/share/zsh/site-functions/_wprof-wall
}
check 'a clone installs with --program-suffix, which reaches the manual and the completions' \
	needs_checkout from_clone

from_package() {
	cp -a tarball copy && copy/scripts/deb && rm -rf copy && dpkg-deb --extract wprof_*.deb root &&
		dpkg-deb --field wprof_*.deb Depends | grep -E 'libdw1.*libunwind8' &&
		apt-get install --simulate ./wprof_*.deb && profiles root/usr/bin/wprof &&
		ls root/usr/share/man/man{1/wprof.1,5/wprof.5,7/wprof.7}.gz
}
check 'the Debian package has its dependencies, the manual and a wprof that profiles' \
	needs dpkg-shlibdeps from_package
finish
