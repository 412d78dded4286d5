# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Paths and helpers for the scripts that build and run tests. Suites use selftests/lib.sh.

top=$(realpath "${BASH_SOURCE[0]%/*}/../..")
# shellcheck disable=SC2034
vm=$top/selftests/vm

# A relative BUILD means what it means to make: relative to the checkout.
build=${BUILD:-build}
[[ $build == /* ]] || build=$top/$build

# shellcheck disable=SC2034
cache=$(realpath -m "${DCTEST_CACHE:-${XDG_CACHE_HOME:-${HOME-}/.cache}/dctest}")

# Debian keeps depmod and modprobe off an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

# As with env and timeout, 125 sets a failure of the tool apart from one of the command it runs.
die()
{
	echo "${0#"$top"/}: $*" >&2
	exit 125
}

# Prints the comment that opens the calling script.
usage()
{
	sed -n '4,/^[^#]/s/^# \?//p' "$0"
	exit "$1"
}

download()
{
	apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 download "$@" ||
		die "cannot download $*; 'apt-get update' may help"
}

# For packages that would change how the host boots: unpacks them into ./root.
unpack()
{
	local deb

	download "$@"
	for deb in *.deb; do
		dpkg -x "$deb" root
		rm "$deb"
	done
}

# Sets kbuild_arch to the make arguments that kernel $1 needs.
# shellcheck disable=SC2034
select_arch()
{
	case $1 in
	6.1 | 6.12) kbuild_arch=(ARCH=x86) ;;
	uml | debug) kbuild_arch=(ARCH=um) ;;
	*) die "unknown kernel '$1'; choose 6.1, 6.12, uml or debug" ;;
	esac
}

# Runs make free of a calling make's flags and variables, which kbuild would take as its own.
clean_make()
{
	env -i PATH="$PATH" TMPDIR="${TMPDIR:-/tmp}" make "$@"
}
