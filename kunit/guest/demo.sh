# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. /guest/lib.sh

show() {
	printf '\n# %s\n' "$1"
	eval "$1"
}

show 'uname -r'
show 'insmod /ko/sdepot.ko; insmod /ko/notes.ko'
show 'echo buy milk >/dev/notes; echo call home >/dev/notes; cat /proc/notes'
show "cd $D; cat stats"
show "echo $(sed -n 's/ buy milk//p' /proc/notes) >notes/lookup; cat notes/lookup"
show 'rmmod notes sdepot'
