# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016,SC2086,SC2317
# --device. The arguments are the checks to run.
. /guest/fallible.sh

both_are_bound() {
	[ -e /sys/bus/pci/drivers/brittle/$EDU ] && [ -e /sys/bus/pci/drivers/brittle/$OTHER_EDU ]
}

a_device_is_judged_beside_another() {
	load brittle only=101
	exits 0 leaks --device "/sys/bus/pci/devices/$EDU/" -- test -e /sys/bus/pci/drivers/brittle/$EDU
	param brittle always 1
	exits 1 leaks --device 00:10.0 --repeat 2 brittle.ko
	said '^LEAKS: brittle leaked 154 bytes in 2 allocations'
	said 'brittle_probe  brittle\.c:[0-9]+'
	both_are_bound
}

it_is_bound_again_after_ctrl_c() {
	exits 130 leaks --device $EDU -- sh -c \
		"echo $EDU >/sys/bus/pci/drivers/brittle/unbind; kill -INT \$PPID; exec sleep 60"
	both_are_bound
	[ ! -e "$D/watch.brittle" ]
}

bad_devices_are_refused() {
	exits 2 leaks --device nothing
	said 'no device on a bus'
	exits 2 leaks --device 0000:00:00.0
	said 'has no driver'
	exits 2 leaks --device $EDU steady.ko
	said 'is driven by brittle'
}

a_built_in_driver_is_judged() {
	exits 0 leaks --device serio0
	said '^CLEAN: atkbd '
	said '^Covered: [1-9]'
	[ -e /sys/bus/serio/drivers/atkbd/serio0 ]
}

refused_since() {
	exits 2 leaks --device 0:0:0:0
	said "must not be unbound, since $1"
}

disks_in_use_are_refused() {
	load_drivers
	rmmod scsi_debug
	load scsi_debug num_parts=1 dev_size_mb=16 delay=0
	soon mkswap /dev/sda1
	swapon /dev/sda1
	refused_since 'sda1 is used for swap'
	swapoff /dev/sda1
	mkdir /tmp/disk
	mke2fs /dev/sda1 4096
	mount -t ext4 /dev/sda1 /tmp/disk
	refused_since 'sda1 is mounted on /tmp/disk'
	umount /tmp/disk
	/host/sbin/dmsetup --noudevsync create top --table '0 8192 linear /dev/sda1 0'
	mount -t ext4 /dev/dm-0 /tmp/disk
	refused_since 'sda1 is a part of dm-0, and dm-0 is mounted on /tmp/disk'
	umount /tmp/disk
	/host/sbin/dmsetup --noudevsync remove top
	# sd_remove() takes a runtime PM reference, and never puts it.
	exits '0 1' leaks --device /sys/class/block/sda
	said ': sd_mod leaked '
	soon test -e /sys/class/block/sda1
}

run_checks "$@"
