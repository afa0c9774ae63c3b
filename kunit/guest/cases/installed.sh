# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What kunit/host/command/install installed and built, with nothing of the checkout.
. /guest/lib.sh

an_outside_driver_loads() {
	modprobe sdepot
	insmod /notes.ko
	sdepot stats | grep '^notes '
	rmmod notes sdepot
}

the_command_finds_its_modules() {
	sdepot leaks /kettle.ko | grep '^CLEAN'
	sdepot leaks /drip.ko -- sh -c 'echo x >/dev/drip; true' | grep '^LEAKS'
	[ -z "$(cat /proc/modules)" ]
}

check an_outside_driver_loads
check the_command_finds_its_modules
