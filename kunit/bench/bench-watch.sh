# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What a watch costs. An argument names the peer that this boot has switched on.
. /guest/lib.sh

# row TITLE: a kmalloc with its kfree, a call into bench_pair, a get with its put, and a round of mix.c.
row() {
	printf '%-44s %10s %10s %10s %10s\n' "$1" "$(param bench_pair cost)" "$(param bench_pair call_cost)" \
		"$(param bench_pair get_cost)" "$(mix)"
}

# Each watch starts afresh, with hooks that are already attached.
watch() {
	param sdepot_watch modules "$1"
	sleep 1
}

printf '%-44s %10s %10s %10s %10s\n' "$(uname -r), instructions" pair call get mix
ip link set lo up
load bench_pair
load_drivers
await_quiet
row "${1:-untouched}"
[ $# = 0 ] || exit 0
load sdepot
load sdepot_watch
row 'with nothing watched'
watch dummy
row 'beside a watched module'
watch bench_pair
row 'inside a watched module'
for live in 100000 1000000; do
	param bench_pair hold $live
	row "inside it, while it holds $live"
done
param bench_pair hold 0
# This records everyone's allocations too, but follows no references.
watch '*'
row 'with the whole kernel watched'
watch "dummy@$$"
row 'beside a module under "sdepot leaks"'
watch "bench_pair@$$"
row 'inside it'
