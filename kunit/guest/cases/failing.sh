# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317
# Fail each allocation of each operation in turn; see kunit/helpers/failing.h. kmemleak has the last word.
. /guest/lib.sh

# each_failure SET_UP OPERATION AFTERWARDS: until the operation ends with no failure dealt.
each_failure() {
	local n=0 left=0
	while [ "$left" = 0 ]; do
		n=$((n + 1))
		$1
		param sdepot fail_in $n
		$2 >/dev/null 2>/tmp/stderr || grep -q 'Cannot allocate memory' /tmp/stderr
		left=$(param sdepot fail_in)
		param sdepot fail_in 0
		$3
	done
	echo "# $((n - 1)) allocations"
	[ $n -gt 1 ]
}

fresh() {
	puppet destroy
	puppet create 0
}

loading() {
	local n=1
	until load sdepot fail_in=$n 2>/tmp/stderr; do
		grep 'Cannot allocate memory' /tmp/stderr
		[ ! -e "$D" ]
		n=$((n + 1))
	done
	# Some loads must have failed, and the one that succeeded must have met no failure.
	[ $n -gt 1 ]
	[ "$(param sdepot fail_in)" -gt 0 ]
	param sdepot fail_in 0
}

creating() {
	each_failure 'puppet destroy' 'puppet create 0' true
}

growing() {
	intact() {
		puppet verify
		[ "$(stat_of puppet stacks)" = 4000 ]
	}
	each_failure fresh 'puppet fill 4000' intact
}

keeping_names() {
	visited() {
		fresh
		load visitor_a
	}
	named_or_counted() {
		lookup puppet "$(param puppet id)" | grep 'unloaded. visitor_a_work' ||
			[ "$(stat_of puppet names_lost)" = 1 ]
	}
	each_failure visited 'rmmod visitor_a' named_or_counted
}

reclaiming() {
	littered() {
		fresh
		load visitor_a
		named=$(param puppet id)
		rmmod visitor_a
		param puppet counted 1
		puppet fill 3000
		param puppet counted 0
		puppet put-all-but-every 5
		used=$(($(stat_of puppet stacks) - $(stat_of puppet unused)))
	}
	survivors_intact() {
		puppet verify
		[ "$(stat_of puppet stacks)" = "$used" ]
		# What one pass had to leave, the next one does.
		shrink
		[ "$(stat_of puppet bytes)" -le "$settled" ]
		lookup puppet "$named" | grep 'unloaded. visitor_a_work'
	}
	littered
	shrink
	settled=$(($(stat_of puppet bytes) + 16384))
	each_failure littered shrink survivors_intact
}

reading() {
	fresh
	puppet capture
	read_all() {
		cat "$D/stats" "$D/unwinder" "$D/puppet/stats" "$D/puppet/stacks" &&
			lookup puppet "$(param puppet id)" &&
			dd if="$D/puppet/by_id" bs=1M skip="$(param puppet id)"
	}
	each_failure true read_all read_all
}

keeping_a_ledger() {
	closed() { param clerk "do" close; }
	open_and_use() {
		param clerk "do" open && param clerk "do" many 1000 &&
			cat "$D/clerk/stats" "$D/clerk/allocs" "$D/clerk/dump"
	}
	load clerk
	each_failure closed open_and_use closed
	rmmod clerk
}

watching() {
	cleared() { param sdepot_watch modules ''; [ ! -e "$D/watch.x" ] || param sdepot_watch clear x; }
	load sdepot_watch
	each_failure true 'param sdepot_watch modules x' cleared
	rmmod sdepot_watch
}

check loading
load puppet
check creating
check growing
check keeping_names
check reclaiming
check reading
check keeping_a_ledger
check watching
rmmod puppet
finish
