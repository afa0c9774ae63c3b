# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# References that are never put, and what is left registered. The drivers are in ../references.
# Its arguments are the kinds that this kernel lacks.
. /guest/command.sh

LACKING=" $* "

# leaks_of MODULE: a line for each leak, with the innermost function of MODULE, its count and its note.
leaks_of() {
	awk -v module="[$1]" '
		function flush() { if (row) print name, row; row = "" }
		$1 == "site" {
			flush()
			name = "-"
			row = $5 && $3 != "cached" ? $5 " " $4 : ""
			for (i = 12; row && i <= NF; i++)
				row = row " " $i
		}
		name == "-" && $NF == module { name = $(NF - 1); sub(/[.+].*/, "", name) }
		END { flush() }' "$D/watch.$1/dump" >/tmp/said
	cat "$D/watch.$1/dump" >>/tmp/all-said
}

start() {
	param sdepot_watch modules "nothing,$1@$$"
	param sdepot_watch clear "$1"
}

# judged MODULE VERDICT
judged() {
	local verdict
	verdict=$(cat "$D/watch.$1/verdict")
	leaks_of "$1"
	[ "$verdict" = "$2" ] || { cat "$D/watch.$1/stats" >>/tmp/said; show_said; }
}

# borrow_all MENDED VERDICT
borrow_all() {
	start debtor
	load debtor mended="$1" probes=1
	param debtor borrow now
	# An orphan points to the task that the driver holds, but has no reference to it.
	(sleep 60 >/dev/null 2>&1 &)
	for _ in 1 2 3 4; do sh -c 'echo >/sys/module/debtor/parameters/hold_task'; done
	rmmod debtor
	judged debtor "$2"
}

# These are about the leaks that borrow_all found.
# reference FUNCTION [KIND [OBJECT]]
reference() {
	said "^debtor_$1 1 handle evidence=reference by=driver kind=${2-$1}${3+ object=$3}\$"
}

allocation() {
	said "^debtor_$1 [0-9]+ slab "
}

an_inline_get_leaves_a_task_lost() {
	said '^- [1-4] slab evidence=lost by=command'
	grep -q 'dup_task_struct\|copy_process' "$D/watch.debtor/dump"
}

an_init_can_lose_the_task_that_loaded_it() {
	sdepot unwatch debtor
	exits 0 leaks debtor.ko holds_loader=1 mended=1
	# One stale word can hide a single object, so it gets a second chance.
	exits 1 leaks debtor.ko holds_loader=1 || exits 1 leaks debtor.ko holds_loader=1
	said 'dup_task_struct|copy_process'
}

what_was_put_or_handed_on_is_not_blamed() {
	lacks '^debtor_(passes_on|gives_away|looks_at)|^- [0-9]+ handle' /tmp/said || show_said
}

# inline_dev_holds MENDED VERDICT HOLDS...: a load for each of HOLDS, which says how many it makes.
inline_dev_holds() {
	local mended="$1" verdict="$2" holds
	shift 2
	start debtor
	for holds; do
		load debtor mended="$mended"
		for _ in $(seq "$holds"); do param debtor hold_netdev now; done
		rmmod debtor
	done
	judged debtor "$verdict"
	[ "$verdict" = clean ] || said '^- 1 handle evidence=reference by=driver kind=netdev object=lo$'
}

# a_pin_is_named_until_it_is_put EARLY: it is taken in the init, or else while a file pins it too.
a_pin_is_named_until_it_is_put() {
	start debtor
	load debtor pins_early="$1"
	[ "$1" = 1 ] || echo >/dev/debtor
	fails_with 'unload' rmmod debtor
	param sdepot_watch scan debtor:pins
	judged debtor leaks
	reference pin module debtor
	param debtor unpin now
	rmmod debtor
	judged debtor clean
}

# lodge MENDED VERDICT
lodge() {
	start lodger
	dmesg -c >>/tmp/log
	load lodger mended="$1"
	rmmod lodger
	param lender forget all
	judged lodger "$2"
	dmesg | grep 'lodger left a' >/tmp/logged || true
	[ "$(wc -l </tmp/logged)" = $((12 - 12 * $1)) ] || { cat /tmp/logged >>/tmp/said; show_said; }
}

# left KIND CALLBACK [HOLDER]: in the static data and in the allocation.
left() {
	local rest="holder=${3-[^ ]+} callback=$2"
	said "evidence=registered by=driver kind=$1 object=symbol:lodger_static\\[lodger\\] $rest"
	said "evidence=registered by=driver kind=$1 under=[0-9]+ object=slab:[^ ]+ $rest"
}

