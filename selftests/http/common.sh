# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Servers for the HTTP suites and benchmark. Source it after lib.sh.

nginx=$DCTEST_SOURCE/build/nginx/usr/sbin/nginx

is_listening()
{
	[[ $(ss -Hltn "sport = :$1") ]]
}

# start_serve [OPTION...]: on 127.0.0.1:8080, as process $server.
start_serve()
{
	"$DCTEST" serve --duration 100s "$@" >/dev/null &
	server=$!
	wait_for is_listening 8080
}

# start_nginx DIRECTIVES: serves this folder on 127.0.0.1:8080, and with TLS on 8443, as $server.
start_nginx()
{
	local kind

	[[ -x $nginx ]] || skip "nginx is missing; run selftests/packages test"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null
	head -c 1000000 /dev/zero >large
	{
		echo "daemon off; master_process off; user root root; pid nginx.pid;"
		echo "events { worker_connections 16000; multi_accept on; } http {"
		for kind in client_body proxy fastcgi uwsgi scgi; do
			echo "${kind}_temp_path $PWD/temp;"
		done
		echo "log_format brief '\$connection \$request \$content_length \$http_authorization';"
		echo "server { listen 127.0.0.1:8080 backlog=16000;"
		echo "listen 127.0.0.1:8443 ssl backlog=16000; ssl_protocols TLSv1.2 TLSv1.3;"
		echo "ssl_certificate $PWD/cert.pem; ssl_certificate_key $PWD/key.pem; root $PWD;"
		echo "location = / { return 200 'hello'; } $1 } }"
	} >nginx.conf
	ulimit -Sn "$(ulimit -Hn)"
	"$nginx" -p "$PWD" -c nginx.conf -e error.log &
	# shellcheck disable=SC2034
	server=$!
	wait_for is_listening 8443
}
