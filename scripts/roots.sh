# SPDX-License-Identifier: GPL-3.0-or-later
# Debian's packages, of any release and architecture, unpacked into a folder and not installed.
# No package's scripts run, and no privilege is needed.  Source lib.sh first.
#
# WPROF_ROOTS names where roots and package lists are kept, and WPROF_MIRROR a mirror other than apt's own.
# shellcheck shell=bash

# shellcheck disable=SC2154 # from lib.sh
roots_dir=$(realpath -m "${WPROF_ROOTS:-$build_dir-roots}")

# debian_mirror: the address from which apt takes Debian's main archive.
debian_mirror() {
	if [ "${WPROF_MIRROR-}" ]; then
		echo "$WPROF_MIRROR"
		return
	fi
	# shellcheck disable=SC2016 # apt's own variables
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Component: main' | sed -n 1p | grep . ||
		{ say "apt knows no mirror of Debian: run apt-get update, or set WPROF_MIRROR" && return 1; }
}

# root_apt RELEASE ARCH apt-get|apt-cache ARGUMENT...: apt, on a system of that kind that has nothing installed.
root_apt() {
	local state=$roots_dir/apt/$1-$2 mirror
	local apt=("$3" -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
		-o Dir::Etc::PreferencesParts=/dev/null -o "Dir::State::Lists=$state/lists"
		-o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Dir::Cache::pkgcache=packages.bin
		-o "APT::Architecture=$2" -o "APT::Architectures=$2" -o APT::Default-Release=
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3
		-o Acquire::GzipIndexes=false -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false)
	# A mirror drops a package soon after its successor comes, so the lists last a day.
	if [ -z "$(find "$state/updated" -mtime 0 2>/dev/null)" ]; then
		mirror=$(debian_mirror) && mkdir -p "$state"/{lists,archives}/partial && : >"$state/status" &&
			echo "deb [arch=$2] $mirror $1 main" >"$state/sources.list" &&
			apt-get "${apt[@]:1}" --error-on=any update >&2 && touch "$state/updated" || return
	fi
	"${apt[@]}" "${@:4}" </dev/null
}

# unpack_debs DIR FILE...: into a root with a merged /usr, whose links all stay within it.
unpack_debs() (
	set -o pipefail
	local root=$1 name
	mkdir -p "$root"/{dev,etc,proc,sys,tmp} "$root"/usr/{bin,lib,lib64,sbin} || return
	for name in bin lib lib64 sbin; do
		[ -e "$root/$name" ] || ln -s "usr/$name" "$root/$name" || return
	done
	for name in "${@:2}"; do
		dpkg-deb --fsys-tarfile "$name" |
			tar -x -C "$root" --keep-directory-symlink --no-same-owner \
				--exclude=./usr/share/{doc,info,locale,man} || return
	done
	find "$root" -type l -lname '/*' | while read -r name; do
		ln -sfnr "$root$(readlink "$name")" "$name" || return
	done
)

# unpack_root [--no-depends] RELEASE ARCH DIR PACKAGE...: makes DIR hold those packages and what they depend on.
# It does nothing if DIR was made by the same call, and otherwise replaces a DIR that it made.
unpack_root() {
	local request=$* fetch=(install --download-only --yes --no-install-recommends) root debs status=0
	[ "$1" != --no-depends ] || { fetch=(download) && shift; }
	root=$(realpath -m "$3")
	[ "$(cat "$root/.unpacked" 2>/dev/null)" != "$request" ] || return 0
	[ ! -e "$root/.unpacked" ] || rm -rf "$root"
	say "unpacking $1 for $2 in $root"
	mkdir -p "$root" && : >"$root/.unpacked" && debs=$(mktemp -d) && mkdir "$debs/partial" || return
	(cd "$debs" && root_apt "$1" "$2" apt-get -o "Dir::Cache::Archives=$debs" "${fetch[@]}" "${@:4}" >&2) &&
		unpack_debs "$root" "$debs"/*.deb && echo "$request" >"$root/.unpacked" || status=1
	rm -rf "$debs"
	return "$status"
}

# furnish_root DIR: adds what packages' scripts would have, as far as building and testing need it.
furnish_root() {
	local link
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$1/etc/passwd" &&
		printf '%s\n' root:x:0: nogroup:x:65534: >"$1/etc/group" &&
		echo '127.0.0.1 localhost' >"$1/etc/hosts" && chmod 1777 "$1/tmp" || return
	for link in cc=gcc c++=g++ awk=mawk sh=dash which=which.debianutils; do
		[ ! -e "$1/usr/bin/${link#*=}" ] || ln -sf "${link#*=}" "$1/usr/bin/${link%=*}" || return
	done
}
