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

# The file system beneath stays mounted, with all that it has cached.
use_overlay() {
	if [ ! -d /layers ]; then
		mkdir /layers
		mke2fs /dev/ram2
		mount -t ext4 /dev/ram2 /layers
	fi
	mkdir -p /layers/lower /layers/upper /layers/work
	echo old >/layers/lower/file
	mount -t overlay -o lowerdir=/layers/lower,upperdir=/layers/upper,workdir=/layers/work none /mnt
	echo new >>/mnt/file
	files /mnt
}

use_zram() {
	echo 8M >/sys/block/zram0/disksize
	blocks /dev/zram0
}

use_scsi_debug() {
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

mirror() {
	local md=/sys/block/md0/md disk
	echo md0 >/sys/module/md_mod/parameters/new_array
	echo "$1" >$md/level
	echo none >$md/metadata_version
	if [ "$1" = raid10 ]; then
		echo 65536 >$md/chunk_size
		echo 258 >$md/layout # two near copies
	fi
	echo 2 >$md/raid_disks
	for disk in 0 1; do
		cat /sys/block/ram$disk/dev >$md/new_dev
		echo $disk >$md/dev-ram$disk/slot
	done
	echo 4096 >$md/component_size
	echo active >$md/array_state
	blocks /dev/md0
	echo clear >$md/array_state
}

use_raid1() {
	mirror raid1
}

use_mtdram() {
	blocks /dev/mtdblock0
}

use_sch_htb() {
	ip link add d1 type dummy
	/host/sbin/tc qdisc add dev d1 root handle 1: htb default 1
	/host/sbin/tc class add dev d1 parent 1: classid 1:1 htb rate 1mbit
	traffic d1
	ip link del d1
}

use_netconsole() {
	local target=/sys/kernel/config/netconsole/log
	ip link add d2 type dummy
	traffic d2
	mount -t configfs none /sys/kernel/config
	mkdir $target
	echo d2 >$target/dev_name
	echo 10.9.0.2 >$target/remote_ip
	echo 1 >$target/enabled
	echo '<3>sent by netconsole' >/dev/kmsg
	rmdir $target
	umount /sys/kernel/config
	ip link del d2
}

use_snd_aloop() {
	cat /proc/asound/Loopback/cable#0 /proc/asound/Loopback/pcm0p/info
	true </dev/snd/controlC1
}

use_bfq() {
	image
	losetup /dev/loop7 /tmp/disk
	echo bfq >/sys/block/loop7/queue/scheduler
	blocks /dev/loop7
	echo none >/sys/block/loop7/queue/scheduler
	losetup -d /dev/loop7
}

use_tcp_bbr() {
	echo bbr >/proc/sys/net/ipv4/tcp_congestion_control
	httpd -f -p 127.0.0.1:80 -h /bin &
	soon wget -O /dev/null http://127.0.0.1/busybox
	kill $!
	wait $! || true
	echo cubic >/proc/sys/net/ipv4/tcp_congestion_control
}

use_br_netfilter() {
	use_bridge
	ip link del br0
}

use_pktgen() {
	ip link add d3 up type dummy
	echo add_device d3 >/proc/net/pktgen/kpktgend_0
	echo count 100 >/proc/net/pktgen/d3
	echo start >/proc/net/pktgen/pgctrl
	grep 'pkts-sofar: 100' /proc/net/pktgen/d3
	ip link del d3
}

use_vcan() {
	ip link add can0 up type vcan
}

use_usbmon() {
	exec 4</dev/usbmon0
	echo 0 >/sys/bus/usb/devices/usb1/authorized
	echo 1 >/sys/bus/usb/devices/usb1/authorized
	exec 4<&-
}

use_esp4() {
	local ends='src 127.0.0.1 dst 127.0.0.1'
	# shellcheck disable=SC2086
	{
		ip xfrm state add $ends proto esp spi 1 enc cipher_null '' auth digest_null ''
		ip xfrm policy add $ends dir out tmpl proto esp
	}
	echo 0 >/proc/sys/net/ipv4/conf/lo/disable_xfrm
	ping -q -c 2 -i 0.05 -W 1 127.0.0.1 || true
	ip -s xfrm state | grep '[1-9][0-9]*(packets)'
	ip xfrm policy flush
	ip xfrm state flush
}

use_autofs4() {
	mount -t autofs -o fd=1,minproto=5,maxproto=5 none /mnt | true
	mkdir /mnt/key
	umount /mnt
}

use_msr() {
	dd if=/dev/cpu/0/msr of=/dev/null bs=8 count=1 skip=2
}

use_macvlan() {
	ip link add d4 up type dummy
	ip link add m0 link d4 type macvlan mode bridge
	traffic m0
	ip link del d4
}

use_ubi() {
	grep '[1-9]' /sys/class/ubi/ubi0/avail_eraseblocks
	true </dev/ubi0
}

use_sg() {
	true <>/dev/sg0
}

use_snd_seq() {
	exec 4<>/dev/snd/seq
	grep 'Client 128' /proc/asound/seq/clients
	exec 4<&-
}

use_vhost_net() {
	true <>/dev/vhost-net
}

use_geneve() {
	ip link add g0 type geneve id 1 remote 127.0.0.2
	traffic g0
}

use_jffs2() {
	if [ ! -e /sys/class/mtd/mtd1 ]; then
		tr '\0' '\377' </dev/zero | dd of=/dev/ram3 bs=64k count=256 iflag=fullblock
		param block2mtd block2mtd /dev/ram3,65536
	fi
	mount -t jffs2 mtd1 /mnt
	files /mnt
}

use_macsec() {
	ip link add d5 up type dummy
	ip link add s0 link d5 type macsec encrypt on
	ip macsec add s0 tx sa 0 pn 1 on key 01 00112233445566778899aabbccddeeff
	traffic s0
	[ "$(cat /sys/class/net/s0/statistics/tx_packets)" -gt 0 ]
	ip link del d5
}

use_tcm_loop() {
	local disk=/mnt/target/core/rd_mcp_0/disk port=/mnt/target/loopback/naa.5001405000000001/tpgt_1
	mount -t configfs none /mnt
	mkdir -p $disk $port/lun/lun_0
	echo rd_pages=1024 >$disk/control
	echo 1 >$disk/enable
	echo naa.5001405000000002 >$port/nexus
	ln -s $disk $port/lun/lun_0/disk
	blocks /dev/sdb
	rm $port/lun/lun_0/disk
	rmdir $port/lun/lun_0 $port ${port%/*} /mnt/target/loopback $disk ${disk%/*}
	umount /mnt
}

use_g_serial() {
	soon grep -q configured /sys/class/udc/dummy_udc.0/state
	echo words >/dev/ttyGS0
}

use_ledtrig_netdev() {
	local led
	led=$(echo /sys/class/leds/*::numlock)
	echo netdev >"$led/trigger"
	echo lo >"$led/device_name"
	echo 1 >"$led/tx"
	ping -q -c 2 -i 0.1 127.0.0.1
}

use_snd_virmidi() {
	printf '\220\100\100' >"$(find /dev/snd -name 'midiC*D0')"
	grep 'Tx bytes *: 3' /proc/asound/VirMIDI/midi0
}

use_vhci_hcd() {
	cat /sys/devices/platform/vhci_hcd.0/status
	grep USB/IP /sys/devices/platform/vhci_hcd.0/usb*/product
}

use_raid10() {
	mirror raid10
}

use_ipvtap() {
	ip link add d6 up type dummy
	ip link add i0 link d6 type ipvtap
	traffic i0
	ip link del d6
}

use_nd_pmem() {
	blocks /dev/pmem0
}

use_msdos() {
	mkdosfs /dev/ram4
	mount -t msdos /dev/ram4 /mnt
	mkdir /mnt/folder
	cp /guest/lib.sh /mnt/folder
	sync
	cmp /guest/lib.sh /mnt/folder/lib.sh
	umount /mnt
}

use_mac802154_hwsim() {
	ip link set wpan0 up
	ip link set wpan1 up
}

use_cpuid() {
	dd if=/dev/cpu/1/cpuid of=/dev/null bs=16 count=2
}

use_sch_fq_pie() {
	ip link add d7 type dummy
	/host/sbin/tc qdisc add dev d7 root fq_pie
	traffic d7
	ip link del d7
}

use_ramoops() {
	grep ramoops /sys/module/pstore/parameters/backend
	mount -t pstore none /mnt
	ls /mnt
	umount /mnt
}

use_minix() {
	/host/sbin/mkfs.minix -3 /dev/ram5
	mount -t minix /dev/ram5 /mnt
	files /mnt
}

use_aoe() {
	ip link add v8 up type veth peer name v9
	ip link set v9 up
	echo >/dev/etherd/discover
	soon grep '[1-9]' /sys/class/net/v8/statistics/tx_packets
	ip link del v8
}

use_slip() {
	/host/usr/sbin/ldattach -d SLIP /dev/ttyS1 &
	soon ip addr add 10.7.0.1/24 dev sl0
	ip link set sl0 up
	ping -q -c 2 -i 0.05 -W 1 10.7.0.2 || true
	grep '[1-9]' /sys/class/net/sl0/statistics/tx_packets
	kill $!
}

use_ledtrig_pattern() {
	local led
	led=$(echo /sys/class/leds/*::capslock)
	echo pattern >"$led/trigger"
	echo 0 50 1 50 >"$led/pattern"
	sleep 0.3
}

use_ieee802154_6lowpan() {
	local n
	for n in 0 1; do
		ip link set wpan$n down
		ip link add link wpan$n name lowpan$n type lowpan
		ip link set wpan$n up
		ip link set lowpan$n up
	done
	ip addr add fd00::1/64 dev lowpan0 nodad
	ping6 -q -c 2 -i 0.05 -s 500 -W 1 -I lowpan0 ff02::1 || true
	grep '[1-9]' /sys/class/net/lowpan0/statistics/tx_packets
}

mkdir /mnt
all_are_clean "$@"
