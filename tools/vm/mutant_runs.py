# SPDX-License-Identifier: GPL-2.0
"""Running mutants and their unchanged drivers in guests, and reading what came of it."""

import base64
import gzip
import json
import lzma
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import guest
import verdict
from host import TOP, install, output
from kernels import Kernel
from mutant_build import Mutant

PACKAGES = ("dmsetup", "iproute2", "iptables", "nftables", "perl", "util-linux")
PROGRAMS = (*(f"/usr/bin/{name}" for name in "bash dd grep head perl unshare".split()),
            *(f"/usr/sbin/{name}" for name in
              "dmsetup ip iptables-legacy losetup mkfs.minix modprobe nft tc".split()))
PLUG_INS = "usr/lib/*/xtables/libxt_*.so"
WORDS = {None: "crashed", 0: "clean", 1: "BLAMED", 2: "error", 3: "inconclusive", 4: "command failed",
         5: "kernel warned", 124: "hung"}


@dataclass
class Result:
    status: int | None = None  # of sdepot, or None if the guest died or hung
    reached: set[int] = field(default_factory=set)  # the mutable lines that ran, or would have
    logged: bool = False  # whether the watcher logged a leftover, which it does before any crash
    sites: list[Any] = field(default_factory=list)  # from the report's JSON
    kmemleak: list[set[str]] = field(default_factory=list)  # for each object, its stack's functions

    @property
    def found(self) -> bool:
        return self.status == 1 or self.logged or (self.status == 5 and bool(self.sites))

    @property
    def word(self) -> str:
        return WORDS.get(self.status, f"exit {self.status}")

    @property
    def first_function(self) -> str:
        return str(self.sites[0]["function"]) if self.sites else "a line of the log"

    def names(self, function: str) -> bool:
        return any(site["function"].partition(".")[0] == function for site in self.sites)

    def only_in_kmemleak(self) -> int:
        """It cannot name the frames of a module that has gone, so stacks are compared by the kernel's."""
        left = list(self.kmemleak)
        for stack in (stack for site in self.sites for stack in site["stacks"]):
            ours = set([frame["function"] for frame in stack["frames"] if frame["module"] == "vmlinux"][:2])
            for same in [theirs for theirs in left if ours <= theirs][:stack["allocations"]]:
                left.remove(same)
        return len(left)


@dataclass(eq=False)
class Run:
    mutant: Mutant
    ko: Path
    is_mutated: bool
    result: Result = field(default_factory=Result)

    @property
    def title(self) -> str:
        return self.mutant.name + ("" if self.is_mutated else ", unchanged")


def has_option(kernel: Kernel, option: str) -> bool:
    return bool(re.search(rf"^CONFIG_{option}=", (kernel.kdir / ".config").read_text(), re.M))


def files_of(kernel: Kernel, module: str) -> list[Path] | None:
    """The files that modprobe would load, or None if the kernel has no such module."""
    plan = subprocess.run(["/sbin/modprobe", "-d", kernel.root, "-S", kernel.release, "--quiet",
                           "--show-depends", module], text=True, stdout=subprocess.PIPE)
    names = re.findall(r"^insmod (\S+)", plan.stdout, re.M)
    return None if plan.returncode else [Path(name) for name in names]


def helpers_of(mutant: Mutant) -> list[str]:
    return [line.split()[0] for line in (*mutant.load, *mutant.uses)]


def lacking(kernel: Kernel, mutant: Mutant) -> str:
    """What the mutant needs and the kernel does not have."""
    return ", ".join([name for name in helpers_of(mutant) if files_of(kernel, name) is None]
                     + [f"CONFIG_{option}" for option in mutant.config if not has_option(kernel, option)])


def place_modules(root: Path, kernel: Kernel, names: set[str]) -> None:
    """Install the kernel's own modules, so that modprobe and sdepot find them as they would anywhere."""
    installed = Path("/lib/modules", kernel.release)
    for index in (kernel.root / installed.relative_to("/")).glob("modules.[bo]*"):
        guest.place(root, index, installed / index.name)
    for path in {path for name in names for path in files_of(kernel, name) or ()}:
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        (root / installed.relative_to("/") / path.name.removesuffix(".xz")).write_bytes(data)
    output("/sbin/depmod", "-b", root, kernel.release)
    (root / "sbin").mkdir()
    (root / "sbin/modprobe").symlink_to("/host/usr/sbin/modprobe")


