#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# dctest http, against nginx and against servers that misbehave.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/http/common.sh
source "$(dirname "$0")/common.sh"

plain=http://127.0.0.1:8080
secure=https://127.0.0.1:8443

http()
{
	expect_exit "$1" "$DCTEST" http --json --timeout 20s "${@:2}"
}

row()
{
	assert_json stdout ".results[0] | $1"
}

has_lines()
{
	(($(wc -l <access.log) == $1))
}

# The log has a line for each request, and is then emptied.
agrees_with_log()
{
	row '.errors == 0 and .requests > 0'
	wait_for 5 has_lines "$(jq '.results[0].requests' stdout)"
	mv access.log logged
	kill -USR1 "$server"
	wait_for test -e access.log
}

# The ways of waiting that this kernel allows.
pollers()
{
	echo epoll
	[[ $(cat /proc/sys/kernel/io_uring_disabled 2>/dev/null) == [12] ]] || echo auto
}

test_counts_equal_the_access_log()
{
	local io

	start_nginx 'access_log access.log brief; keepalive_requests 50;'
	for io in $(pollers); do
		http 0 "$plain/" --io "$io" -c 20 --threads 2 --duration 500ms
		agrees_with_log
		http 0 "$secure/large" --io "$io" --ca cert.pem -c 3 --count 20
		row '.requests == 20 and .body_bytes == 20000000'
		agrees_with_log
	done
	http 0 "$plain/" --keep-alive off --count 100
	row '.connects == 100'
	agrees_with_log
	assert_eq "$(cut -d ' ' -f 1 logged | sort -u | wc -l)" 100 connections
	http 0 "$plain/" --rate 1000 --duration 200ms --threads 2
	row '.requests == 200'
	agrees_with_log
}

test_methods_bodies_and_statuses()
{
	start_nginx 'access_log access.log brief; client_max_body_size 0;
		location /chunked { default_type text/html; ssi on; alias large; }'
	http 0 "$plain/chunked" --count 3
	row '.errors == 0 and .body_bytes == 3000000'
	http 0 "$plain/large" -X HEAD --count 5 -c 1
	row '.errors == 0 and .body_bytes == 0 and .connects == 1'
	http 0 "${plain/\/\//\/\/me:p%40ss@}/?a=b" --body hello --count 1
	wait_for grep -q "POST /?a=b HTTP/1.1 5 Basic $(printf me:p@ss | base64)" access.log
	http 3 "$plain/missing" --count 5
	row '.bad_statuses == 5 and .requests_per_s == 0 and .latency_mean_ns == null'
	http 0 "$plain/missing" --count 5 --status 404
}

test_large_uploads()
{
	local io

	start_serve
	head -c 20000000 /dev/zero >body
	for io in $(pollers); do
		http 0 "$plain/bytes/7" --io "$io" --body-file body --count 3 -c 1
		row '.errors == 0 and .body_bytes == 21 and .connects == 1'
	done
}

test_certificates()
{
	start_nginx 'access_log off; listen 127.0.0.2:8443 ssl;'
	http 3 "$secure/"
	assert_match "$(<stderr)" 'bad certificate.*issuer is unknown.*--ca'
	http 3 https://127.0.0.2:8443/ --ca cert.pem
	assert_match "$(<stderr)" 'bad certificate.*does not match'
	http 3 https://127.0.0.1:8080/
	assert_match "$(<stderr)" 'no TLS handshake'
	http 0 "$secure/" --insecure --count 1
	assert_json stdout '.summary.certificate_verified == false'
}

# One worker serves 50 requests a second, so request N of 100 a second is 10 N ms late.
test_a_schedule_is_timed_from_the_plan()
{
	start_serve --workers 1 --service-time 20ms
	http 0 "$plain/" --rate 100 --count 30 -c 1
	row '.requests == 30 and .latency_max_ns >= 310e6 and .latency_mean_ns >= 165e6'
}

# rogue ERROR-KEY TOOL-ARGUMENT...: three requests all end in that kind of error, or all succeed.
rogue()
{
	local io tool status=3 timeout=20s

	[[ $1 != timeouts ]] || timeout=100ms
	[[ $1 != body_bytes ]] || status=0
	"$DCTEST_BUILD/selftests/http/rogue_tool" "${@:2}" &
	tool=$!
	wait_for is_listening 8080
	for io in $(pollers); do
		http "$status" "$plain/" --io "$io" --count 3 -c 3 --timeout "$timeout"
		row ".requests == 3 and .$1 == 3 and .errors == $status"
	done
	kill "$tool"
	wait "$tool" || true
}

# peak_kb REQUESTS: ASan would hold on to what is freed.
peak_kb()
{
	ASAN_OPTIONS=${ASAN_OPTIONS-}:quarantine_size_mb=0 /usr/bin/time -f %M -o peak \
		"$DCTEST" http "$plain/" -c 32 --threads 1 --count "$1" --timeout 20s --json >stdout
	row ".requests == $1 and .errors == 0"
	cat peak
}

# Eight bytes for each request would be 2.4 MB.
test_memory_does_not_grow_with_requests()
{
	local few many

	start_serve
	few=$(peak_kb 3000)
	many=$(peak_kb 300000)
	((many - few < 1500)) || fail "memory grew from $few to $many kB"
}

test_servers_that_misbehave()
{
	local ok=$'HTTP/1.1 200 OK\r\n' crlf=$'\r\n'

	rogue timeouts hang ''
	rogue timeouts repeat "${ok}Transfer-Encoding: chunked$crlf$crlf" "1${crlf}x$crlf"
	rogue closed_early close "${ok}Content-Length: 9$crlf${crlf}x"
	rogue malformed repeat "$ok" "Endless: $(printf %01000d 0)$crlf"
	rogue malformed repeat '' "HTTP/1.1 100 $(printf %01000d 0)$crlf$crlf"
	rogue malformed hang "SSH-2.0$crlf"
	rogue body_bytes close "HTTP/1.1 100 Continue$crlf$crlf$ok${crlf}x"
}

refused()
{
	http "$1" "${@:3}"
	assert_match "$(<stderr)" "$2"
	assert_eq "$(wc -l <stderr)" 1 lines
}

# No route leads out of this namespace, so no name server can be asked.
test_bad_input()
{
	refused 3 'Connection refused' "$plain/"
	RES_OPTIONS='attempts:1 timeout:1' refused 3 'cannot resolve' http://none.invalid/
	refused 2 'must start with' 127.0.0.1
	refused 2 'host is missing' http:///
	refused 2 'port is not' http://127.0.0.1:99999/
	refused 2 'control character' "$plain/"$'\r\nX: y'
	refused 2 'line break' "$plain/" -H $'A: b\r\nC: d'
	refused 2 'not a method' "$plain/" -X 'GET /'
	refused 2 'follows from the body' "$plain/" -H 'content-length: 1'
	refused 2 'larger than 64 MiB' "$plain/" --body-file /dev/zero
	refused 2 'no network namespace' "$plain/" --netns nowhere
}

test_secrets_stay_out_of_results()
{
	start_serve
	http 0 'http://me:secret1@127.0.0.1:8080/?key=secret2' --count 1 -H 'Cookie: secret3' \
		-HA:secret4 --header=B:secret5 --body secret6 --body=secret7 -o r.json -o r.csv
	assert_json r.json '.summary.url == "http://***@127.0.0.1:8080/?***"'
	expect_exit 1 grep 'secret[0-9]' r.json r.csv
}

run_cases
