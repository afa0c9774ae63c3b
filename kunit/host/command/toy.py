# SPDX-License-Identifier: GPL-2.0
"""A made-up driver in a folder of its own: its files, its frames, and dumps of it to run the command on."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from harness import SDEPOT, output

SOURCE = Path(__file__).resolve().parent / "toy"
FOLDER = tempfile.TemporaryDirectory()
HERE = Path(FOLDER.name)
LOADED, SETTLED = 1, 3


def build(name: str, *flags: str) -> Path:
    output("gcc", "-O2", "-g", "-fno-pie", "-pg", "-mfentry", "-I", SOURCE / "include", "-nostdlib",
           "-no-pie", "-Wl,--build-id", *flags, SOURCE / "toy.c", "-o", HERE / name)
    return HERE / name


def line(comment: str) -> int:
    lines = (SOURCE / "toy.c").read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"/* {comment} */"))


def frame(file: Path, function: str, callee: str, stripped: bool = False) -> str:
    """What the kernel would print for the call, by objdump's reading of the file."""
    start, size = (int(word, 16) for word in re.findall(rf"^(\w+) (\w+) t {function}$",
                                                        output("nm", "-S", file), re.M)[0])
    code = output("objdump", "-dr", "--no-show-raw-insn", f"--disassemble={function}", file)
    end = int(re.findall(rf"^ *(\w+):\tcall.*(?:<{callee}>|\n.*\t{callee}-0x4)", code, re.M)[0], 16) + 5
    if stripped:
        return f"toy{'.init' * (function == 'start')}+{end:#x}/0x1000 [toy]"
    return f"{function}+{end - start:#x}/{size + 3:#x}" + " [toy]" * (file.suffix == ".ko")


def site(number: int, *frames: str, kind: str = "direct slab", live: int = 1, size: int = 8, new: int = 0,
         words: str = "", age: int = 5) -> str:
    return (f"site {number} {kind} {live} {live * size} {new} {new * size} {live + 1} {(live + 1) * size} "
            f"{age} {words}\n" + "".join(f"  {text}\n" for text in frames) + "\n")


def watch(sites: str, verdict: str = "leaks", name: str = "toy", **stats: int) -> None:
    """Make it the only watch in the copy of debugfs."""
    stats = {"version": 1, "state": LOADED if verdict == "loaded" else SETTLED, "from_init": 1, "scanned": 1,
             **stats}
    for old in HERE.glob("copy/*/*"):
        old.unlink()
    folder = HERE / f"copy/watch.{name}"
    folder.mkdir(parents=True, exist_ok=True)
    heading = "".join(f"{key}: {value}\n" for key, value in stats.items())
    (folder / "verdict").write_text(verdict + "\n")
    (folder / "stats").write_text(heading)
    (folder / "dump").write_text(heading + "\n" + sites)


def environment(**more: str) -> dict[str, str]:
    """It never asks a server that the user has set up."""
    return {**os.environ, "SDEPOT_DEBUGFS": str(HERE / "copy"), "SDEPOT_DEBUG_DIR": str(HERE / "debug"),
            "DEBUGINFOD_URLS": "", "DEBUGINFOD_CACHE_PATH": str(HERE / "cache"), **more}


def run(*argv: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([SDEPOT, *argv], text=True, capture_output=True, cwd=HERE,
                          env=environment(**variables))


def answer(*argv: str | Path, **variables: str) -> Any:
    return json.loads(run(*argv, "--json", **variables).stdout)
