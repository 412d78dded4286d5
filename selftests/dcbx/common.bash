# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# same_as_tshark CAPTURE: each peer's row has what tshark finds in the peer's last advertisement.
same_as_tshark()
{
	"$DCTEST" dcbx --read "$1" --json >decoded
	tshark -r "$1" -Y 'lldp.time_to_live > 0' -T json --no-duplicate-keys 2>/dev/null |
		jq -f "$DCTEST_SOURCE/selftests/dcbx/tshark.jq" >expected
	# shellcheck disable=SC2016
	assert_json decoded '($tshark[0] | length > 0) and $tshark[0] ==
		([.results[] | with_entries(select(.key | in($tshark[0][0])))] | sort_by(.peer))' \
		--slurpfile tshark expected
}

# write_capture FILE HEX...: LLDP frames a second apart, each its source's last byte and its TLVs.
write_capture()
{
	local frame second=0

	for frame in "${@:2}"; do
		frame=${frame// /}
		# shellcheck disable=SC2001
		printf '%d.0\n0 %s\n' $((++second)) \
			"$(sed 's/../& /g' <<<"0180c200000e0200000000${frame:0:2}88cc${frame:2}")"
	done | text2pcap -q -t '%s.%f' - "$1" >/dev/null
}

# from N [TTL]: the start of such a frame.
from()
{
	printf '%02x 0207040200000000%02x 04020531 0602%04x' "$1" "$1" "${2:-120}"
}
