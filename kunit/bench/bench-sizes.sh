# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What grows with a ledger's size. The arguments are the sizes.
. /guest/lib.sh

# listing FILE SIZE: the instructions for each stack.
listing() {
	local start
	start=$(param bench_sizes now)
	cat "$D/sizes/$1" >/dev/null
	echo $((($(param bench_sizes now) - start) / $2))
}

row() {
	printf '%8s %10s %16s %10s %10s %12s\n' "$@"
}

await_quiet
load sdepot
echo "$(uname -r), instructions; a listing's are for each stack"
row stacks get+put record+release stacks allocs unload
for size in "$@"; do
	load bench_sizes nr="$size"
	[ "$(stat_of sizes live_allocs) $(stat_of sizes dropped)" = "$size 0" ]
	load bench_pair
	rmmod bench_pair
	row "$size" "$(param bench_sizes get_put)" "$(param bench_sizes record_release)" \
		"$(listing stacks "$size")" "$(listing allocs "$size")" "$(param bench_sizes unload)"
	rmmod bench_sizes
done
