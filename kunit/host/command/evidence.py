#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Reports on made-up dumps, with the kinds of evidence and of doubt that a guest cannot be made to give."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from harness import SDEPOT, run_here

SETTLED, SCANNED = 3, 5


def site(number, kind, count, size, words, *functions):
    frames = "".join("  {}+0x1/0x9{}{}\n".format(*function.partition(" ")) for function in functions)
    return f"site {number} {kind} {count} {size} 0 0 {count} {size} 5 {words}\n{frames}\n"


# Stacks 1 and 6 have the same text, as after two loads. The packets went to two functions.
PACKETS = (
    site(2, "indirect pages", 1, 4096, "evidence=lost by=command under=6 handed=9", "make_data", "send")
    + site(1, "indirect slab", 2, 400, "evidence=lost by=command handed=8", "make_packet", "send")
    + site(1, "indirect slab", 1, 200, "evidence=lost by=command handed=9", "make_packet", "send")
    + site(6, "indirect slab", 1, 200, "evidence=lost by=command handed=9", "make_packet", "send")
    + site(3, "direct slab", 1, 1000, "evidence=lost by=driver later=word", "probe [toy]")
    + site(8, "cached unknown", 0, 0, "", "receive [toy]")
    + site(9, "cached unknown", 0, 0, "", "transmit [toy]"))
STRAY = site(4, "cached slab", 1, 64, "evidence=lost by=others", "careless", "worker")


def report(sites, *options, verdict="leaks", suppress="", **stats):
    stats = {"version": 1, "state": SETTLED, "from_init": 1, "scanned": 1, "others": 1, **stats}
    with tempfile.TemporaryDirectory() as copy:
        Path(copy, "watch.toy").mkdir()
        Path(copy, "watch.toy/verdict").write_text(verdict + "\n")
        Path(copy, "watch.toy/dump").write_text(
            "".join(f"{key}: {value}\n" for key, value in stats.items()) + "\n" + sites)
        done = subprocess.run([SDEPOT, "report", "--suppress=/dev/stdin", *options], text=True,
                              input=suppress, stdout=subprocess.PIPE,
                              env={**os.environ, "SDEPOT_DEBUGFS": copy})
    return done.returncode, json.loads(done.stdout) if "--json" in options else done.stdout


def what_a_lost_object_keeps_alive_follows_it():
    sites = report(PACKETS, "--json")[1]["sites"]
    assert [(row["function"], row["bytes"], row.get("kept_by")) for row in sites] == [
        ("transmit", 400, None), ("transmit", 4096, 0), ("probe", 1000, None), ("receive", 400, None)]
    stack, = sites[0]["stacks"]
    assert (stack["evidence"], stack["by"], stack["handed_to"]["module"]) == ("lost", "command", "toy")
    assert sites[1]["stacks"][0]["under"]["frames"] == stack["frames"]
    text = report(PACKETS)[1]
    assert re.findall(r"^ *([\d.]+) +(\d+) ", text, re.M) == [
        ("1", "400"), ("1.1", "4096"), ("2", "1000"), ("3", "400")]
    assert text.startswith("LEAKS: toy leaked 5896 bytes in 6 allocations (4896 bytes allocated by others);")


def suppressions_match_the_handed_to_frame_and_the_object_above():
    assert report(PACKETS, "--json", suppress="leak:transmit")[1]["bytes"] == 1400
    assert report(PACKETS, "--json", suppress="leak:make_packet")[1]["bytes"] == 1000
    assert report(PACKETS, suppress="leak:toy")[0] == 0


def what_others_lost_is_shown_apart():
    status, found = report(STRAY, "--json", verdict="clean")
    assert status == 0 and not found["sites"] and not found["cached_sites"]
    assert found["unrelated"]["bytes"] == 64 and found["unrelated_sites"][0]["function"] == "careless"
    assert re.search(r"^CLEAN: toy.*others lost 64 bytes.*careless", report(STRAY, verdict="clean")[1], re.S)


def each_holder_is_named():
    for word, fields, phrase in [
        ("symbol:table[core]", {"name": "table", "module": "core"}, "the variable table [core]"),
        ("symbol:init_net", {"name": "init_net", "module": "vmlinux"}, "the variable init_net"),
        ("slab:dentry", {"name": "dentry"}, "an object of dentry"),
        ("stack:kworker/0:1/42", {"name": "kworker/0:1", "pid": 42}, "the stack of kworker/0:1 (pid 42)"),
        ('process:"%s\x1b=/7', {"name": '"%s?=', "pid": 7}, 'the process "%s?= (pid 7)'),
        ("memory", {}, "other kernel memory"),
    ]:
        held = site(1, "direct slab", 1, 8, f"evidence=dangling by=driver holder={word}", "probe [toy]")
        holder = report(held, "--json")[1]["sites"][0]["stacks"][0]["holder"]
        assert holder == {"kind": word.partition(":")[0], **fields}
        assert f"held by {phrase}, and pointing into the unloaded module\n" in report(held)[1]


