# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2016
# Finding and loading modules, sets of them, and drivers that do not let go.
. /guest/fallible.sh

a_set_has_one_verdict() {
	exits 1 leaks set-core.ko leak=1 --with set_plug.ko -- grep -q ^set_plug /proc/modules
	said '^LEAKS: set_core leaked 300 bytes in 1 allocation'
	only_ours_are_loaded
}

# The core frees at its own exit what it took for the plug-in.
what_was_loaded_for_it_goes_first() {
	mkdir /tmp/packed
	gzip <set-core.ko >/tmp/packed/set-core.ko.gz
	sed s/set_plug/set.plug/g set_plug.ko | gzip >/tmp/packed/set.plug.ko.gz
	exits 0 leaks /tmp/packed/set.plug.ko.gz -- grep -q ^clingy /proc/modules
	said '^CLEAN: set\.plug '
	lacks '^Excused' /tmp/said
	only_ours_are_loaded
}

modprobes_configuration_counts() {
	mkdir -p /etc/modprobe.d
	cat >/etc/modprobe.d/test.conf <<-'END'
		softdep set_core pre: early post: set_plug
		install early touch /tmp/early
		options set_core leak=1
	END
	exits 1 leaks set-core.ko
	rm /etc/modprobe.d/test.conf /tmp/early
	only_ours_are_loaded
}

a_module_on_top_is_named() {
	exits 0 leaks set-core.ko -- sh -c 'insmod set_plug.ko; rmmod set_plug'
	said 'set_plug was loaded on top of the driver, and was not watched'
}

a_module_that_pins_it_is_named() {
	exits 2 leaks set-core.ko -- insmod set_plug.ko
	said 'it is used by set_plug'
	said '^INCONCLUSIVE: set_core '
	rmmod set_plug set_core
}

built_in_code_is_no_module() {
	exits 2 watch 8250
	said '8250 is built into this kernel'
}

a_failed_load_is_no_usage_error() {
	exits 2 leaks --json clingy.ko refuse=1
	said '"load_failed": true'
	exits 2 leaks --json clingy.ko refsue=1
	lacks '"load_failed": true' /tmp/said
}

# MODVERSIONS takes a module of another release.
a_failed_init_needs_no_new_build() {
	sed "s/vermagic=./vermagic=1/" clingy.ko >/tmp/clingy.ko
	exits 2 leaks /tmp/clingy.ko refuse=1
	said 'No such device'
	lacks 'build it again' /tmp/said
}

what_is_left_registered_is_passed_on() {
	exits 1 leaks clingy.ko arm=1
	said '^sdepot: clingy left a timer registered: .*clingy_timer'
}

a_driver_that_pins_itself_leaks() {
	exits 1 leaks clingy.ko pin=1
	said '^LEAKS: clingy .*reference to the module'
	said 'clingy\.c:[0-9]+'
}

run_checks a_set_has_one_verdict what_was_loaded_for_it_goes_first modprobes_configuration_counts \
	a_module_on_top_is_named a_module_that_pins_it_is_named built_in_code_is_no_module \
	a_failed_load_is_no_usage_error a_failed_init_needs_no_new_build \
	what_is_left_registered_is_passed_on a_driver_that_pins_itself_leaks
