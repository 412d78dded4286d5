#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Requests for each second of the client's CPU time, beside wrk and h2load. Each has one thread, and
# nginx on loopback has another CPU. Opening the connections is part of the work.
# DCTEST_ROWS is a regular expression that chooses rows.
#
# runs-on: host
# shellcheck source=selftests/bench/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=selftests/http/common.sh
source "$(dirname "$0")/../http/common.sh"

cpu=$(($(nproc) - 1))

# per_cpu_second AWK-PROGRAM COMMAND...: the program finds the replies in the command's output.
per_cpu_second()
{
	local TIMEFORMAT='%3U + %3S' replies

	# A server of its own, with no work left over from the run before.
	start_nginx 'access_log off; keepalive_requests 1000000000; sendfile on;' >&2
	taskset -pc 0 "$server" >/dev/null
	{ time taskset -c "$cpu" "${@:2}" >output 2>errors; } 2>used || true
	kill -KILL "$server"
	wait "$server" 2>/dev/null || true
	replies=$(awk "$1" output)
	[[ $replies || $* == *h2load* ]] || fail "$(<errors)"
	calc %.0f "${replies:-0} / ($(<used))"
}

# These take URL CONNECTIONS SECONDS. Large replies are counted by their bytes, since with many
# connections most are unfinished at the end. Like the others, dctest does not wait for those.
# shellcheck disable=SC2016
{
	dctest_rate()
	{
		local count='/"body_bytes"/ { print $2 / 5 }'

		[[ $1 != *large ]] || count='/"body_bytes"/ { print $2 / 1e6 }'
		per_cpu_second "$count" timeout --foreground -s INT "$3" "$DCTEST" http "$1" -c "$2" \
			--duration 30s --threads 1 --timeout 30s --ca cert.pem --json
	}

	wrk_rate()
	{
		local count='/requests in/ { print $1 }'

		[[ $1 != *large ]] ||
			count='/requests in/ { print $5 * 1024 ^ (($5 ~ /GB/) + ($5 ~ /[GM]B/) + 1) / 1e6 }'
		per_cpu_second "$count" wrk -t 1 -c "$2" -d "$3" --timeout 30 "$1"
	}

	h2load_rate()
	{
		local count='/^requests:/ { print $8 }'

		[[ $1 != *large ]] || count='/^traffic:/ { print substr($(NF - 1), 2) / 1e6 }'
		# It never ends if a connection is still opening when its time is up.
		per_cpu_second "$count" timeout --foreground $(($3 + 2)) h2load --h1 -c "$2" -D "$3" "$1"
	}
}

# versus LABEL OURS THEIRS [TARGET]
versus()
{
	if (($3)); then
		row "$1" "$2/s" "$3/s" "$(calc %.2fx "$2 / $3")" "${4:+$4x}" \
			"${4:+$(verdict "$2 / $3 >= $4")}"
	else
		row "$1" "$2/s" 'no replies' - "${4:+$4x}" "${4:+not compared}"
	fi
}

# beside LABEL TARGET URL CONNECTIONS SECONDS
beside()
{
	local i ours=() wrk=() h2load=() turns=$rounds

	[[ $1 =~ ${DCTEST_ROWS-} ]] || return 0
	# Rounds with many connections take too long to repeat unasked.
	(($4 < 1000)) || turns=${DCTEST_ROUNDS:-1}
	for ((i = 0; i < turns; i++)); do
		ours+=("$(dctest_rate "${@:3}")")
		wrk+=("$(wrk_rate "${@:3}")")
		h2load+=("$(h2load_rate "${@:3}")")
	done
	versus "$1, beside wrk" "$(median "${ours[@]}")" "$(median "${wrk[@]}")" "$2"
	versus "$1, beside h2load" "$(median "${ours[@]}")" "$(median "${h2load[@]}")"
}

bench_http()
{
	local plain=http://127.0.0.1:8080 secure=https://127.0.0.1:8443

	sysctl -qw net.core.somaxconn=16000 net.ipv4.tcp_max_syn_backlog=16000
	# Ten thousand sockets must not hold a megabyte each.
	sysctl -qw net.ipv4.tcp_wmem='4096 16384 262144'
	beside 'small, 10 connections' 1.2 "$plain/" 10 2
	beside 'small, 10,000 connections' 1.2 "$plain/" 10000 4
	beside '1 MB, 10 connections' 1 "$plain/large" 10 1
	beside '1 MB, 10,000 connections' 1 "$plain/large" 10000 2
	beside 'TLS, small, 10 connections' 1.2 "$secure/" 10 2
	beside 'TLS, small, 10,000 connections' 1.2 "$secure/" 10000 7
	beside 'TLS, 1 MB, 10 connections' 1 "$secure/large" 10 1
	beside 'TLS, 1 MB, 10,000 connections' 1 "$secure/large" 10000 7
}

run_benches