def the_verdict_says_when_the_scan_did_not_run():
    status, text = report("", verdict="clean", scanned=0)
    assert status == 0 and text.splitlines()[0].endswith("by stacks alone, since the scan did not run")
    status, found = report("", "--json", verdict="inconclusive", state=SCANNED, scanned=0, undecided=1,
                           missed=1)
    assert status == 3 and not any(found["judged"].values())
    assert [doubt.partition(":")[0] for doubt in found["doubts"]] == ["the scan for lost memory did not run"]


def each_doubt_is_counted_once():
    doubts = report("", "--json", verdict="inconclusive", missed=6, undecided=2, unsettled=1)[1]["doubts"]
    assert [doubt.split()[:2] for doubt in doubts] == [["3", "events"], ["2", "objects"], ["frees", "were"]]


DEVICE = site(1, "indirect handle", 1, 0, "evidence=reference by=driver kind=device object=serial0",
              "get_device", "probe [toy]")
TIMER = site(2, "indirect handle", 1, 0, "evidence=registered by=driver kind=timer under=3 "
             "object=slab:kmalloc-64 holder=symbol:timer_bases callback=symbol:tick[toy]", "tick [toy]")
TIMERS_MEMORY = site(3, "direct slab", 1, 64, "evidence=dangling by=driver", "start [toy]")
NODE = site(4, "indirect handle", 1, 0, "evidence=registered by=driver kind=list_node "
            "object=symbol:entry[toy] holder=symbol:formats callback=none")


def a_reference_is_a_leak_of_no_size() -> None:
    status, text = report(DEVICE)
    assert status == 1 and text.startswith("LEAKS: toy leaked 1 reference to the device serial0;")
    assert re.search(r"device reference +probe.*#1 1 reference to the device serial0, taken and never put",
                     text, re.S)
    found = report(DEVICE + DEVICE.replace("serial0", "serial1"), "--json")[1]
    assert (found["references"], found["registered"], found["bytes"]) == (2, 0, 0)
    row, = found["sites"]
    assert (row["sort"], row["kind"], row["function"]) == ("reference", "device", "probe")
    assert [stack["object"] for stack in row["stacks"]] == [{"name": "serial0"}, {"name": "serial1"}]
    status, text = report(DEVICE, suppress="leak:probe")
    assert status == 0 and "Suppressed: 1 reference to the device serial0." in text
    unseen = site(1, "indirect handle", 1, 0, "evidence=reference by=driver kind=netdev object=lo")
    assert re.search(r"1 reference to the network device lo.*dev_hold", report(unseen)[1], re.S)


def what_a_reference_keeps_follows_it() -> None:
    kept = site(5, "indirect slab", 1, 700, "evidence=lost by=driver under=1", "make", "probe [toy]")
    assert [(row["bytes"], row.get("kept_by")) for row in report(kept + DEVICE, "--json")[1]["sites"]] == [
        (0, None), (700, 0)]


def what_is_left_registered_is_named() -> None:
    assert report(NODE)[1].startswith("LEAKS: toy left a list node registered;")
    assert "in the variable entry [toy], held by the variable formats\n" in report(NODE)[1]
    text = report(TIMERS_MEMORY + DEVICE + TIMER)[1]
    assert text.startswith("LEAKS: toy leaked 64 bytes in 1 allocation and 1 reference to the device "
                           "serial0, and left a timer registered;")
    assert re.search(r"#1 a timer registered, in an object of kmalloc-64, with the callback tick \[toy\], "
                     r"held by the variable timer_bases\n.*\n  its memory was allocated at:\n +start", text)
    stack, = report(TIMER, "--json")[1]["sites"][0]["stacks"]
    assert (stack["kind"], stack["object"]["name"], stack["holder"]["name"], stack["callback"]["name"]) == (
        "timer", "kmalloc-64", "timer_bases", "tick")
    assert report(TIMER + NODE)[1].startswith("LEAKS: toy left 2 objects registered;")


def a_drivers_own_ledger_is_named() -> None:
    record = site(1, "indirect handle", 1, 4096, "", "sdepot_record [sdepot]", "fill [toy]")
    reference = site(2, "indirect handle", 2, 0, "", "sdepot_ref_get [sdepot]", "grab [toy]")
    text = report(record + reference)[1]
    assert text.startswith(
        "LEAKS: toy leaked 4096 bytes in 1 allocation and 2 references counted in its own ledger;")
    assert "4096 bytes in 1 allocation, recorded in its own ledger and never released" in text
    rows = report(record + reference, "--json")[1]["sites"]
    assert [(row["sort"], row["kind"], row["function"]) for row in rows] == [
        ("reference", "ledger", "grab"), ("allocation", "ledger", "fill")]


run_here(a_reference_is_a_leak_of_no_size, what_a_reference_keeps_follows_it,
         what_is_left_registered_is_named, a_drivers_own_ledger_is_named,
         what_a_lost_object_keeps_alive_follows_it,
         suppressions_match_the_handed_to_frame_and_the_object_above, what_others_lost_is_shown_apart,
         each_holder_is_named, the_verdict_says_when_the_scan_did_not_run, each_doubt_is_counted_once)
