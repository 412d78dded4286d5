#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# dctest capacity, on recorded tables and on a server whose capacity is known.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/http/common.sh
source "$(dirname "$0")/common.sh"

table='Concurrency RPS ms2\n2 65.4 28.3\n20 175.6 111.0\n50 190.0 249.1\n100 196.5 494.2\n200 198.6 756.3\n'

# from STATUS TABLE [OPTION...]
from()
{
	printf %b "$2" >sweep.csv
	expect_exit "$1" "$DCTEST" capacity --from sweep.csv --target 5000 --json "${@:3}"
}

# 20 + 30 * (200 - 111) / (249.1 - 111) = 39.3, and 175.6 + 14.4 * 19 / 30 = 184.72.
gives_the_answer()
{
	from 0 "$1" --latency 200ms
	assert_json stdout '.summary | .max_concurrency == 39 and .servers == 28 and
		(.max_requests_per_s - 184.72 | fabs) < 1e-6 and .latency_statistic == "mean"'
}

test_tables_as_people_save_them()
{
	local semicolons=${table// /;}

	gives_the_answer "$table"
	gives_the_answer "${table// /,}"
	gives_the_answer "${table// /\\t}"
	gives_the_answer "${table//./,}"
	gives_the_answer "\xef\xbb\xbfRun 7 of 2026;;\r\n\r\n${semicolons//./,}"
	gives_the_answer '50, 190, 249.1\r2, 65, 28\r20, 175.6, 111\r'
	gives_the_answer '"Latency (s)","Users","Requests/s"\n0.028,2,65\n0.111,20,175.6\n0.2491,50,190\n'
	gives_the_answer 'Concurrency Requests per second Latency (ms)\n2 65 28\n20 175.6 111\n50 190 249.1'
	expect_exit 0 "$DCTEST" capacity --from sweep.csv -o own.csv
	assert_eq "$(grep -c '|.*o' stdout)" 6 'lines of the plots with points'
	gives_the_answer "$(<own.csv)"
}

# The steps of the table above, under the names and in the units of other tools.
test_names_and_units_of_columns()
{
	local seconds='\n2 65 0.028\n20 175.6 0.111\n50 190 0.2491'

	gives_the_answer "users,rps,latency (secs)${seconds// /,}"
	gives_the_answer "Concurrent users Requests per second Response time (s)$seconds"
	gives_the_answer 'vus;rps;latency_usec\n2;65;28\xc2\xa0000\n20;175,6;111\xe2\x80\xaf000\n50;190;249 100'
	gives_the_answer 'clients,Throughput (req/min),ms\n2,3900,28\n20,10536,111\n50,11400,249.1'
	gives_the_answer 'clients,kRPS,ms\n2,0.065,28\n20,0.1756,111\n50,0.19,249.1'
	gives_the_answer 'threads,connections,Time (s),Transfer/sec,Target rate,Requests/sec,Latency\n'\
'1,2,30,9,500,65,28\n2,20,30,9,500,175.6,111\n4,50,30,9,500,190,249.1'
}

test_percentiles_by_their_usual_names()
{
	local name rows='\n2,65,900,28\n20,175.6,950,111\n50,190,990,249.1'

	for name in p99 'p(99)' 99% '99th pct' latency_p99_ms; do
		from 0 "users,rps,p99.9,$name$rows" --percentile 99
		assert_json stdout '.summary.max_concurrency == 39'
		from 2 "users,rps,p99.9,$name$rows"
		assert_match "$(<stderr)" 'no column has the mean'
	done
	from 2 "users,rps,max ms,p99.9$rows" --percentile 99
}

test_any_column_of_errors_fails_a_step()
{
	local column none some

	for column in 'Error %=0.00%=0.40%' 'error rate=0=0.004' 'Failures/s=0.0=2.5' 'timeouts==1'; do
		IFS='=' read -r column none some <<<"$column"
		from 0 "users,rps,ms,errors,$column\n1,100,10,0,$none\n10,500,20,0,$none\n50,900,55,0,$some"
		assert_json stdout '.summary.max_concurrency == 10'
	done
}

test_bad_tables()
{
	local entry

	for entry in 'two or more rows=' 'csv:2: .*not a number=1 2 3\n2 x 4' 'twice=1 2 3\n1 2 3' \
		'thousands=1;1,234;3\n2;3;4' 'csv:1: expected=1 2\n3 4' 'UTF-16=1\0 \0' \
		'not a number=1 2 3\n2 -3 4' 'whole number=1.5 2 3' 'above 0=1 0 3' \
		'point as in 1.234=2;650;28,3\n20;1.750;111' \
		'columns 3 and 4 could both=users,rps,read ms,write ms\n1,2,3,4\n2,3,4,5' \
		"more than 256 cells=$(seq -s , 257)"; do
		from 2 "${entry#*=}"
		assert_match "$(<stderr)" "${entry%%=*}"
	done
	expect_exit 2 "$DCTEST" capacity --from /dev/zero
}

# doubts STATUS REASON TABLE
doubts()
{
	from "$1" "$3"
	assert_json stdout ".summary.servers == null and any(.checks[]; .reason | test(\"$2\"))"
}

test_assumptions_that_fail()
{
	doubts 3 flat '1 100 10\n10 101 99\n50 100 500'
	doubts 3 ragged '1 100 10\n10 500 20\n20 200 100\n50 600 150\n200 600 333'
	doubts 3 collapses '1 100 10\n10 500 20\n50 100 500'
	doubts 1 'over the limit' '1 4 250\n2 8 251'
	from 0 'users,rps,ms,errors\n1,100,10,0\n10,500,20,0\n50,900,55,1'
	assert_json stdout '.summary.max_concurrency == 10'
}

# 4 workers of 20 ms serve 200 a second, and 100 ms then holds 20 requests. A stall of the machine
# spoils a sweep, and so there are several.
test_a_known_server()
{
	start_serve --workers 4 --service-time 20ms
	for _ in 1 2 3 4 5; do
		"$DCTEST" capacity http://127.0.0.1:8080/ --latency 102ms --target 900 --steps 1,10 \
			--warm-up 100ms --window 300ms --monitor "$server" --json >result.json || continue
		jq -e '.summary | (.max_concurrency - 20 | fabs) <= 1 and .servers == 5 and
			(.max_requests_per_s - 200 | fabs) <= 10' result.json && break
	done
	assert_json result.json '.summary | .servers == 5 and .shared_machine and .keep_alive'
	assert_near "$(jq .summary.max_requests_per_s result.json)" 200 5
	assert_json result.json '.results[] | .server_resident_bytes > 0'
}

test_a_step_with_errors_fails()
{
	start_serve
	expect_exit 1 "$DCTEST" capacity http://127.0.0.1:8080/ --status 204 --target 1 --json \
		--warm-up 0 --window 20ms
	assert_json stdout '.summary.servers == null and .results[0].bad_statuses > 0'
}

test_the_monitor_names_the_resource()
{
	start_serve --service-time 10ms
	prlimit --pid "$server" --nofile=20
	"$DCTEST" capacity http://127.0.0.1:8080/ --steps 30 --max-connections 30 --warm-up 0 \
		--window 20ms --timeout 1s --latency 1ms --monitor "$server" \
		--json >result.json || true
	assert_json result.json '.results[-1] | .exhausted == "open-files" and .timeouts > 0'
}

run_cases