def place_run(root: Path, number: int, run: Run) -> None:
    mutant, inside = run.mutant, Path(f"/runs/{number:03}")
    guest.place(root, run.ko, inside / run.ko.name)
    folder, name = root / inside.relative_to("/"), mutant.module.replace("-", "_")
    (folder / "title").write_text(run.title)
    # An earlier run may have needed the kernel's own build of this driver.
    (folder / "setup").write_text(f"[ ! -e /sys/module/{name} ] || rmmod {name}\n"
                                  + "".join(f"modprobe {line}\n" for line in mutant.load))
    (folder / "run").write_text(shlex.join(
        ["sdepot", "leaks", "--json", *mutant.options, str(inside / run.ko.name), *mutant.parameters,
         "--", "bash", "-ec", mutant.workload]))
    if mutant.harms and run.is_mutated:
        (folder / "harms").touch()


def parse_result(line: str, keep: Path) -> Result:
    _, status, reached, *packed, _ = line.split(",")
    report, kmemleak = (gzip.decompress(base64.b64decode(text)).decode() for text in packed)
    keep.with_suffix(".json").write_text(report)
    keep.with_suffix(".kmemleak").write_text(kmemleak)
    return Result(int(status), set(map(int, reached.split())), False,
                  json.loads(report).get("sites", []) if report else [],
                  [set(re.findall(r"(\S+)\+0x", text)) for text in kmemleak.split("unreferenced object")[1:]])


def boot(kernel: Kernel, runs: list[Run]) -> int:
    """Make as many of the runs as one guest lasts for, and return how many are done."""
    files = f"mutants/{kernel.name}/files"
    root, reports = TOP / "build" / files, TOP / "build/mutants" / kernel.name / "reports"
    shutil.rmtree(root, ignore_errors=True)
    reports.mkdir(exist_ok=True)
    mutants = {run.mutant for run in runs}
    place_modules(root, kernel, {name for mutant in mutants for name in (mutant.module, *helpers_of(mutant))})
    for path in Path("/").glob(PLUG_INS):
        guest.place(root, path, path)
    for number, run in enumerate(runs):
        place_run(root, number, run)

    machine = guest.Guest(kernel.name, "mutants.sh", (), programs=PROGRAMS, tool=True, files=files,
                          memory=512 if not has_option(kernel, "KASAN") else 1024)
    console = "\n".join(verdict.run(guest.command(machine), 150 + 90 * len(runs), boots=True))
    lines = [line for line in guest.outbox(machine).read_text().splitlines() if line.endswith(",end")]
    for run, line in zip(runs, lines):
        run.result = parse_result(line, reports / re.sub(r"\W+", "-", run.title))
    said = console.split("# running ")[1:]
    for run, text in zip(runs, said):
        name = run.mutant.module.replace("-", "_")
        run.result.logged = bool(re.search(rf"{name} left a \w+ registered", text))
    # A run that went wrong may have suffered from an earlier one. It comes first in the next guest.
    last = runs[max(len(said), 1) - 1]
    is_done = last.result.status == 0 or last.result.found
    if len(said) <= 1 or is_done:
        return max(len(said), 1)
    last.result = Result()
    return len(said) - 1


def run_queue(kernel: Kernel, queue: list[Run]) -> None:
    install(*PACKAGES)
    while queue:
        queue = queue[boot(kernel, queue):]


def run_all(kernel: Kernel, mutants: list[Mutant],
            modules: dict[Mutant, tuple[Path, Path]]) -> dict[Mutant, tuple[Result, Result]]:
    """For each mutant, the result of the unchanged driver and its own."""
    unchanged: dict[str, Run] = {}
    pairs = {}
    for mutant in mutants:
        plain, mutated = modules[mutant]
        same = repr((plain, mutant.load, mutant.parameters, mutant.options, mutant.workload))
        pairs[mutant] = unchanged.setdefault(same, Run(mutant, plain, False)), Run(mutant, mutated, True)

    # A guest gets one mutant of a driver at most, since what that leaves could upset the next.
    # The first has the unchanged drivers before any.
    queues = [list(unchanged.values())]
    for number, mutant in enumerate(mutants):
        turn = sum(earlier.module == mutant.module for earlier in mutants[:number])
        if turn == len(queues):
            queues.append([])
        queues[turn].append(pairs[mutant][1])
    for queue in queues:
        queue.sort(key=lambda run: (run.is_mutated, run.is_mutated and run.mutant.harms))
        run_queue(kernel, queue)
    return {mutant: (pair[0].result, pair[1].result) for mutant, pair in pairs.items()}
