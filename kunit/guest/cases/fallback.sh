# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For a build that derives wrong unwind rules.
. /guest/lib.sh

self_check_chooses_the_kernels_unwinder() {
	puppet create 0
	puppet capture
	[ "$(stat_of puppet fast_unwind)" = 0 ]
	lookup puppet "$(param puppet id)" | grep entry_SYSCALL_64
	dmesg | grep 'sdepot: cached unwind rules failed'
}

load sdepot
load puppet
check self_check_chooses_the_kernels_unwinder
rmmod puppet
finish
