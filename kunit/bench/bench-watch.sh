# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What a kmalloc and kfree pair costs. An argument names the peer that this boot has switched on.
. /guest/lib.sh

row() {
	printf '%-40s %10s\n' "$1" "$(param bench_pair cost)"
}

echo "$(uname -r), instructions for a kmalloc and a kfree"
load bench_pair
await_quiet
row "${1:-untouched}"
[ $# = 0 ] || exit 0
load sdepot
load sdepot_watch
row 'with nothing watched'
param sdepot_watch modules sdepot
row 'beside a watched module'
param sdepot_watch modules bench_pair
row 'inside a watched module'
