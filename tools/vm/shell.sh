# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. /guest/lib.sh

load sdepot
load sdepot_watch
load sdepot_trace
load notes
stty onlcr
cd "$D" || exit
echo "sdepot and the example driver are loaded; the modules are in /ko. Try 'sdepot --help'. Leave with 'exit'."
TERM=linux setsid cttyhack sh || true
