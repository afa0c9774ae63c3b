#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Read released/debugfs, a copy of debugfs as the first release wrote it, and variants of it."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import SDEPOT, run_here

RELEASED = Path(__file__).resolve().parent / "released"


def report(*options, verdict=None, suppress=""):
    """The exit status and the JSON, with another word in the file "verdict" if one is given."""
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(RELEASED / "debugfs", copy, dirs_exist_ok=True)
        if verdict:
            Path(copy, "watch.hsr/verdict").write_text(verdict + "\n")
        done = subprocess.run([SDEPOT, "report", "--json", "--suppress=/dev/stdin", *options], text=True,
                              input=suppress, stdout=subprocess.PIPE,
                              env={**os.environ, "SDEPOT_DEBUGFS": copy})
    return done.returncode, json.loads(done.stdout)


def without_lines(value):
    """Source lines depend on the modules that this machine has installed."""
    if isinstance(value, dict):
        return {key: without_lines(item) for key, item in value.items() if key not in ("file", "line")}
    return [without_lines(item) for item in value] if isinstance(value, list) else value


def the_released_copy_reads_the_same():
    status, found = report()
    assert status == 1
    assert without_lines(found) == without_lines(json.loads((RELEASED / "hsr.json").read_text()))


def the_verdict_is_the_kernels():
    assert report(verdict="clean")[0] == 0
    status, found = report(verdict="inconclusive")
    assert status == 3 and found["doubts"]


def a_verdict_that_contradicts_the_dump_is_inconclusive():
    assert report(verdict="loaded")[0] == report(verdict="unheard-of")[0] == 3


def a_suppression_lifts_only_leaks():
    assert report(suppress="leak:hsr")[0] == 0
    assert report(suppress="leak:hsr", verdict="inconclusive")[0] == 3


run_here(the_released_copy_reads_the_same, the_verdict_is_the_kernels,
         a_verdict_that_contradicts_the_dump_is_inconclusive, a_suppression_lifts_only_leaks)
