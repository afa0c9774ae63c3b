# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The KUnit suites. Arguments go to their module.
. /guest/lib.sh

load sdepot
dmesg -c | grep -E 'WARNING:|BUG:' || true
load sdepot_kunit "$@"
dmesg
rmmod sdepot_kunit
finish
