# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For the scripts that use the drivers in ../fallible.
. /guest/command.sh

export EDU=0000:00:10.0 OTHER_EDU=0000:00:11.0
export POKE='echo >/sys/module/brittle/parameters/poke'

mkdir -p /lib/firmware
echo firmware >/lib/firmware/brittle.bin
cd /ko || exit

loaded() {
	grep -q "^$1 " /proc/modules
}

only_ours_are_loaded() {
	[ "$(grep -vc ^sdepot /proc/modules)" = 0 ]
}

# findings SIZE...: the report blames failures for leaks of just these sizes, each once.
findings() {
	[ "$(sed -n 's/^if .*, then \([0-9]*\) bytes from .* leak$/\1/p' /tmp/said | sort -n | xargs)" = "$*" ] ||
		show_said
}

# blames CALL SIZE
blames() {
	said "^if $1 at brittle\\.c:[0-9]+ fails, then $2 bytes from brittle\\.c:[0-9]+ leak\$"
}

has_each_planted_leak() {
	# shellcheck disable=SC2046
	findings $(seq 101 117) 500 1000
	said '^LEAKS: brittle has 19 leaks on '
	blames kzalloc 101
	blames vmalloc 103
	blames kasprintf 107
	blames pci_enable_device 108
	blames pci_iomap 110
	blames dma_set_mask 111
	blames request_irq 115
	blames clk_prepare 116
	blames request_firmware 117
	said '^if kmalloc at brittle\.c:[0-9]+ fails the second time, then 1000 bytes'
}

is_clean_in_every_round() {
	said '^CLEAN: brittle leaked nothing on [0-9]{2} error paths'
	said '^Error paths: .* ([0-9]+) of \1 rounds done; clean: \1\.$'
}

# site_of PATTERN: the --fail that the report gives after a line that matches.
site_of() {
	grep -E -A 2 -- "$1" /tmp/said | sed -n 's/.*repeat it: --fail \([0-9a-f:]*\).*/\1/p' | head -n 1
}

# run_checks NAME...
run_checks() {
	local name
	keep_hooks_attached
	for name; do check "$name"; done
}
