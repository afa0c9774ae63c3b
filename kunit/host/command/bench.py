#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Time and peak memory of the command, on made-up input of two sizes."""

import os
import random
import subprocess
import tempfile
from pathlib import Path

from harness import SDEPOT, TOP


def measure(what, *argv, **more):
    subprocess.run(["/usr/bin/time", "-f", f"{what:40} %e s, %M KiB", *argv], check=True, **more)


def write_dump(path, stacks):
    """Stacks of 13 frames out of 18,000, as in the calls corpus."""
    dice = random.Random(1)
    frames = [f"  function_{n // 3}+{n:#x}/0x9000\n" for n in range(18000)]
    path.parent.mkdir(exist_ok=True)
    with open(path, "w") as dump:
        dump.write("version: 1\n\n")
        for n in range(stacks):
            dump.write(f"site {n + 1} direct slab 1 64 0 0 2 128 7\n{''.join(dice.choices(frames, k=13))}\n")


subprocess.run(["make", "-s", "-C", TOP / "kunit/host/command", "replay"], check=True)
with tempfile.TemporaryDirectory() as folder:
    for size in (100_000, 1_000_000):
        write_dump(Path(folder, "many/dump"), size)
        for name in ("pprof", "folded"):
            measure(f"export {size:,} stacks, {name}", SDEPOT, "export", "--format", name, "-o", "/dev/null",
                    env={**os.environ, "SDEPOT_DEBUGFS": folder})
for size in (1_000_000, 10_000_000):
    measure(f"write {size:,} events, NetTrace", TOP / "build/cli-tests/replay", str(size))
