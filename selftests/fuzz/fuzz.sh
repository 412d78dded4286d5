#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short run of every fuzz target, from a fixed seed.
# shellcheck source=selftests/lib.sh
source "$(dirname "$0")/../lib.sh"

runs=50000
folder=$DCTEST_SOURCE/selftests/fuzz

write_seeds()
{
	local line count=0

	[[ -e $1 ]] || return 0
	while read -r line; do
		count=$((count + 1))
		printf '%b' "$line" >"corpus/$count"
	done < <(sed -E 's/#.*//; s/\s//g; /^$/d; s/../\\x&/g' "$1")
}

test_survives()
{
	mkdir corpus
	write_seeds "$folder/$1.seeds"
	# The ASan of clang 14 fails at random under the address randomization of newer kernels.
	expect_exit 0 setarch -R "$DCTEST_BUILD/selftests/fuzz/$1_fuzz" \
		-seed=1 -runs="$runs" -max_len=2500 -timeout=60 corpus
	assert_match "$(tail -n 1 stderr)" "^Done $runs runs"
}

mapfile -t targets < <(find "$folder" -name '*_fuzz.c' -printf '%f\n' | sed 's/_fuzz\.c$//' | sort)
run_cases "${targets[@]}"
