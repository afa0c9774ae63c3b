# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Arguments: the unit, then parameters for the module.
. /guest/lib.sh

[ "$1" = ns ] || await_quiet
heading "$1"
shift
load sdepot
load bench_depot "$@"
