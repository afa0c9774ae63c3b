# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The time of a scan, by the amount of kernel memory. The arguments are amounts in MiB.
. /guest/lib.sh

scan() {
	param sdepot_watch scan bench_ballast
	[ "$(cat "$D/watch.bench_ballast/verdict")" = "$1" ]
	stat_of watch.bench_ballast scan_ms
}

mib_read() {
	echo $(($(stat_of watch.bench_ballast scan_bytes) >> 20))
}

printf '%-28s %10s %10s %10s\n' "$(uname -r)" 'MiB read' 'clean, ms' 'leaks, ms'
load sdepot
load sdepot_watch
load bench_ballast
for mib; do
	param sdepot_watch modules bench_ballast
	scan clean >/dev/null
	more=$((mib - $(mib_read)))
	param sdepot_watch modules ''
	param bench_ballast grow $more
	param sdepot_watch modules bench_ballast
	clean=$(scan clean)
	param bench_ballast lose 1
	leaks=$(scan leaks)
	printf '%-28s %10s %10s %10s\n' '' "$(mib_read)" "$clean" "$leaks"
	param sdepot_watch modules ''
done
