# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck source=selftests/lib.sh
source "${BASH_SOURCE[0]%/*}/../lib.sh"

unset DCTEST_PORTS

# save FILE SETTINGS COMMAND OPTION...: a result of the model switch, whatever its verdict.
save()
{
	local status=0

	DCTEST_MODEL=$2 "$DCTEST_BUILD/dctest-model" "${@:3}" -o "$1" >table 2>stderr || status=$?
	[[ -s $1 ]] || fail "${*:3} wrote no result and exited with $status: $(<stderr)"
	echo "$status" >status
}

# search FILE SETTINGS OPTION...: the throughput of two ports.
search()
{
	save "$1" "buffer-frames=16 $2" throughput --ports m1,m2 --size 64,128 --duration 1ms "${@:3}"
}

# xpath FILE EXPRESSION: the page is XML too, so this reads both it and JUnit.
xpath()
{
	xmllint --nonet --xpath "$2" "$1"
}

# has FILE COUNT PATH
has()
{
	assert_eq "$(xpath "$1" "count($3)")" "$2" "the number of $3"
}
