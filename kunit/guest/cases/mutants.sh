# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For tools/vm/mutants: make the runs in /runs, and send a line for each through the second serial
# port. It stops where a run has left the guest unfit for the next.
. /guest/command.sh

export PATH=/host/usr/sbin:/host/usr/bin:/bin XTABLES_LOCKFILE=/run/xtables.lock
KMEMLEAK=/sys/kernel/debug/kmemleak

packed() {
	gzip <"$1" | base64 -w 0
}

# It reports an object only after five seconds, and once its contents have stood still between scans.
ask_kmemleak() {
	for pause in 6 1 1 0; do
		echo scan >$KMEMLEAK
		sleep $pause
	done
	cat $KMEMLEAK
}

# A mutant can leave sdepot asleep in the kernel, where no signal ends it. That is status 124.
status_of() {
	local patience=60
	[ ! -e $KMEMLEAK ] || patience=300
	{ sh -e "$1" >/tmp/report && echo 0 || echo $?; } >/tmp/status &
	# shellcheck disable=SC3045 # BusyBox has it.
	read -r -t $patience ended <>/tmp/status || ended=124
	echo "$ended"
}

# one_run FOLDER: its script "setup" loads what the driver needs, and "run" runs sdepot.
one_run() {
	local status reached
	echo "# running $(cat "$1/title")"
	[ "$(status_of "$1/setup")" = 0 ]
	dmesg -c >/dev/null
	status=$(status_of "$1/run")
	reached=$(dmesg | sed -n 's/.*the mutation \([0-9]*\) ran$/\1/p' | xargs)
	if [ "$reached" ] && [ -e $KMEMLEAK ]; then ask_kmemleak; fi >/tmp/leaks
	echo "${1##*/},$status,$reached,$(packed /tmp/report),$(packed /tmp/leaks),end" >&3
	# This returns once the port has drained.
	stty raw <&3
	[ "$status" -le 1 ] && [ ! -e "$1/harms" ] || exit 0
	# The removal of that device would never end.
	if grep -q '"kind": "netdev"' /tmp/report; then exit 0; fi
	# kmemleak could report more of this mutant's leaks during the next run.
	[ -z "$reached" ] || [ ! -e $KMEMLEAK ] || exit 0
}

exec 3<>/dev/ttyS1
stty raw clocal <&3
mkdir -p /run
mkfifo /tmp/status
sysctl -qw kernel.panic_on_warn=0
keep_hooks_attached
for run in /runs/*; do
	one_run "$run"
done
