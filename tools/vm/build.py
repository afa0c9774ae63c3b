# SPDX-License-Identifier: GPL-2.0
"""Our modules, built for a guest kernel in a copy of the checkout under build/."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from host import JOBS, TOP, Failure, install, output, step
from kernels import Kernel

SOURCES = ("Kbuild", "include", "stackdepot", "kunit", "Documentation/examples")
BUILT: set[Path] = set()  # in this run


@dataclass(frozen=True)
class Edit:
    """A fault that is put into the copy, to show that a test notices it."""
    name: str
    path: str
    old: str
    new: str


def mirror(into: Path, edit: Edit | None) -> None:
    """Write only what differs, so that make rebuilds only that."""
    for top in SOURCES:
        for path in [TOP / top, *(TOP / top).rglob("*")]:
            if not re.fullmatch(r"Kbuild|Makefile|features\.\w+|[\w-]+\.([ch]|mk)", path.name):
                continue
            relative = path.relative_to(TOP)
            text = path.read_text()
            if edit and str(relative) == edit.path:
                if text.count(edit.old) != 1:
                    raise Failure(f"the edit '{edit.name}' no longer fits {edit.path}")
                text = text.replace(edit.old, edit.new)
            copy = into / relative
            if not copy.exists() or copy.read_text() != text:
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(text)
    for source in into.rglob("*.c"):
        if not source.name.endswith(".mod.c") and not (TOP / source.relative_to(into)).exists():
            for stale in source.parent.glob(f"{source.stem}.*"):
                stale.unlink()


def kbuild(kernel: Kernel, title: str, folder: Path, *args: str) -> str:
    return step(f"{title} for {kernel.name}", *kernel.make, "-s", JOBS, "-C", kernel.kdir, f"M={folder}",
                "KCFLAGS=-Werror", *args)


@cache
def tool() -> Path:
    install(*output("make", "-s", "-C", TOP / "tools/cli", "packages").split())
    step("building the command", "make", "-s", JOBS, "-C", TOP / "tools/cli", "CFLAGS=-O2 -g -Werror")
    return TOP / "tools/sdepot"


def modules(kernel: Kernel, folders: tuple[str, ...], edit: Edit | None = None) -> list[Path]:
    """Build sdepot, then each of the folders as an outside driver would be."""
    tree = TOP / "build" / (f"{kernel.name}-{edit.name}" if edit else kernel.name)
    if tree not in BUILT:
        mirror(tree, edit)
        # An edited copy is for one test. It needs no KUnit suites, nor a watcher that it has not edited.
        without = ["CONFIG_KUNIT=", *["CONFIG_KRETPROBES="] * ("/watch/" not in edit.path)] if edit else []
        kbuild(kernel, "building sdepot", tree, *without, "modules")
    for folder in folders:
        if tree / folder not in BUILT:
            kbuild(kernel, f"building {folder}", tree / folder, f"SDEPOT={tree}", "modules")
    BUILT.update(tree / folder for folder in ("", *folders))
    return [ko for folder in ("stackdepot", "kunit", *folders) for ko in (tree / folder).glob("*.ko")]
