# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# A watcher with a broken hook must refuse to watch, and say which route it cannot follow.
. /guest/lib.sh

a_broken_hook_is_refused_by_its_route() {
	fails_with 'not supported' param sdepot_watch modules dummy
	dmesg | grep 'miss a free by the route "kmem_cache_alloc_bulk"'
	[ ! -e "$D/watch.dummy" ]
	mount -t tracefs none /sys/kernel/tracing
	cat /sys/kernel/debug/kprobes/list /sys/kernel/tracing/enabled_functions >/tmp/attached
	[ ! -s /tmp/attached ]
}

load sdepot
load sdepot_watch
check a_broken_hook_is_refused_by_its_route
rmmod sdepot_watch sdepot
