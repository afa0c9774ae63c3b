# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The files, as a user meets them. The argument is the length of the long listing.
. /guest/lib.sh

fresh() {
	puppet destroy
	puppet create "${1:-0}"
}

# write FORMAT [ARGUMENT]: one write to lookup.
write() {
	# shellcheck disable=SC2059
	printf "$@" >/tmp/input
	dd if=/tmp/input of="$D/puppet/lookup" bs=64k status=none
}

by_id() {
	dd if="$D/puppet/by_id" bs=1M skip="$1" status=none
}

stats_show_each_depot() {
	fresh
	puppet fill 10
	grep -E '^puppet +10 +[0-9]+ +67108864 +0 ' "$D/stats"
	[ "$(stat_of puppet stacks)" = 10 ]
	[ "$(grep -cvE '^[a-z_]+: [0-9]+$' "$D/puppet/stats")" = 0 ]
}

lookup_names_the_frames() {
	fresh
	puppet capture
	lookup puppet "$(param puppet id)" >/tmp/stack
	grep -E '^  run\+0x[0-9a-f]+/0x[0-9a-f]+ \[puppet\]$' /tmp/stack
	grep -E '^  vfs_write\+0x[0-9a-f]+/0x[0-9a-f]+$' /tmp/stack
	echo | cat /tmp/stack - | cmp - "$D/puppet/stacks"
	by_id "$(param puppet id)" | cmp - /tmp/stack
	puppet print
	dmesg | grep -F "$(sed -n 2p /tmp/stack)"
}

ids_are_read_as_people_type_them() {
	fresh
	puppet fill 1
	other=$(param puppet id)
	until printf %x "$(param puppet id)" | grep '[a-f]' && [ "$(param puppet id)" != "$other" ]; do
		puppet fill 1
	done
	id=$(param puppet id)
	for form in '%d' '%d\n' '%d\r\n' '  %d\t\n' '\n\n%d\n\n' '00%d' '0x%x' '0X%X\r\n' ' 0x000%X '; do
		write "$other"
		write "$form" "$id"
		[ "$(head -n 1 "$D/puppet/lookup")" = "id $id" ]
	done
}

errors_tell_which() {
	fresh
	fails_with 'No data' cat "$D/puppet/lookup"
	puppet fill 500
	for text in abc -8 '8 9' 0x 8.0 '\n' '8\0009'; do
		fails_with 'Invalid argument' write '%b' "$text"
	done
	fails_with 'No such file' write 0
	fails_with 'No such file' write 999999
	fails_with 'out of range' write 4294967304
	fails_with 'too long' write '%5000d' 8
	# A failed write must not leave the last good answer in its place.
	fails_with 'too long' cat "$D/puppet/lookup"
	fails_with 'No such file' by_id 999999
}

open_files_keep_their_own_answers() {
	exec 3<>"$D/puppet/lookup" 4<>"$D/puppet/lookup"
	first=$(param puppet id)
	puppet fill 1
	echo "$first" >&3
	param puppet id >&4
	[ "$(head -n 1 <&3)" = "id $first" ]
	[ "$(head -n 1 <&4)" = "id $(param puppet id)" ]
}

no_address_is_shown() {
	fresh
	puppet nameless 300
	grep -x '  (truncated)' "$D/puppet/stacks"
	[ "$(grep -cx '  ?' "$D/puppet/stacks")" = 255 ]
	puppet capture
	cat "$D/puppet/stacks" >/tmp/all
	lacks '[0-9a-f]{8}' /tmp/all
}

only_root_may_look() {
	mkdir -p /etc
	echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
	chmod 755 /sys/kernel/debug
	su nobody -c "ls $D/puppet"
	for file in "$D"/stats "$D"/unwinder "$D"/*/*; do
		fails_with 'Permission denied' su nobody -c "cat $file"
	done
}

long_listing_streams() {
	fresh 200000000
	puppet fill "$1"
	slab() { awk '/^(Slab|VmallocUsed)/ { sum += $2 } END { print sum }' /proc/meminfo; }
	before=$(slab)
	exec 3<"$D/puppet/stacks"
	[ "$(cat <&3 | tr -cd i | wc -c)" = "$1" ]
	[ $(($(slab) - before)) -lt 4096 ]
}

# Each pass waits for expedited grace periods, so a trace of those shows who makes it.
memory_reclaim_leaves_the_pass_to_a_worker() {
	local tracing=/sys/kernel/tracing empty
	# shellcheck disable=SC2317
	shrunk() { [ "$(stat_of puppet stacks)" = 0 ] && [ "$(stat_of puppet bytes)" -lt $((2 * empty)) ]; }
	puppet destroy
	puppet create 0
	empty=$(stat_of puppet bytes)
	param puppet counted 1
	puppet fill 30000
	param puppet counted 0
	puppet put-all-but-every 0
	[ "$(stat_of puppet bytes)" -gt $((4 * empty)) ]

	mount -t tracefs none $tracing
	echo synchronize_rcu_expedited >$tracing/set_ftrace_filter
	echo function >$tracing/current_tracer
	puppet exhaust-memory
	soon shrunk
	grep synchronize_rcu_expedited $tracing/trace >/tmp/waiters
	echo nop >$tracing/current_tracer
	umount $tracing
	# On older kernels the workqueue's rescuer has the queue's name.
	[ "$(grep -cvE '^ *(kworker|sdepot_shrink)' /tmp/waiters)" = 0 ]
}

shrinker_gives_memory_back() {
	fresh
	empty=$(stat_of puppet bytes)
	param puppet counted 1
	puppet fill 20000
	param puppet counted 0
	puppet put-all-but-every 0
	shrink
	[ "$(stat_of puppet bytes)" -le $((empty + 65536)) ]
	fails_with 'Stale' write "$(param puppet id)"

	puppet fill 20000
	full=$(stat_of puppet bytes)
	shrink
	[ "$(stat_of puppet bytes)" -lt "$full" ]
	puppet verify
}

destroy_with_files_open_and_work_pending() {
	fresh
	exec 3<"$D/puppet/stacks" 4<>"$D/puppet/lookup"
	puppet fill-atomic 3000
	dd bs=10 count=1 <&3
	puppet destroy
	[ ! -e "$D/puppet" ]
	fails_with 'Input/output' dd bs=64k <&4
	rmmod puppet
	fails_with 'unavailable' rmmod sdepot
	load puppet
}

lockdown_leaves_all_but_lookup() {
	fresh
	puppet capture
	mount -t securityfs security /sys/kernel/security
	echo confidentiality >/sys/kernel/security/lockdown
	fails_with 'not permitted' write 8
	grep puppet "$D/stats"
	[ "$(stat_of puppet stacks)" = 1 ]
	grep vfs_write "$D/puppet/stacks"
	by_id "$(param puppet id)" | grep vfs_write
}

load sdepot
load puppet
check stats_show_each_depot
check lookup_names_the_frames
check ids_are_read_as_people_type_them
check errors_tell_which
check open_files_keep_their_own_answers
check no_address_is_shown
check only_root_may_look
check long_listing_streams "$1"
check memory_reclaim_leaves_the_pass_to_a_worker
check shrinker_gives_memory_back
check destroy_with_files_open_and_work_pending
if [ -d /sys/kernel/security ]; then
	check lockdown_leaves_all_but_lookup
fi
rmmod puppet
finish
[ ! -e "$D" ]
