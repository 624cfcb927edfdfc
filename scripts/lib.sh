# SPDX-License-Identifier: GPL-3.0-or-later
# What the scripts share: installing packages, and building out of tree.
# WPROF_BUILD names the build directory, and WPROF_JOBS the number of parallel jobs.
# shellcheck shell=bash

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$(realpath -m "${WPROF_BUILD:-$source_dir/build}")
jobs=${WPROF_JOBS:-$(nproc)}

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

have() {
	command -v "$1" >/dev/null
}

# packages GROUP...: those that packages.txt lists there, and that no command on PATH stands in for.
packages() {
	local group package command
	while read -r group package command; do
		if [[ " $* " = *" $group "* ]] && ! { [ "$command" ] && have "$command"; }; then
			echo "$package"
		fi
	done < <(sed 's/#.*//' "$source_dir/scripts/packages.txt")
}

is_installed() {
	[[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) = installed* ]]
}

apt_get() {
	local sudo=()
	[ "$(id -u)" = 0 ] || sudo=(sudo)
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" </dev/null
}

# A server's package would start it, now and at each boot.  So the commands that it uses for that do nothing.
apt_install() {
	local stubs command status=0
	stubs=$(mktemp -d) || return
	for command in invoke-rc.d update-rc.d deb-systemd-invoke deb-systemd-helper; do
		ln -s /bin/true "$stubs/$command"
	done
	apt_get -o "DPkg::Path=$stubs:/usr/sbin:/usr/bin:/sbin:/bin" \
		install -y --no-install-recommends --no-remove "$@" >/dev/null || status=$?
	rm -r "$stubs"
	return "$status"
}

# confirm WHAT SIZE: says what is about to be installed.  On a terminal it also asks, and fails on a no.
confirm() {
	local answer
	say "about to install $1" 2>&1 | fold -s -w 80 >&2
	say "$2"
	if [ ! -t 0 ] || [ ! -t 2 ] || [ "${CI:-}" ]; then
		return 0
	fi
	read -r -p 'Install? [Y/n] ' answer && [[ ${answer:-y} = [Yy]* ]]
}

# apt_size PACKAGE...: what apt would add, with dependencies.  Fails if one of them cannot be installed.
apt_size() {
	local plan
	plan=$(LC_ALL=C apt-get install --print-uris -y --no-install-recommends --no-remove "$@" 2>/dev/null) &&
		sed -En 's/.* ([0-9]+) newly installed.*/\1 new with dependencies/p
			s/^Need to get ([^ ]+ [kMG]?B).*/, \1 to download/p
			s/^After this operation, (.*) of additional disk.*/, \1 on disk/p' <<<"$plan" | tr -d '\n'
}

# install_packages GROUP...: fails if something is missing and cannot be installed.
install_packages() {
	local package missing=() available=() size status=0
	if ! have apt-get; then
		[ -f "$build_dir/Makefile" ] || say "this needs what Debian calls: $(packages "$@" | xargs)"
		return 0
	fi
	for package in $(packages "$@" | sort -u); do
		is_installed "$package" || missing+=("$package")
	done
	[ ${#missing[@]} != 0 ] || return 0
	if [ "$(id -u)" != 0 ] && ! have sudo; then
		say "as root, run: apt-get install ${missing[*]}"
		return 1
	fi
	say "some packages are missing: updating apt's lists, to find their size"
	apt_get update >&2 || say "going on with the package lists at hand"
	if ! size=$(apt_size "${missing[@]}"); then
		for package in "${missing[@]}"; do
			if apt_size "$package" >/dev/null; then
				available+=("$package")
			else
				say "apt cannot install $package"
				status=1
			fi
		done
		missing=("${available[@]}")
		[ ${#missing[@]} != 0 ] && size=$(apt_size "${missing[@]}") || return
	fi
	confirm "these system packages: ${missing[*]}" "$size" || return
	apt_install "${missing[@]}" && return "$status"
	# One package that fails must not keep out the rest.
	for package in "${missing[@]}"; do
		apt_install "$package" || status=1
	done
	return "$status"
}

# The oldest and newest supported versions of each language runtime, for tests/lib/runtimes.sh.
install_runtimes() {
	local root=${WPROF_RUNTIMES:-/opt/wprof-runtimes} name packages create size status=0
	if ! have micromamba; then
		say "without micromamba, only the system's Python, Java and node are tested"
		return 0
	fi
	while read -r -u 3 name packages; do
		[ ! -d "$root/$name/bin" ] || continue
		# shellcheck disable=SC2206 # several words
		create=(micromamba create --yes --prefix "$root/$name" --channel conda-forge $packages)
		size=$("${create[@]}" --dry-run </dev/null | sed -n 's/^ *Total download: *//p') &&
			confirm "$packages from conda-forge, in $root/$name" "$size to download" &&
			"${create[@]}" --quiet </dev/null >/dev/null || status=1
	done 3< <(sed '/^#/d' "$source_dir/scripts/runtimes.txt")
	return "$status"
}

# What du counts for the packages below.  npm cannot tell beforehand, so tests/scripts/installing.sh checks it.
node_packages_mib=60

# The viewers, the browser driver and the linters of tests/web/, into the build directory.
install_node_packages() {
	local lock=$source_dir/tests/web/package-lock.json
	! cmp -s "$lock" "$build_dir/node_modules/installed.json" || return 0
	confirm "the npm packages of tests/web/package.json, in $build_dir" \
		"$(grep -c '"node_modules/' "$lock") with dependencies, about $node_packages_mib MiB on disk" || return
	mkdir -p "$build_dir" && cp "$lock" "$source_dir/tests/web/package.json" "$build_dir" &&
		(cd "$build_dir" && npm ci --loglevel=error --no-audit --no-fund --ignore-scripts >&2) &&
		cp "$lock" "$build_dir/node_modules/installed.json"
}

# configure_tree [ARGUMENT...]: a tree that is configured already stays as it is.
configure_tree() {
	[ ! -f "$build_dir/Makefile" ] || return 0
	if [ ! -x "$source_dir/configure" ]; then
		autoreconf --install "$source_dir" 2> >(grep -v ': installing ' >&2) || return
	fi
	# configure refuses a path with a space in it, which a relative one mostly avoids.
	mkdir -p "$build_dir" &&
		(cd "$build_dir" && "$(realpath --relative-to=. "$source_dir")/configure" --quiet "$@")
}

# make_tree [ARGUMENT...]
make_tree() {
	make --silent --no-print-directory -C "$build_dir" -j "$jobs" "$@"
}

# Leaves standard output to what runs next.
build_tree() {
	[ -x "$build_dir/wprof" ] || say "building in $build_dir"
	{ configure_tree --disable-werror && make_tree all; } >&2 </dev/null
}
