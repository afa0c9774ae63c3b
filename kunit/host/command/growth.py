#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Net growth in "top" and "report --since-mark", on made-up dumps."""

import re

from harness import run_here
from toy import answer, run, site, watch


def toy(function: str) -> str:
    return f"{function}+0x1/0x9 [toy]"


# The probe filled the ring and the poll has replaced all of it. The cache's objects vary in size.
SITES = (site(1, toy("refill"), toy("poll"), live=256, new=256, size=2048)
         + site(2, toy("refill"), toy("probe"), live=0, size=2048, words="at_mark=256/524288")
         + site(3, toy("cache"), live=64, new=64, size=1000, words="at_mark=64/60000")
         + site(4, toy("note"), live=30, new=20, size=48, words="at_mark=10/480", age=7300000)
         + site(5, toy("probe"), size=5000, words="at_mark=1/5000"))


def functions_in(table: str) -> list[str]:
    return re.findall(r"slab +(\w+)", table)


def the_report_ranks_by_net_growth() -> None:
    watch(SITES, "loaded", mark_ms=180000)
    found = answer("report", "--since-mark")
    assert [(row["function"], row["allocations"], *row["growth"].values()) for row in found["sites"]] == [
        ("note", 20, 960, 20), ("cache", 64, 4000, 0), ("refill", 256, 0, 0)]
    assert found["growth"] == {"bytes": 4960, "allocations": 20} and found["sites"][0]["oldest_ms"] == 7300000
    grown, _, rest = run("report", "--since-mark").stdout.partition("Turned over")
    assert "; net growth: +4960 bytes and +20 allocations in 3 min\n" in grown
    assert re.search(r"^  1 +\+960 +\+20 +2 h ", grown, re.M)
    assert (functions_in(grown), functions_in(rest)) == (["note", "cache"], ["refill"])


def top_does_too() -> None:
    watch(SITES, "loaded", mark_ms=180000)
    grown, _, largest = run("top", "-n", "1").stdout.partition("Holding the most")
    assert functions_in(grown) == ["note", "cache"] and functions_in(largest)[0] == "refill"


def without_a_mark_top_counts_from_its_start() -> None:
    watch(SITES, "loaded")
    assert run("top", "-n", "2", "-d", "0.01").stdout.count("first update: +0 bytes and +0 allocations") == 2


def our_own_memory_is_no_row() -> None:
    ours = "sdepot_report_make+0x1/0x9 [sdepot]"
    watch(site(1, "xa_store+0x1/0x9", ours, new=1)
          + site(2, "receive+0x1/0x9", "handle_softirqs+0x1/0x9", ours, new=1), "loaded", "*", mark_ms=1)
    for argv in ("top", "-n", "1"), ("report",), ("report", "--since-mark"):
        assert set(functions_in(run(*argv).stdout)) == {"receive"}


run_here(the_report_ranks_by_net_growth, top_does_too, without_a_mark_top_counts_from_its_start,
         our_own_memory_is_no_row)
