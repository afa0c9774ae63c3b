# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For the scripts that run in guests. Anything that fails outside a check ends the job.
set -eu

export D=/sys/kernel/debug/sdepot

load() {
	local name="$1"
	shift
	insmod "/ko/$name.ko" "$@"
}

# Load the kernel's own modules that the job asked for, in the order of their dependencies.
load_drivers() {
	local file
	while read -r file; do insmod "/ko/$file"; done </drivers
}

# heading UNIT: the head of a benchmark's table.
heading() {
	printf '%-40s %10s %10s %9s\n' "$(uname -r), $1" sdepot peer ratio
}

# For seconds after a boot, workers share the CPU, and would double what a benchmark counts.
await_quiet() {
	sleep 10
}

# check NAME: run the function NAME as one test. Its first failing command fails it.
check() {
	set +e
	(set -ex; "$@") >/tmp/check.log 2>&1
	local status=$?
	set -e
	if [ $status = 0 ]; then
		grep '^#' /tmp/check.log || true
		echo "ok - $*"
	else
		tail -n 25 /tmp/check.log | sed 's/^/# /'
		echo "not ok - $*"
	fi
}

# stat_of DEPOT KEY
stat_of() {
	sed -n "s/^$2: //p" "$D/$1/stats"
}

# lookup DEPOT ID
lookup() {
	echo "$2" >"$D/$1/lookup" &&
		cat "$D/$1/lookup"
}

# param MODULE NAME [VALUE...]: read a module's parameter, or write it.
param() {
	local file="/sys/module/$1/parameters/$2"
	shift 2
	if [ $# = 0 ]; then cat "$file"; else echo "$*" >"$file"; fi
}

# puppet COMMAND...: see modules/puppet.c.
puppet() {
	param puppet "do" "$@"
}

# send FOLDER: pass its files out of the guest, once.
send() {
	exec 3<>/dev/ttyS1
	stty raw clocal <&3
	tar -cz -C "$1" . >&3
	# This returns once the port has drained.
	stty raw <&3
}

soon() {
	for _ in $(seq 100); do
		"$@" && return
		sleep 0.1
	done
	return 1
}

shrink() {
	echo 2 >/proc/sys/vm/drop_caches
}

# fails_with MESSAGE COMMAND...
fails_with() {
	local message="$1"
	shift
	if "$@" >/dev/null 2>/tmp/stderr; then
		return 1
	fi
	grep -v '^+' /tmp/stderr | grep -qi "$message"
}

# lacks PATTERN FILE: a plain "! grep" would not stop a check.
lacks() {
	grep -q . "$2"
	[ "$(grep -cE "$1" "$2")" = 0 ]
}

nothing_leaked() {
	echo scan >/sys/kernel/debug/kmemleak
	# It reports only what has been lost for five seconds and over two scans.
	sleep 6
	echo scan >/sys/kernel/debug/kmemleak
	cat /sys/kernel/debug/kmemleak >/tmp/leaks
	cat /tmp/leaks
	[ ! -s /tmp/leaks ]
}

finish() {
	rmmod sdepot
	if [ -e /sys/kernel/debug/kmemleak ]; then
		check nothing_leaked
	fi
}
