#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# timeout: 900
#
# Runs every dctest command of the README, the manual and the help, as it is written. scenes.bash
# says what each runs against, and files/ has the files that they name.
# shellcheck source=selftests/routing/common.sh
source "$(dirname "$0")/../routing/common.sh"
# shellcheck source=selftests/manual/list.bash
source "$DCTEST_SOURCE/selftests/manual/list.bash"
# shellcheck source=selftests/manual/scenes.bash
source "$DCTEST_SOURCE/selftests/manual/scenes.bash"

here=$DCTEST_SOURCE/selftests/manual

# What the pages' lines call.
sudo() { "$@"; }
build/dctest() { dctest "$@"; }
build/dctest-model() { "$DCTEST_BUILD/dctest-model" "$@"; }
dctest() (scene "$@")

# Runs the commands of standard input in order and in one folder, and names all that fail.
run_commands()
{
	local line failures=() status

	cp -R "$here"/files/. "$DCTEST_SOURCE/examples" .
	ln -s "$DCTEST" bin/dctest
	PATH=$PWD/bin:$PATH
	while read -r -u 3 line; do
		# Not as a condition, which would turn errexit off inside it.
		set +e
		trap - ERR
		(set -e && eval "$line") 4>&2 >log 2>&1
		status=$?
		set -e
		((status == 0)) && continue
		failures+=("$line")
		printf '+ %s\n' "$line" && tail -n 20 log
	done 3<&0 </dev/null
	((${#failures[@]} == 0)) || fail "these did not work: $(printf '\n%s' "${failures[@]}")"
}

test_commands_of()
{
	local words page=$DCTEST_SOURCE/Documentation/$1.md

	[[ $1 != README ]] || page=$DCTEST_SOURCE/README.md
	if [[ $1 != help ]]; then
		awk -f "$here/commands.awk" "$page" >commands
	else
		while read -ra words; do
			"$DCTEST" "${words[@]}" --help | awk -f "$here/commands.awk" | grep . ||
				fail "'${words[*]}' has no example"
		done < <(list_commands) >examples.txt
		# Unlike a page's commands, these do not build on each other.
		sed 's/^/rm -f -- *.json; /' examples.txt >commands
	fi
	[[ -s commands ]] || fail "no command was found"
	run_commands <commands
}

pages=(help)
for page in "$DCTEST_SOURCE"/{README,Documentation/*}.md; do
	[[ $suite_stage == case || ! $(awk -f "$here/commands.awk" "$page") ]] ||
		pages+=("$(basename "$page" .md)")
done
run_cases "${pages[@]}"
