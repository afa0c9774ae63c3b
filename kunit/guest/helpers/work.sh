# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A load of file system, network and fork work, for tests and benchmarks of live stacks.

prepare_work() {
	load_drivers
	mkdir -p /mnt /www
	truncate -s 32M /tmp/disk
	mke2fs -F /tmp/disk >/dev/null
	mount -t ext4 -o loop /tmp/disk /mnt
	cp /guest/*.sh /bin/busybox /www
	ip link set lo up
	httpd -p 127.0.0.1:80 -h /www
}

work() {
	cp -r /guest /mnt/copy
	wget -q -O /mnt/copy/fetched http://127.0.0.1/busybox
	ping -q -c 3 -i 0.01 127.0.0.1 >/dev/null
	find /mnt /sys/module -type f | sort | tail -n 1 >/dev/null
	sync
	rm -r /mnt/copy
}
