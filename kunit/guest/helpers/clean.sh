# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For the scripts that load, use and unload the kernel's own modules twice: none may seem to leak.
. /guest/lib.sh
. /guest/watching.sh

# Not the one of busybox, which knows few kinds of link.
ip() {
	/host/sbin/ip "$@"
}

like_udev() {
	ls -lR /sys/devices/virtual/net /sys/devices/virtual/misc /sys/block/*0/ /sys/fs /proc/fs \
		/proc/1/net /proc/sys/net/ipv4/conf >/dev/null 2>&1 || true
}

parameters_of() {
	case $1 in
	null_blk) echo poll_queues=0 ;; # see null_blk.sh
	i2c_stub) echo chip_addr=0x50 ;;
	scsi_debug) echo delay=0 ;;
	mac80211_hwsim) echo regtest=1 ;;
	ramoops) echo mem_address=0x24000000 mem_size=0x100000 ;;
	ubi) echo mtd=0 ;;
	esac
}

# A disk has its node a little before it can be opened.
blocks() {
	soon dd if="$1" of=/dev/null count=1
	dd if=/bin/busybox of="$1" bs=64k conv=fsync
	dd if="$1" of=/dev/null bs=64k count=16
}

gives_no_leak() {
	local self
	# As under "sdepot leaks", with this subshell for the command.
	read -r self _ </proc/self/stat
	param sdepot_watch modules "$1@$self"
	for _ in 1 2; do
		load "$1" "$(parameters_of "$1")"
		"use_$1"
		like_udev
		# An unmount or a close can let go of a module a little later.
		for _ in $(seq 50); do rmmod "$1" && break; sleep 0.1; done
		is_clean "$1"
		nothing_is_lost "$1"
	done
	echo "# $(stat_of "watch.$1" total_allocs) allocations, $(stat_of "watch.$1" cached_allocs) cached"
	[ "$(stat_of "watch.$1" total_allocs)" -gt 0 ]
}

# all_are_clean MODULE...: each needs a function use_MODULE.
all_are_clean() {
	ip link set lo up
	if [ -e "$STRESS" ]; then
		start_stress
		# To save time. The watcher's workers still compete with stress-ng as equals.
		renice -n -15 $$
		# At nice 19, khugepaged can starve inside an RCU read section, and cause an RCU stall.
		if pidof khugepaged >/dev/null; then renice 0 "$(pidof khugepaged)"; fi
	fi
	load sdepot
	load sdepot_watch
	# In the order of dependencies, so that each is first loaded under watch, then stays for the rest.
	while read -r file; do
		name=$(basename "$file" .ko | tr - _)
		[ -e "/ko/$name.ko" ] || ln "/ko/$file" "/ko/$name.ko"
		case " $* " in *" $name "*) check gives_no_leak "$name" </dev/null ;; esac
		[ -d "/sys/module/$name" ] || load "$name" "$(parameters_of "$name")"
	done </drivers
	rmmod sdepot_watch sdepot
}
