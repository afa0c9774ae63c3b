# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# --fail-each on the kernel's own drivers. An argument is MODULE, to load it, or MODULE@DEVICE, to
# bind a device. With ! after it, the driver has a leak that was confirmed in its source.
. /guest/command.sh

parameters_of() {
	case $1 in
	dummy) echo numdummies=1 ;;
	ifb) echo numifbs=1 ;;
	brd) echo rd_nr=1 ;;
	loop) echo max_loop=1 ;;
	nbd) echo nbds_max=1 ;;
	i2c_stub) echo chip_addr=0x50 ;;
	mtdram) echo total_size=256 ;;
	null_blk) echo poll_queues=0 ;; # see null_blk.sh
	esac
}

file_of() {
	find /ko -name "$(echo "$1" | tr _ '?').ko"
}

show_findings() {
	grep -E '^(if |in a round|with no call|Error paths|Not exact|sdepot:)' /tmp/said | sed 's/^/# /'
}

survey() {
	local name="${1%%[@!]*}" device="${1#*@}" wanted=0
	case $1 in *!) wanted=1 ;; esac
	case $1 in
	*@*) exits $wanted leaks --fail-each --device "${device%!}" ;;
	*)
		# shellcheck disable=SC2046
		exits $wanted leaks --fail-each "$(file_of "$name")" $(parameters_of "$name")
		;;
	esac
	show_findings
	said '^Error paths: .* ([0-9]+) of \1 rounds? done'
}

# A warning still fails the job, but then the report says which round it came in.
sysctl -qw kernel.panic_on_warn=0
case $1 in *@*) load_drivers ;; esac
keep_hooks_attached
for each; do check survey "$each"; done
