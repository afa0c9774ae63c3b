# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For the scripts that run the sdepot command.
. /guest/lib.sh

# exits STATUSES ARGUMENT...: run sdepot, which must end with one of the STATUSES, such as 0 or '1 3'.
# What it prints is kept in /tmp/said, and added to /tmp/all-said.
exits() {
	local wanted="$1" status=0
	shift
	sdepot "$@" >/tmp/said 2>&1 || status=$?
	cat /tmp/said >>/tmp/all-said
	case " $wanted " in *" $status "*) ;; *) show_said ;; esac
}

said() {
	grep -qE -- "$1" /tmp/said || show_said
}

# Fail. The log of a check shows only its last lines, and a report begins with what matters.
show_said() {
	head -n 150 /tmp/said | sed 's/^/# /' >/dev/console
	return 1
}

# A watch that stays keeps the hooks attached, which saves seconds in each run.
keep_hooks_attached() {
	load sdepot
	load sdepot_watch modules=nothing
}
