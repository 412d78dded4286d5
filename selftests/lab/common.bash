# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck source=selftests/lib.sh
source "${BASH_SOURCE[0]%/*}/../lib.sh"

# shellcheck disable=SC2034
examples=$DCTEST_SOURCE/examples

# Labs are found by name in a network namespace, and a case has its own. A lab that is up outlives
# the case's session, though.
take_labs_down()
{
	local name

	for name in test other; do
		"$DCTEST" lab down $name 2>/dev/null || true
	done
}

# up_from FILE [NAME]
up_from()
{
	trap take_labs_down EXIT
	expect_exit 0 "$DCTEST" lab up "$1" --name "${2:-test}"
}

# up [NAME] <FILE
up()
{
	local name=${1:-test}

	cat >"$name.yaml"
	up_from "$name.yaml" "$name"
}

# on STATUS HOSTS COMMAND...
on()
{
	expect_exit "$1" "$DCTEST" lab exec --lab test "$2" -- "${@:3}"
}