# squat STAYS [FINDING]
squat() {
	start squatter
	load squatter stays="$1"
	rmmod squatter
	param lender forget all
	if [ $# = 1 ]; then
		judged squatter clean
	else
		judged squatter leaks
		said "$2"
	fi
}

two_holders_are_counted_apart() {
	load keeper mended=1
	sites_of_keeper
	said '^keeper_first_holder 1 '
	said '^keeper_second_holder 1 '
	said '^keeper_takes_slot 1 '
	param keeper put now
	sites_of_keeper
	said '^keeper_first_holder 1 '
	lacks keeper_second_holder /tmp/said
}

sites_of_keeper() {
	awk '$1 == "site" { allocs = $5; next }
		allocs { sub(/[.+].*/, "", $1); print $1, allocs, ""; allocs = 0 }' "$D/keeper/dump" >/tmp/said
}

# With the driver that the check above loaded.
a_second_put_is_logged() {
	trap 'rmmod keeper' EXIT
	[ "$(stat_of keeper bad_releases)" = 0 ]
	param keeper put now
	[ "$(stat_of keeper bad_releases)" = 1 ]
	soon sh -c 'dmesg | grep -q keeper_puts_second'
}

a_ledger_with_live_entries_fails_the_verdict() {
	local put='echo >/sys/module/keeper/parameters/put'
	exits 0 leaks keeper.ko mended=1 -- sh -c "$put"
	exits 1 leaks keeper.ko -- sh -c "$put"
	said 'keeper_first_holder'
	said '4,?096.* keeper_takes_slot'
	lacks keeper_second_holder /tmp/said
}

no_output_has_an_address() {
	lacks 'ff[0-9a-f]{14}' /tmp/all-said
}

# if_kernel_has KIND CHECK...
if_kernel_has() {
	local kind="$1"
	shift
	case $LACKING in
	*" $kind "*) echo "ok - $* # SKIP this kernel has no $kind" ;;
	*) check "$@" ;;
	esac
}

cd /ko || exit
mkdir -p /lib/firmware
echo lent >/lib/firmware/lent
keep_hooks_attached
load lender
param lender open files

check borrow_all 1 clean
check borrow_all 0 leaks
check reference device device lent.0
check reference found_device device lent.1
check reference getter device lent.2
check reference probe device debtor.6
check reference module module lender
check reference netdev netdev lo
for kind in file path mount inode pid task ida; do check reference $kind; done
if_kernel_has dma_buf reference dma_buf
if_kernel_has runtime_pm reference runtime_pm runtime_pm lent.3
if_kernel_has of_node reference of_node
if_kernel_has clock reference clock_prepare
if_kernel_has clock reference clock_enable
if_kernel_has regulator reference regulator_enable
for kind in clock regulator firmware; do if_kernel_has $kind allocation $kind; done
check allocation kref
check an_inline_get_leaves_a_task_lost
check what_was_put_or_handed_on_is_not_blamed

check inline_dev_holds 1 clean 1 1
check inline_dev_holds 0 leaks 1 1
check inline_dev_holds 0 leaks 1 2
# A count that has risen just once may be anyone's.
check inline_dev_holds 0 clean 2 0
check inline_dev_holds 0 clean 0 2
check a_pin_is_named_until_it_is_put 1
check a_pin_is_named_until_it_is_put 0

check lodge 1 clean
check lodge 0 leaks
check left timer symbol:lodger_timer
check left hrtimer symbol:lodger_hrtimer
check left work symbol:lodger_work
check left work symbol:lodger_delayed
check left notifier symbol:lodger_notified 'symbol:lender\[lender\]'
check left list_node none 'symbol:lender\[lender\]'
check squat nowhere
check squat list 'kind=list_node object=symbol:squatter_tenancy.* holder=symbol:lender_tenancy'
check squat table 'kind=pointer object=symbol:squatter_tenancy.* holder=symbol:lender_table'
check squat xarray 'kind=pointer object=symbol:squatter_tenancy.* holder=symbol:lender_xarray'
check squat timer 'kind=timer object=symbol:lender_timer.* callback=symbol:squatter_timer'

check two_holders_are_counted_apart
check a_second_put_is_logged
check a_ledger_with_live_entries_fails_the_verdict
check an_init_can_lose_the_task_that_loaded_it
check no_output_has_an_address
