# SPDX-License-Identifier: GPL-2.0
"""For the tests that run on this machine, on what a guest sent out."""

import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
SDEPOT = TOP / "tools/sdepot"


def output(*argv, **more):
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **more).stdout


def stats(path):
    return {key: int(value) for key, value in (line.split(": ") for line in open(path))}


def run_here(*tests):
    for test in tests:
        try:
            test()
            print("ok -", test.__name__, flush=True)
        except Exception:
            traceback.print_exc()
            print("not ok -", test.__name__, flush=True)


def run_tests(*tests):
    """In a fresh folder that holds the tar file which the command line names."""
    archive = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        output("tar", "-xzf", archive, "-C", folder)
        os.chdir(folder)
        run_here(*tests)
