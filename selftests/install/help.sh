#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The man pages, as man shows them, and completion, as an interactive bash does it.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=selftests/manual/list.bash
source "$DCTEST_SOURCE/selftests/manual/list.bash"

export LC_ALL=C.UTF-8 MANWIDTH=80

squeezed()
{
	tr -d ' \n'
}

test_every_command_has_a_page_with_all_of_its_help()
{
	local command words page pages=1 line

	"$DCTEST" help --man .
	while read -r command; do
		read -ra words <<<"$command"
		page=$(MANWIDTH=500 man -l "dctest-${command// /-}.1" | squeezed)
		while read -r line; do
			[[ $page == *"${line// /}"* ]] || fail "the page of $command lacks: $line"
		done < <("$DCTEST" "${words[@]}" --help | grep '^  ')
		pages=$((pages + 1))
	done < <(list_commands)
	((pages > 50)) || fail "only $pages pages"
	assert_eq "$(find . -name '*.1' | wc -l)" "$pages"
}

test_pages_format_without_warnings()
{
	local page

	"$DCTEST" help --man .
	for page in *.1; do
		assert_eq "$(groff -man -Tutf8 -ww -z "$page" 2>&1)" '' "what groff says of $page"
	done
	assert_match "$(lexgrog dctest-pfc-response.1)" '"dctest-pfc-response - Time how'
	expect_exit 2 "$DCTEST" help --man missing/
}

# typed TEXT...: what each line has become after a tab, by readline in a terminal.
typed()
{
	cat >bashrc <<-EOF
		source /usr/share/bash-completion/bash_completion
		source '$DCTEST_SOURCE/cli/options/completion.bash'
		PATH='${DCTEST%/*}':\$PATH
		unset HISTFILE
		bind -x '"\C-t": echo "\$READLINE_LINE|" >>lines; READLINE_LINE='
		touch ready
	EOF
	rm -f lines ready
	{
		wait_for test -e ready
		printf 'dctest %s\t\024' "$@"
		echo exit
	} | INPUTRC=/dev/null script -qec 'bash --rcfile bashrc -i' /dev/null >&2
	sed 's/^dctest //' lines
}

# completes [BEFORE AFTER]...
completes()
{
	local before=() after=()

	while (($#)); do
		before+=("$1") after+=("$2|")
		shift 2
	done
	assert_eq "$(typed "${before[@]}")" "$(printf '%s\n' "${after[@]}")"
}

test_completes_commands_and_options()
{
	completes thr 'throughput ' pf 'pfc ' 'pfc re' 'pfc response ' 'help back' 'help back-to-back ' \
		'help lab do' 'help lab down ' 'fcoe co' 'fcoe converged ' 'fcoe --rol' 'fcoe --role ' \
		'pfc response --pause-d' 'pfc response --pause-delay ' 'nonsense --j' 'nonsense --j' \
		'throughput --json --mes' 'throughput --json --mesh '
}

test_completes_values()
{
	touch flows.yml cluster.yaml
	make_cable left right
	completes 'send --mesh fu' 'send --mesh full ' 'send --mesh=fu' 'send --mesh=full ' \
		'send --random ports,a' 'send --random ports,addresses ' \
		'send --ports left,r' 'send --ports left,right ' 'ports le' 'ports left ' \
		'send --config fl' 'send --config flows.yml ' 'send -o fl' 'send -o flows.yml ' \
		'lab up cl' 'lab up cluster.yaml ' 'send --rate fl' 'send --rate fl'
}

test_quotes_a_port_name()
{
	ip link add 'odd;name' type veth peer name other
	completes 'ports od' 'ports odd\;name '
}

test_a_first_word_lists_its_commands()
{
	expect_exit 0 "$DCTEST" pfc --help
	assert_match "$(<stdout)" 'pfc headroom +Find.*pfc watchdog'
	expect_exit 0 "$DCTEST" help lab
	assert_match "$(<stdout)" 'lab up +Start'
	expect_exit 0 "$DCTEST" fcoe --help
	assert_match "$(<stdout)" 'fcoe converged +Check.*--role'
}

test_slips_get_a_hint()
{
	expect_exit 2 "$DCTEST" throughput --ports a b
	assert_match "$(<stderr)" "'b'.*--ports A,B"
	expect_exit 2 "$DCTEST" compare baseline.json
	assert_match "$(<stderr)" '^dctest: RESULT is missing'
	expect_exit 2 "$DCTEST" lab exec vm0 ping -c1 vm1
	assert_match "$(<stderr)" "put -- before 'ping'"
	expect_exit 2 "$DCTEST" lab exec vm0 --timeout 5 -- ping
	[[ $(<stderr) != *'put --'* ]] || fail "$(<stderr)"
}

test_help_shows_small_ranges_and_ends_quietly()
{
	expect_exit 0 "$DCTEST" send --help
	assert_match "$(<stdout)" 'code point; 0 to 63'
	exec 3> >(true)
	wait $!
	assert_eq "$(env --default-signal=PIPE "$DCTEST" help 2>&1 >&3)" ''
}

run_cases
