# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# An allocation event with its stack: ours, watcher and all, beside ftrace's.
. /guest/lib.sh

T=/sys/kernel/tracing
PAIRS=20000 # by one reading of each cost

row() {
	awk -v what="$1" -v a="$2" -v b="$3" 'BEGIN { printf "%-40s %10d %10d %8.2fx\n", what, a, b, b / a }'
}

heading instructions
load bench_pair
await_quiet
untouched_alloc=$(param bench_pair alloc_cost)
untouched=$(param bench_pair cost)

mount -t tracefs none $T
echo 16384 >$T/buffer_size_kb
echo 1 >$T/options/stacktrace
echo 1 >$T/events/kmem/kmalloc/enable
their_alloc=$(($(param bench_pair alloc_cost) - untouched_alloc))
their_bytes=$(awk '{ n[$1] = $2 } END { print 2 * n["bytes:"] / n["entries:"] }' $T/per_cpu/cpu0/stats)
echo 1 >$T/events/kmem/kfree/enable
theirs=$(($(param bench_pair cost) - untouched))
echo 0 >$T/events/kmem/enable

load sdepot
load sdepot_trace ledger=watch.bench_pair features=0
load bench_notes
idle=$(param bench_notes cost)
load sdepot_watch modules=bench_pair
exec 3<"$D/trace/events"
our_alloc=$(($(param bench_pair alloc_cost) - untouched_alloc))
ours=$(($(param bench_pair cost) - untouched))
param sdepot_trace stop 1
# The kernel's ring buffer puts four bytes before each event.
our_bytes=$(($(wc -c <&3) / 2 / PAIRS + 4))

row 'an allocation event' $our_alloc $their_alloc
row 'with the event of its free' $ours $theirs
row 'buffer bytes for an allocation' $our_bytes "$their_bytes"
echo "a label and a marker while nothing records: $idle"
