# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# Makes the recordings that kunit/host/command/timelines.py gives to the real viewers.
. /guest/lib.sh

record_kettle() {
	sdepot watch kettle
	sdepot record -m kettle -o "/out/kettle.$1" -- sh -c 'insmod /ko/kettle.ko rounds=20; sleep 2'
	cp "$D/watch.kettle/stats" "/out/kettle.$1.stats"
	rmmod kettle
	sdepot unwatch kettle
}

record_chatter() {
	sdepot record -m chatter -o "/out/chatter.$1" -- sh -c '
		for c in resize "mayflies 1" "markers $0"; do echo "$c" >/sys/module/chatter/parameters/do; done
		echo "mayflies 1" >/sys/module/chatter/parameters/do' "$2"
}

record_losses() {
	sdepot record --buffer 1 -o /out/lossy.nettrace -- sh -c '
		for c in "register 2" "markers 5000"; do echo "$c" >/sys/module/chatter/parameters/do; done'
	cp "$D/trace/stats" /out/lossy.stats
}

mkdir /out
load sdepot
load sdepot_trace
load chatter
check record_kettle json.gz
check record_kettle nettrace
check record_chatter json 10
# Enough for a sequence point between the two mayflies.
check record_chatter nettrace 150000
check record_losses
send /out
