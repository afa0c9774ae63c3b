# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The watcher, on a driver that uses what the rest of a busy machine shares.
. /guest/lib.sh
. /guest/watching.sh

what_the_kernel_keeps_is_no_leak() {
	load borrower sleeper="$listener"
	param borrower renew 1
	rmmod borrower
	is_clean borrower
	local keeper
	for keeper in ext4_alloc_inode fsnotify send_signal fib_new_table fib6_new_table addrconf_notify \
		dev_pm_qos avc_ audit_log_start e1000_alloc_rx_buffers \
		take_numbers; do
		grep -q "$keeper" "$D/watch.borrower/allocs"
	done
	# No rule knows of the default RNG. Where a module can ask for it, its variable excuses it.
	if grep -q ' __ksymtab_crypto_get_default_rng$' /proc/kallsyms; then
		grep 'evidence=variable.* holder=symbol:crypto_default_rng$' "$D/watch.borrower/allocs"
	fi
}

what_it_could_give_back_is_a_leak() {
	sleep 1000 &
	kill -STOP $!
	load borrower sleeper=$! leak=1
	rmmod borrower
	[ "$(cat "$D/watch.borrower/verdict")" = leaks ]
	sites borrower borrower | grep -v ' cached ' >/tmp/sites
	[ "$(awk '$3 != "handle" { print $1 }' /tmp/sites | uniq | xargs)" = 'mount_for_a_while write_a_file' ]
	[ "$(awk '$3 == "handle" { print $1, $2, $4 }' /tmp/sites | xargs)" = \
		'share_a_subscription indirect 1 subscribe indirect 1 subscribe_to_ranges indirect 2' ]
}

a_mapping_that_was_undone_is_no_leak() {
	load mapper
	rmmod mapper
	is_clean mapper
}

# By now its addresses come from the IOMMU's cache, so that mapping allocates nothing.
a_forgotten_mapping_is_a_leak() {
	load mapper leak=1
	rmmod mapper
	[ "$(cat "$D/watch.mapper/verdict")" = leaks ]
	planted
	sites mapper mapper | grep -v ' cached ' | diff /tmp/planted -
	grep dma_map_sg "$D/watch.mapper/allocs"
	lacks 'ftrace|took_|ffff' "$D/watch.mapper/allocs"
}

load_drivers
ip link add v0 type veth
ip addr add 10.8.0.1/24 dev v0
ip link set v0 up
ip link set veth0 up
ip link set eth0 up
mkdir /mnt
mke2fs /dev/ram0 >/dev/null
mount -t ext4 /dev/ram0 /mnt
/host/usr/bin/inotifywait -qm /mnt >/dev/null &
listener=$!
soon grep -rqs inotify /proc/$listener/fdinfo
kill -STOP $listener
load sdepot
load sdepot_watch modules=borrower,mapper
check what_the_kernel_keeps_is_no_leak
check what_it_could_give_back_is_a_leak
check a_mapping_that_was_undone_is_no_leak
check a_forgotten_mapping_is_a_leak
rmmod sdepot_watch sdepot
