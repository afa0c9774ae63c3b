# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016,SC2086,SC2317
# --fail-each, --fail and --journal. The arguments are the checks to run.
. /guest/fallible.sh

each_leak_by_load() {
	exits 1 leaks --fail-each brittle.ko
	has_each_planted_leak
	dmesg | grep 'sdepot: brittle, round 1 of [0-9]*: .* fails (--fail [0-9a-f]\{8\})'
	only_ours_are_loaded
}

mended_by_load() {
	exits 0 leaks --fail-each brittle.ko mended=1
	is_clean_in_every_round
}

each_leak_by_bind() {
	load brittle
	exits 1 leaks --fail-each --device $EDU brittle.ko
	has_each_planted_leak
	[ -e /sys/bus/pci/drivers/brittle/$EDU ]
	rmmod brittle
}

mended_by_bind() {
	load brittle mended=1
	exits 0 leaks --fail-each --device $EDU
	is_clean_in_every_round
	rmmod brittle
}

# steady.ko warns if it gets no memory, and the guest then panics.
nofail_never_fails() {
	exits 0 leaks --fail-each steady.ko
	said '^CLEAN: steady leaked nothing on [1-9]'
}

a_leak_that_needs_no_failure_is_not_blamed_on_one() {
	exits 1 leaks --fail-each brittle.ko only=101 always=1
	findings 101 500
	said 'and leaks with no call failing'
	said '^  1 +77 +1  slab'
	site_of 'then 101 bytes' >/tmp/site
}

# With the site from the check above.
one_site_can_be_repeated() {
	exits 1 leaks --fail "$(cat /tmp/site)" --repeat 2 brittle.ko only=101
	findings 202 1000
	exits 1 leaks --json --fail "$(cat /tmp/site)" brittle.ko only=101
	said '"verdict": "leaks"'
	said "\"site\": \"$(cat /tmp/site)\""
	said '"bytes": 601,'
	echo leak:brittle_probe >/tmp/known
	exits 0 leaks --fail "$(cat /tmp/site)" --suppress /tmp/known brittle.ko only=101
	exits 3 leaks --fail "$(cat /tmp/site)" brittle.ko only=0
	said '^  not reached: '
}

bad_requests_are_refused() {
	exits 2 leaks --fail 12 brittle.ko
	said 'takes a site'
	exits 2 leaks --journal /tmp/unused brittle.ko
	exits 2 leaks --fail-each --journal /job brittle.ko
	said 'not a journal'
	exits 4 leaks --fail-each brittle.ko only=0 -- false
	said 'no call was made to fail'
}

# The command kills sdepot in the round in which its own call is armed, before it makes that call.
nothing_stays_armed_after_kill() {
	exits 137 leaks --fail-each --journal /tmp/journal brittle.ko only=101 -- sh -c \
		"if tail -n 1 /tmp/journal | grep -q '^begin .* kstrdup'; then kill -9 \$PPID; else $POKE; fi"
	loaded brittle
	sh -c "$POKE"
	[ "$(stat_of watch.brittle failed)" = 0 ]
	rmmod brittle
	exits 0 unwatch brittle
}

# To the journal, the kill above was a crash.
a_journal_resumes() {
	exits 5 leaks --fail-each --journal /tmp/journal brittle.ko only=101 -- sh -c "$POKE"
	said '^if kstrdup at brittle\.c:[0-9]+ fails, then the kernel crashes'
	findings 101 500
	site_of 'kernel crashes' >/tmp/site
	exits 5 leaks --fail-each --journal /tmp/journal brittle.ko only=101 -- sh -c "$POKE"
	said 'rounds done, [2-9] of them earlier'
	[ "$(grep -c '^begin .* kstrdup' /tmp/journal)" = 1 ]
	exits 2 leaks --fail-each --journal /tmp/journal steady.ko
	said 'another driver'
}

# With the site from the check above.
a_command_may_fail_with_its_call() {
	exits 0 leaks --fail "$(cat /tmp/site)" brittle.ko only=0 -- sh -c "$POKE"
	said 'Cannot allocate memory'
	said '^CLEAN: brittle leaked nothing on 1 error path$'
}

zram_keeps_its_debugfs_folder() {
	exits 1 leaks --fail-each zram.ko num_devices=0
	said '^if _*register_blkdev at .* fails, then [0-9]+ bytes from .* leak'
	said '^    debugfs_create_dir'
}

run_checks "$@"
