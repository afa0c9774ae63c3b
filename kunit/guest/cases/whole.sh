# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Scans of the whole kernel, on a machine that is hard at work.
. /guest/lib.sh
. /guest/watching.sh

scan_all() {
	param sdepot_watch scan '*'
	cat "$D/watch.*/verdict"
}

a_busy_kernel_loses_nothing() {
	for _ in 1 2 3; do
		mount -t ext4 /dev/ram0 /mnt
		cp -r /guest /bin/busybox /mnt
		ip link add v0 type veth
		ip link set v0 up
		[ "$(scan_all)" = clean ] || show_leaks '*'
		nothing_is_lost '*'
		is_clean '*'
		ip link del v0
		umount /mnt
	done
	echo "# $(stat_of 'watch.*' scan_bytes) bytes in $(stat_of 'watch.*' scan_ms) ms"
}

a_leak_shows_among_it_all() {
	load flood total=1000 live=1000
	load leaky
	[ "$(scan_all)" = leaks ]
	sites '*' leaky | grep -x 'leak_kmalloc direct slab [23] [23]00'
	sites '*' flood >/tmp/sites
	lacks ' direct ' /tmp/sites
}

ip link set lo up
load sdepot
load sdepot_watch 'modules=*'
load_drivers
mkdir /mnt
mke2fs /dev/ram0 >/dev/null
start_stress
check a_busy_kernel_loses_nothing
check a_leak_shows_among_it_all
