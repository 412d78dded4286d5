# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Frames in hexadecimal that owe nothing to dctest's builders.

bytes()
{
	printf '%b' "$(tr -d ' \t\n' <<<"$*" | sed 's/../\\x&/g')"
}

zeros()
{
	printf '%0*d' $((2 * $1)) 0
}

# Least significant byte first, as gzip, Ethernet and FCoE all have it.
crc()
{
	bytes "$@" | gzip -c | tail -c 8 | od -An -tx1 -N4
}

# write_pcap FILE FRAME...
write_pcap()
{
	local frame length

	{
		bytes a1b2c3d4 00020004 "$(zeros 8)" 0000ffff 00000001
		for frame in "${@:2}"; do
			length=$(printf %08x "$(bytes "$frame" | wc -c)")
			bytes "$(zeros 8)" "$length" "$length" "$frame"
		done
	} >"$1"
}

# fcoe_frame DESTINATION SOURCE FC-FRAME
fcoe_frame()
{
	echo "$1 $2 8906 $(zeros 13) 2e $3 $(crc "$3") 42000000"
}

# capture LINK COUNT: into frames.pcap, by a job that ends after so many frames.
capture()
{
	timeout 60 tcpdump -Z root -i "$1" --immediate-mode -c "$2" -w frames.pcap "${@:3}" 2>tcpdump.log &
	wait_for grep -qs listening tcpdump.log
}

# forwarder PORT OPTION...: in the background, as the job $forwarder, into forwarder.json.
forwarder()
{
	"$DCTEST" fcoe --role fcf --engine packet --ports "$1" -o forwarder.json "${@:2}" \
		>forwarder.txt 2>forwarder.log &
	# shellcheck disable=SC2034
	forwarder=$!
	wait_for 60 grep -qs 'is ready' forwarder.log
}
