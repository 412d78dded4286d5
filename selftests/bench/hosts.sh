#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Agents over real ssh: how soon 32 of them start, how close together they begin to send, and how
# long a million flows take to come back. All hosts, and both ends of ssh, share this machine.
#
# runs-on: host
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=selftests/hosts/common.bash
source "$(dirname "$0")/../hosts/common.bash"

hosts=32
remote_ports=$(seq -s , -f 'h%g:eth1' $hosts)

# seconds COMMAND...: the median of the rounds.
seconds()
{
	local i began times=()

	for ((i = 0; i < rounds; i++)); do
		began=$EPOCHREALTIME
		"$@" 2>log || fail "$(<log)"
		times+=("$(calc %.2f "$EPOCHREALTIME - $began")")
	done
	median "${times[@]}"
}

only_ssh()
{
	in_host ctl sh -c "seq -f h%g $hosts | xargs -P $hosts -I HOST ssh -F $PWD/ssh_config HOST true"
}

# Each sender's last 1,000 frames are the trial's.
first_frames_ms()
{
	awk -v hosts=$hosts 'NF { times[$2, ++count[$2]] = $1 }
		END {
			for (link in count) {
				time = times[link, count[link] - 999]
				if (!seen++ || time < first) first = time
				if (time > last) last = time
			}
			if (seen == hosts && first) printf "%.2f", (last - first) * 1000
		}' arrivals
}

all_arrived()
{
	(($(wc -l <arrivals) >= hosts * 1000))
}

bench_start()
{
	local ours tcpdump spread

	up_with_sshd $hosts 2>log
	ours=$(seconds from_ctl 0 pause --ports "$remote_ports" --priority 3 --quanta 1)
	row "$hosts agents log in, send, end; beside ssh alone" "$ours s" "$(seconds only_ssh) s" '' \
		'2 s' "$(verdict "$ours <= 2")"

	"$DCTEST" lab exec --lab test rack -- tcpdump -Z root -i any -Q in -s 64 -B 32768 -lnq -tt \
		udp and greater 900 >arrivals 2>tcpdump.log &
	tcpdump=$!
	wait_for grep -qs listening tcpdump.log
	from_ctl 0 send --ports "$remote_ports" --direction both --size 1000 --rate 100pps --count 1000 \
		--json 2>log || fail "$(<log)"
	assert_json stdout '.results[0] | .rx_frames == .tx_frames'
	wait_for all_arrived
	sleep 2
	kill $tcpdump
	spread=$(first_frames_ms)
	row "First frames of a 10 s trial, by tcpdump, within" "${spread:?} ms" '' '' '100 ms' \
		"$(verdict "$spread <= 100")"
}

# beside_sending FLOWS: the seconds that a test of a million frames spends on anything else.
beside_sending()
{
	local i began times=()

	for ((i = 0; i < rounds; i++)); do
		began=$EPOCHREALTIME
		from_ctl 0 send --ports eth1,h1:eth1 --flows "$1" --count 1M --json 2>log || fail "$(<log)"
		times+=("$(calc %.2f "$EPOCHREALTIME - $began - $(jq '.results[0].duration_s' stdout)")")
		assert_json stdout '.results[0].rx_frames == 1000000'
	done
	median "${times[@]}"
}

bytes_from_h1()
{
	in_host h1 cat /sys/class/net/eth0/statistics/tx_bytes
}

bench_read_out()
{
	local ours theirs before bytes

	up_with_sshd 1 2>log
	before=$(bytes_from_h1)
	ours=$(beside_sending 1M)
	bytes=$(($(bytes_from_h1) - before))
	theirs=$(beside_sending 1)
	row "Set up and read 1M remote flows; beside one" "$ours s" "$theirs s" \
		"$(calc '%+.2f s' "$ours - $theirs")"
	row "Bytes over ssh for each flow" "$(calc %.1f "$bytes / $rounds / 1e6")" '' ''
}

run_benches
