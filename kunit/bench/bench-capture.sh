# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. /guest/lib.sh
. /guest/work.sh

prepare_work
heading instructions
load sdepot
load bench_capture
for _ in $(seq 20); do work; done
rmmod bench_capture
awk '{ n[$1] = $2 } END { printf "frames that fell back: %.2f%%\n", 100 * n["fallbacks:"] / n["frames:"] }' \
	"$D/unwinder"
