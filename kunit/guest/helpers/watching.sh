# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# For the scripts that read the watcher's results.

# sites NAME MODULE: what watch.NAME has live, summed by the innermost function of MODULE.
# A line is: function, class, allocator, allocations, bytes.
sites() {
	awk -v module="[$2]" '
		$1 == "site" { kind = $3 " " $4; allocs = $5; bytes = $6 }
		allocs && $NF == module {
			name = $(NF - 1)
			sub(/[.+].*/, "", name)
			n[name " " kind] += allocs
			size[name " " kind] += bytes
			allocs = 0
		}
		END { for (site in n) print site, n[site], size[site] }' "$D/watch.$1/dump" | sort
}

# What the test drivers say that they leaked, in the form of sites().
planted() {
	dmesg | sed -n 's/^planted //p' | sort >/tmp/planted
}

# show_leaks MODULE: a line on the console for each kind of leak, with its evidence.
show_leaks() {
	{
		grep -E '^(lost|replaced|missed|dropped|undecided|unsettled): [1-9]' "$D/watch.$1/stats" || true
		awk -v module="[$1]" '
			$1 == "site" {
				path = $5 && ($3 != "cached" || $12 == "evidence=lost") ? "left: " $5 " " $4 " " $12 " " $13 " " $NF ":" : ""
				depth = 0
				next
			}
			path && NF { name = $1 == "(unloaded)" ? $2 : $1; sub(/\+.*/, "", name); path = path " " name }
			path && (!NF || $NF == module || ++depth == 12) { print path; path = "" }' "$D/watch.$1/dump" |
			sort | uniq -c
	} >/dev/console
}

# nothing_is_lost NAME: not even what others have lost, which would fail no verdict.
nothing_is_lost() {
	[ "$(stat_of "watch.$1" scanned)" = 1 ]
	lacks evidence=lost "$D/watch.$1/dump" || { show_leaks "$1"; false; }
}

STRESS=/host/usr/bin/stress-ng

# Keep the kernel's allocators busy, until the guest ends.
start_stress() {
	mkdir /tmp/stress
	(cd /tmp/stress && exec $STRESS --fork 1 --pipe 1 --open 1 --open-max 200 --sock 1 --dir 1 \
		--dir-dirs 200 --mmap 1 --mmap-bytes 8M --udp 1 --timeout 0 --quiet) &
}

# is_clean MODULE: wait for the verdict, and show any leaks.
is_clean() {
	[ "$(cat "$D/watch.$1/verdict")" = clean ] && return
	show_leaks "$1"
	return 1
}
