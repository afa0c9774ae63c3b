# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# How long a verdict takes, beside the bare load and unload.
. /guest/lib.sh

now() {
	awk '/^now at/ { print int($3 / 1000000); exit }' /proc/timer_list
}

# row TITLE COMMAND...: the median of five runs.
row() {
	local title="$1" start
	shift
	for _ in 1 2 3 4 5; do
		start=$(now)
		"$@" >/dev/null 2>&1 || true
		echo $(($(now) - start))
	done | sort -n | sed -n 3p | xargs printf '%-52s %6s\n' "$title"
}

bare() {
	insmod "$1.ko"
	rmmod "$1"
}

cd /ko || exit
await_quiet
printf '%-52s %6s\n' "$(uname -r)" ms
row 'insmod and rmmod of dummy' bare dummy
row 'sdepot leaks dummy' sdepot leaks dummy.ko
load sdepot
load sdepot_watch
row 'the same, with our modules loaded' sdepot leaks dummy.ko
row 'sdepot leaks drip, clean' sdepot leaks drip.ko -- sh -c 'echo 7 >/dev/drip'
row 'the same, leaking' sdepot leaks drip.ko -- sh -c 'echo hello >/dev/drip'
row 'sdepot leaks --fail-each dummy' sdepot leaks --fail-each dummy.ko
sdepot leaks --fail-each dummy.ko | head -n 1
