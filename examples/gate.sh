#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A CI job that runs a test and fails if it does worse than a baseline:
#
#	examples/gate.sh [--record] BASELINE COMMAND [OPTION...]
#
#	examples/gate.sh --record baseline.json throughput --ports eth1,eth2
#	examples/gate.sh baseline.json throughput --ports eth1,eth2 --label "commit=$COMMIT"
#
# It exits as dctest does: 0 passed, 1 regressed, 2 bad input, 3 inconclusive. An inconclusive run
# is tried ATTEMPTS times (3); a regression never is. TOLERANCE is that of dctest compare (5%).
# REPORTS is the folder (reports) for the result and the comparison, as JSON, HTML and JUnit XML.
set -euo pipefail

dctest=${DCTEST:-dctest}
reports=${REPORTS:-reports}
record=false

die()
{
	echo "${0##*/}: $*" >&2
	exit 2
}

if [[ ${1-} == --record ]]; then
	record=true
	shift
fi
(($# >= 2)) || die "give a baseline and a dctest command, such as: baseline.json throughput"
baseline=$1
shift
# A baseline that went missing must not make a job pass.
$record || [[ -f $baseline ]] || die "$baseline is missing; make it with --record"
# Nor must the result take its place, and be held against itself.
[[ ! $baseline -ef $reports/result.json ]] || die "each run replaces $baseline; keep a copy of it"

attempt()
{
	local reference=$baseline name

	for name in result comparison; do
		rm -f "$reports/$name".{json,html,xml}
	done
	"$dctest" "$@" -o "$reports/result.json" -o "$reports/result.html" \
		-o "$reports/result.xml" || return
	# A result that is inconclusive against itself, such as a lower bound, is no baseline.
	$record && reference=$reports/result.json
	"$dctest" compare --tolerance "${TOLERANCE:-5%}" -o "$reports/comparison.json" \
		-o "$reports/comparison.html" -o "$reports/comparison.xml" \
		-- "$reference" "$reports/result.json"
}

mkdir -p "$reports"
status=3
for ((left = ${ATTEMPTS:-3}; left > 0 && status == 3; left--)); do
	status=0
	attempt "$@" || status=$?
done
if $record && ((status == 0)); then
	"$dctest" report "$reports/result.json" -o "$baseline" >/dev/null
	echo "Recorded $baseline"
fi
exit "$status"
