# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# With a poll queue, as by default, null_blk truly leaks on some kernels: blk_mq_register_hctx()
# adds each CPU's kobject under two queues, and only the second is ever put. The slab
# allocator's own count must agree with the watcher on that, with and without the queue.
. /guest/lib.sh

kernfs_nodes() {
	sleep 1
	echo 1 >/sys/kernel/slab/kernfs_node_cache/shrink
	cut -d ' ' -f 1 /sys/kernel/slab/kernfs_node_cache/objects
}

slab_count_agrees() {
	local before grown verdict
	param sdepot_watch modules null_blk
	load null_blk poll_queues="$1"
	rmmod null_blk
	verdict=$(cat "$D/watch.null_blk/verdict")
	param sdepot_watch modules ''

	before=$(kernfs_nodes)
	for _ in $(seq 60); do
		load null_blk poll_queues="$1"
		rmmod null_blk
	done
	grown=$(($(kernfs_nodes) - before))
	echo "# $verdict; 60 unwatched loads left $grown more sysfs nodes"
	[ "$verdict" = "$([ $grown -ge 120 ] && echo leaks || echo clean)" ]
}

load_drivers
rmmod null_blk
load sdepot
load sdepot_watch
check slab_count_agrees 0
check slab_count_agrees 1
