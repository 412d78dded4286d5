#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short run of every fuzz target, from a fixed seed.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

folder=$DCTEST_SOURCE/selftests/fuzz

write_seeds()
{
	local line count=0

	[[ -e $1 ]] || return 0
	while read -r line; do
		count=$((count + 1))
		case $line in
		'' | \#*) ;;
		@*) cp "$DCTEST_SOURCE/${line#@}" "corpus/$count" ;;
		\"*) printf %b "${line#\"}" >"corpus/$count" ;;
		*) printf %b "$(sed -E 's/#.*//; s/\s//g; s/../\\x&/g' <<<"$line")" >"corpus/$count" ;;
		esac
	done <"$1"
}

test_survives()
{
	local runs

	runs=$(sed -n 's/^ \* runs: //p' "$folder/$1_fuzz.c")
	runs=${runs:-50000}
	mkdir corpus
	write_seeds "$folder/$1.seeds"
	# The ASan of clang 14 fails at random under the address randomization of newer kernels.
	expect_exit 0 setarch -R "$DCTEST_BUILD/selftests/fuzz/$1_fuzz" \
		-seed=1 -runs="$runs" -max_len=2500 -timeout=60 corpus
	assert_match "$(tail -n 1 stderr)" "^Done $runs runs"
}

mapfile -t targets < <(find "$folder" -name '*_fuzz.c' -printf '%f\n' | sed 's/_fuzz\.c$//' | sort)
run_cases "${targets[@]}"
