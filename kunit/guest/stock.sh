# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The kernel's own modules that need no hardware.
. /guest/clean.sh

traffic() {
	ip addr add 10.9.0.1/24 dev "$1"
	ip link set "$1" up
	ping -q -c 2 -i 0.05 -W 1 10.9.0.1
	arping -q -c 1 -w 0 -I "$1" 10.9.0.2 || true
}

files() {
	cp -r /guest "$1/copy"
	mv "$1/copy/lib.sh" "$1/moved"
	sync
	cat "$1"/copy/* >/dev/null
	rm -r "$1/copy"
	umount "$1"
}

image() {
	rm -f /tmp/disk
	truncate -s 16M /tmp/disk
}

use_dummy() {
	ip link add d0 type dummy
	traffic d0
}

use_veth() {
	ip link add v0 type veth peer name v1
	ip link set v1 up
	traffic v0
}

use_tun() {
	ip tuntap add t0 mode tap
	traffic t0
	like_udev
	ip link del t0
}

use_bridge() {
	ip link add br0 type bridge
	ip link add p0 type veth peer name p1
	ip link set p0 master br0 up
	ip link set p1 up
	traffic br0
	ip link del p0
}

use_loop() {
	image
	losetup /dev/loop0 /tmp/disk
	blocks /dev/loop0
	losetup -d /dev/loop0
}

use_brd() {
	blocks /dev/ram0
}

use_null_blk() {
	blocks /dev/nullb0
}

use_ext4() {
	image
	mke2fs -F /tmp/disk
	mount -t ext4 -o loop /tmp/disk /mnt
	files /mnt
}

use_vfat() {
	image
	mkdosfs /tmp/disk
	mount -t vfat -o loop /tmp/disk /mnt
	files /mnt
}

use_overlay() {
	mkdir -p /layers
	mount -t tmpfs none /layers
	mkdir /layers/lower /layers/upper /layers/work
	echo old >/layers/lower/file
	mount -t overlay -o lowerdir=/layers/lower,upperdir=/layers/upper,workdir=/layers/work none /mnt
	echo new >>/mnt/file
	files /mnt
	umount /layers
}

use_zram() {
	echo 8M >/sys/block/zram0/disksize
	blocks /dev/zram0
}

use_scsi_debug() {
	until [ -e /dev/sda ]; do sleep 0.1; done
	blocks /dev/sda
}

use_snd_dummy() {
	cat /proc/asound/cards /proc/asound/card0/pcm0p/info
	true </dev/snd/controlC0
}

use_wireguard() {
	ip link add wg0 type wireguard
	ip addr add 10.9.0.1/24 dev wg0
	ip link set wg0 up
	ping -q -c 1 -W 1 10.9.0.2 || true
}

use_dummy_hcd() {
	grep Dummy /sys/bus/usb/devices/usb1/product
}

use_vgem() {
	true </dev/dri/card0
}

use_i2c_stub() {
	i2cset -y 0 0x50 1 0x42
	[ "$(i2cget -y 0 0x50 1)" = 0x42 ]
}

use_mac80211_hwsim() {
	traffic wlan0
}

use_binfmt_misc() {
	mount -t binfmt_misc none /mnt
	echo ':t:E::xyz::/bin/true:' >/mnt/register
	touch /tmp/a.xyz
	chmod +x /tmp/a.xyz
	/tmp/a.xyz || true
	umount /mnt
}

use_softdog() {
	echo V >/dev/watchdog
}

mkdir /mnt
all_are_clean "$@"
