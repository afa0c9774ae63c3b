# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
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
show 'rmmod notes'

echo
echo 'Now a driver that knows nothing of sdepot, and leaks on one error path.'
show 'cd /ko; sdepot leaks drip.ko -- sh -c "for word in hello world 7; do echo \$word >/dev/drip; done" || [ $? = 1 ]'
