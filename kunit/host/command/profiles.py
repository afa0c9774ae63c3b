#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Give the profiles from kunit/guest/cases/cli.sh to pprof and flamegraph.pl, and compare with debugfs."""

import json
import os
import re
import resource
import subprocess
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

from harness import SDEPOT, output, run_tests

FRAME = r"  (?:\(unloaded\) )?(.*?)(?:\+0x\S+(?: \[(.*)\])?)?"
ODD = 'a b;"c"\\\x1b[31m& 12'
ODD_DUMP = f"""version: 1

site 1 direct slab 1 100 0 0 1 100 5
  {ODD}+0x1/0x2
  caller+0x1/0x2 [my mod;"]

"""


def in_debugfs():
    """Live bytes for each stack of (function, module), innermost first."""
    found = Counter()
    for block in Path("dump").read_text().split("\n\n")[1:-1]:
        heading, *lines = block.splitlines()
        frames = [re.fullmatch(FRAME, line) for line in lines]
        found[tuple((f[1], f[2] or "vmlinux") for f in frames)] += int(heading.split()[5])
    assert len(+found) > 30
    return +found


def pprof(*argv):
    return output("go", "tool", "pprof", "-symbolize=none", *argv)


def in_pprof(*argv):
    samples, locations, mappings = re.split(r"^(?:Locations|Mappings)\n", pprof("-raw", *argv), flags=re.M)
    module = dict(re.findall(r"^(\d+): \S+ (.*?) \w* \[FN\]$", mappings, re.M))
    frame = {number: (name, module[mapping]) for number, mapping, name
             in re.findall(r"^ *(\d+): \S+ M=(\d+) (.*) \S*:\d+ s=0", locations, re.M)}
    found = Counter()
    for size, ids in re.findall(r" (-?\d+): ([\d ]+)$", samples, re.M):
        found[tuple(frame[number] for number in ids.split())] += int(size)
    return {stack: size for stack, size in found.items() if size}


def in_flame_graph(path):
    """The (name, bytes) of every box."""
    svg = output("perl", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl", "--minwidth=0", path)
    titles = [node.text for node in ET.fromstring(svg).iter("{http://www.w3.org/2000/svg}title")]
    boxes = [re.fullmatch(r"(.*) \(([\d,]+) samples, .*\)", title) for title in titles]
    return Counter((box[1], int(box[2].replace(",", ""))) for box in boxes if box[1] != "all")


def pprof_agrees_with_debugfs():
    assert in_pprof("heap.pb.gz") == in_debugfs()


def flame_graph_agrees_with_debugfs():
    beneath = Counter()
    for stack, size in in_debugfs().items():
        for i in range(len(stack)):
            beneath[stack[i:]] += size
    expected = Counter((f"{path[0][0]} [{path[0][1]}]".removesuffix(" [vmlinux]"), size)
                       for path, size in beneath.items())
    assert in_flame_graph("heap.folded") == expected


def profile_holds_exactly_the_reported_leaks():
    report = json.loads(Path("leaks.json").read_text())
    expected = Counter()
    for stack in (stack for site in report["sites"] for stack in site["stacks"]):
        expected[tuple((frame["function"], frame["module"]) for frame in stack["frames"])] += stack["bytes"]
    assert report["verdict"] == "leaks" and report["bytes"] == sum(expected.values()) > 0
    assert in_pprof("leaks.pb.gz") == expected


def diff_base_shows_what_came_between():
    difference = in_pprof("-diff_base", "before.pb.gz", "heap.pb.gz")
    assert [size for stack, size in difference.items() if stack[0][0] == "leak_kmalloc"] == [300]
    assert not in_pprof("-diff_base", "heap.pb.gz", "heap.pb.gz")


def mappings_have_build_ids_and_no_kernel_address():
    raw = pprof("-raw", "heap.pb.gz")
    ids = dict(re.findall(r" (\w+) (\w{40}) \[FN\]", raw))
    assert bytes.fromhex(ids["vmlinux"]) in Path("notes").read_bytes()
    assert bytes.fromhex(ids["leaky"]) in Path(".note.gnu.build-id").read_bytes()
    assert max(int(address, 16) for address in re.findall(r"0x\w+", raw)) < 1 << 47


def offline(*argv, **more):
    Path("copy/odd").mkdir(parents=True, exist_ok=True)
    Path("copy/odd/dump").write_text(ODD_DUMP)
    return output(SDEPOT, *argv, env={**os.environ, "SDEPOT_DEBUGFS": "copy"}, **more)


def odd_names_stay_text():
    shown = ODD.replace("\x1b", "?")
    assert shown in offline("report") and shown in offline("top", "-n", "1")
    assert json.loads(offline("report", "--json"))["sites"][0]["function"] == shown
    offline("export", "-o", "odd.pb.gz")
    assert in_pprof("odd.pb.gz") == {((shown, "vmlinux"), ("caller", 'my mod;"')): 100}
    offline("export", "-o", "odd.folded")
    assert in_flame_graph("odd.folded") == Counter(
        [('caller [my mod:"]', 100), (shown.replace(";", ":").replace(" 12", "_12"), 100)])


def failed_write_harms_nothing():
    Path("kept.pb.gz").write_text("old")
    try:
        offline("export", "-o", "kept.pb.gz", stderr=subprocess.PIPE,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
        assert False
    except subprocess.CalledProcessError as error:
        assert error.returncode == 2 and "cannot write kept.pb.gz: File too large" in error.stderr
    assert [path.read_text() for path in Path().glob("kept*")] == ["old"]


run_tests(pprof_agrees_with_debugfs, flame_graph_agrees_with_debugfs,
          profile_holds_exactly_the_reported_leaks, diff_base_shows_what_came_between,
          mappings_have_build_ids_and_no_kernel_address, odd_names_stay_text, failed_write_harms_nothing)
