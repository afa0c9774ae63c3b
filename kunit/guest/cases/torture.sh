# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The torture module, while debugfs is read, modules come and go, and the shrinker runs.
# Arguments go to the module.
. /guest/lib.sh

meddle() {
	while [ ! -e /tmp/stop ]; do
		cat "$D/stats" "$D/torture/stats" "$D/torture.ledger/dump" || true
		head -n 2000 "$D/torture/stacks" || true
		lookup torture 9 || true
		load visitor_a
		rmmod visitor_a
		case $* in *reclaim=0*) ;; *) shrink ;; esac
	done >/dev/null 2>&1
}

every_id_is_right() {
	load torture "$@"
	rmmod torture
}

load sdepot
load puppet
puppet create 0
meddle "$@" &
check every_id_is_right "$@"
touch /tmp/stop
wait
puppet fill-atomic 1500
rmmod puppet
finish
