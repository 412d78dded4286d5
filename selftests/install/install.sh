#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# boots: 6.1
# timeout: 1800
#
# Installs dctest as its users do. Whatever needs root happens in ./root, an overlay of the machine
# that ends with the case.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

unset MAKEFLAGS MAKELEVEL MFLAGS BUILD CFLAGS LDFLAGS

make_built()
{
	make -s -C "$DCTEST_SOURCE" BUILD="$DCTEST_BUILD" "$@"
}

# The installed program, from another folder. Load on the machine makes the answer a lower bound.
measures()
{
	expect_exit 0 "$@" throughput --mesh full --size 512 --rate 1000pps --duration 200ms --json
	assert_json stdout '.results[0] | .throughput_fps > 0 and .trials[-1].rx_frames > 0'
}

# Without the checkout, and with Debian's kernel, its headers and DKMS.
make_root()
{
	local kernel folder

	[[ $(</proc/self/uid_map) == *4294967295 ]] || skip "dpkg needs the machine's root"
	kernel=$(dirname "$("$DCTEST_SOURCE/selftests/vm/kernel" 6.1)")
	release=$(basename "$kernel"/root/lib/modules/*)

	mkdir layer root
	mount -t tmpfs layer layer
	mkdir layer/{upper,work}
	mount -t overlay -o lowerdir=/,upperdir=layer/upper,workdir=layer/work root root
	for folder in boot lib/modules usr/src var/lib/dkms tmp "$DCTEST_SOURCE"; do
		mkdir -p "root/$folder"
		mount -t tmpfs empty "root/$folder"
	done
	mount --rbind /dev root/dev
	mount -t proc proc root/proc
	mount -t sysfs sysfs root/sys
	share "$kernel"

	cp -R "$kernel"/root/boot/config-* root/boot
	mkdir "root/lib/modules/$release"
	touch "root/lib/modules/$release"/modules.{order,builtin,builtin.modinfo}
	ln -s "$kernel/kbuild" "root/lib/modules/$release/build"
	# With it, every package that has a man page costs a new index of them all.
	rm -f root/var/lib/man-db/auto-update
	# A container's image tells dpkg to leave out man pages and examples.
	rm -f root/etc/dpkg/dpkg.cfg.d/*
	mkdir -p root/etc/modprobe.d
	cp "$DCTEST_SOURCE"/build/dkms/*.deb root/tmp
	in_root dpkg --install --recursive /tmp
}

share()
{
	mkdir -p "root/$1"
	mount --bind -o ro "$1" "root/$1"
}

# As the root of a mount namespace, since the kernel gives a chroot no user namespace.
in_root()
{
	# shellcheck disable=SC2016
	unshare --mount sh -c 'cd root && pivot_root . mnt && exec "$@"' - env -i -C /tmp \
		PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp \
		DEBIAN_FRONTEND=noninteractive "$@"
}

# builds_example [COMMAND...]: with nothing but what pkg-config says.
builds_example()
{
	# shellcheck disable=SC2016
	"$@" sh -c 'cc -Wall -Wextra -Werror -o count $(pkg-config --cflags libdctest) \
		"$(pkg-config --variable=prefix libdctest)/share/doc/dctest/examples/count.c" \
		$(pkg-config --libs libdctest) && echo "#include <linux/dctest.h>" |
		cc -fsyntax-only $(pkg-config --cflags libdctest) -x c -'
	assert_match "$("$@" readelf -d count)" 'NEEDED.*\[libdctest\.so\.0\]'
	make_cable a b
	assert_eq "$("$@" ./count a b)" 'sent 10000, received 10000'
}

# Runs in the guest. Its kernel calls the modprobe of ./root, which knows only what DKMS installed.
load_on_first_use()
{
	set -e
	modprobe veth
	rmmod dctest
	mount -t proc proc root/proc
	mount -t sysfs sysfs root/sys
	printf '#!/bin/sh\nexec /usr/sbin/chroot %s/root /sbin/modprobe "$@"\n' "$PWD" >/run/modprobe
	ip link add name a up type veth peer name b
	ip link set dev b up

	echo 'blacklist dctest' >root/etc/modprobe.d/dctest.conf
	chroot root dctest ports >/dev/null
	[[ ! -d /sys/module/dctest ]]
	rm root/etc/modprobe.d/dctest.conf
	chroot root dctest send --ports a,b --count 1000 --rate 2kpps --json
	[[ -d /sys/module/dctest ]]
}

test_destdir_holds_everything_and_uninstall_nothing()
{
	local stage="$PWD/a stage" where=(PREFIX=/opt/dc LIBDIR=/opt/dc/lib64) file

	umask 077
	make_built install DESTDIR="$stage" "${where[@]}"
	for file in bin/dctest lib64/libdctest.so{,.0} include/{dctest,linux}/dctest.h \
		share/{man/man1/dctest-send.1,bash-completion/completions/dctest,doc/dctest/README.md}; do
		[[ -e $stage/opt/dc/$file ]] || fail "$file is missing"
	done
	grep -qx "PACKAGE_VERSION=$("$DCTEST" --version | cut -d ' ' -f 2)" "$stage"/usr/src/*/dkms.conf
	assert_eq "$(PKG_CONFIG_PATH=$stage/opt/dc/lib64/pkgconfig pkg-config --libs libdctest | xargs)" \
		'-L/opt/dc/lib64 -ldctest'
	assert_eq "$(find "$stage"/*/* ! -perm -o=r)" '' 'what others cannot read'

	make_built uninstall DESTDIR="$stage" "${where[@]}"
	assert_eq "$(find "$stage" ! -type d)" '' 'what is left'
}

exported_calls()
{
	nm -D --defined-only "$DCTEST_BUILD/libdctest.so" | sed -n 's/.* T \(.*\)@@.*/\1/p' | sort
}

test_the_library_exports_just_what_its_headers_declare()
{
	diff <(exported_calls) <(sed -n '/^typedef/d; s/^[a-z].*\b\(dctest_[a-z_]*\)(.*/\1/p' \
		"$DCTEST_SOURCE"/include/dctest/*.h | sort)
}

test_the_manual_names_every_call_and_netlink_command()
{
	local name

	for name in $(exported_calls); do
		grep -qF "\`$name()\`" "$DCTEST_SOURCE/Documentation/library.md" || fail "no $name"
	done
	while read -r name; do
		grep -qF "| \`$name\` |" "$DCTEST_SOURCE/Documentation/netlink.md" || fail "no $name"
	done < <(grep -oP '^\tDCTEST_CMD_\K\w+' "$DCTEST_SOURCE/include/uapi/dctest.h")
}

test_warnings_are_errors_only_as_tested()
{
	flags()
	{
		make -n -C "$DCTEST_SOURCE" BUILD="$PWD/b" "$@" "$PWD/b/cli/main.o" | grep -c Werror || true
	}
	assert_eq "$(flags)" 1
	assert_eq "$(flags CC=clang) $(flags CFLAGS=-O3) $(flags WERROR=)" '0 0 0'
}

# The commit has the files as they are now. Another compiler builds them, unoptimised to save time.
test_a_clone_installs_under_a_prefix()
{
	git init -q --bare origin.git
	git -C "$DCTEST_SOURCE" --git-dir="$PWD/origin.git" --work-tree=. add .
	git --git-dir=origin.git --work-tree=. -c user.name=test -c user.email= commit -qm all
	git clone -q "file://$PWD/origin.git" clone
	make -s -j"$(nproc)" -C clone install PREFIX="$PWD/prefix" DKMS=no CC=clang CFLAGS=-O0 >/dev/null
	rm -rf clone

	measures prefix/bin/dctest
	builds_example env PKG_CONFIG_PATH="$PWD/prefix/lib/pkgconfig" LD_LIBRARY_PATH="$PWD/prefix/lib"
	assert_match "$(env -u MANPATH PATH="$PWD/prefix/bin:$PATH" man -w dctest send)" "^$PWD/prefix/"
}

test_make_install_hands_the_module_to_dkms()
{
	make_root
	share "$DCTEST_SOURCE"
	share "$DCTEST_BUILD"
	# First with only a kernel that is too old, and then again over that installation.
	mv "root/lib/modules/$release" root/lib/modules/5.10.0
	expect_exit 0 in_root make -s -C "$DCTEST_SOURCE" BUILD="$DCTEST_BUILD" install
	assert_match "$(in_root dkms status)" '^dctest/[0-9.]+: added$'
	mv root/lib/modules/5.10.0 "root/lib/modules/$release"
	in_root make -s -C "$DCTEST_SOURCE" BUILD="$DCTEST_BUILD" install
	assert_match "$(in_root dkms status)" "^dctest/[0-9.]+, $release, x86_64: installed$"
	assert_match "$(in_root modprobe -S "$release" -R net-pf-16-proto-16-family-dctest)" '^dctest$'
	builds_example in_root

	in_root make -s -C "$DCTEST_SOURCE" BUILD="$DCTEST_BUILD" uninstall
	assert_eq "$(in_root dkms status)" ''
	assert_eq "$(find root/{usr/src,lib/modules} layer/upper/usr/local ! -type d -path '*dctest*' \
		-printf '%P\n' | grep -v "^$release/build")" ''
}

# One case, since the packages are built from nothing.
test_packages_install_and_the_module_loads_itself()
{
	make -s -C "$DCTEST_SOURCE" BUILD="$PWD" deb >/dev/null
	# Nobody is named as the maintainer until MAINTAINER is given.
	lintian --allow-root --fail-on error,warning --suppress-tags bogus-mail-host deb/*.deb

	make_root
	mkdir root/tmp/ours
	cp deb/{dctest,dctest-dkms,libdctest0,libdctest-dev}_*.deb root/tmp/ours
	in_root dpkg --install --recursive /tmp/ours

	measures in_root dctest
	builds_example in_root
	in_root man -w dctest-throughput
	assert_match "$(in_root modinfo -k "$release" -F signer dctest)" DKMS

	BUILD=$DCTEST_BUILD expect_exit 0 "$DCTEST_SOURCE/selftests/vm/run" --kernel 6.1 \
		bash -c "$(declare -f load_on_first_use); load_on_first_use"
	assert_json stdout '[.ports[].engine] == ["kmod", "kmod"] and .results[0].rx_frames == 1000'

	in_root dpkg --purge dctest dctest-dkms libdctest0 libdctest-dev
	assert_eq "$(in_root dkms status)" ''
	assert_eq "$(find root/{usr/src,lib/modules} -name '*dctest*')" ''
}

run_cases
