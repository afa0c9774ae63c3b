# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Record the corpus "other", under work that the other two did not see, and send it out.
. /guest/lib.sh

other_work() {
	mount -t tmpfs tmpfs /tmp/a
	mount -t vfat -o loop /tmp/disk /tmp/b
	tar -c -C /guest lib.sh work.sh | gzip | tee /tmp/a/t.gz | tar -xz -C /tmp/b
	cat /proc/self/smaps /proc/meminfo /proc/net/dev /sys/class/net/*/mtu >/tmp/a/state
	ps >/tmp/a/state
	ip link add br0 type bridge
	ip link set br0 up
	ip addr add 192.0.2.1/24 dev br0
	ip link del br0
	unshare -mnpf true
	umount /tmp/a /tmp/b
}

load_drivers
mkdir /tmp/a /tmp/b /tmp/out
truncate -s 40M /tmp/disk
mkdosfs /tmp/disk
load sdepot
other_work
load bench_recorder
param bench_recorder recorded 0
while [ "$(param bench_recorder recorded)" -lt 250000 ]; do other_work; done
awk '!($0 in line) { line[$0] = n++; print >"/tmp/out/other.stacks" } { print line[$0] }' \
	"$D/recorder/events" >/tmp/out/other.events
send /tmp/out
