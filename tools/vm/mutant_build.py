# SPDX-License-Identifier: GPL-2.0
"""The table of mutants, and their modules, which are built from Debian's source."""

import hashlib
import itertools
import shutil
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import build
import kernels
from host import TOP, Failure, output
from kernels import Kernel

SERIES = "6.12"
MARKER = '#define MUT printk_once("the mutation 0 ran\\n")\n'


@dataclass(frozen=True, eq=False)
class Mutant:
    """The head of the table says what each field means."""
    name: str
    sources: list[str]
    workload: str
    edit: str = ""
    function: str = ""
    within: str = ""
    load: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    config: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    beyond: str = ""
    harms: bool = False
    needless: dict[str, str] = field(default_factory=dict)

    @property
    def module(self) -> str:
        return self.name.partition("/")[0]


@dataclass(frozen=True)
class Variant:
    """A driver's source, unchanged or mutated."""
    module: str
    folder: Path  # where its headers are
    texts: dict[str, str]  # by file name

    def ko(self, kernel: Kernel) -> Path:
        digest = hashlib.sha256(repr((self, kernel.image.stat().st_mtime)).encode()).hexdigest()
        return TOP / "build/mutants" / kernel.name / "built" / digest[:16] / f"{self.module}.ko"


def read_tables(pattern: str) -> list[Mutant]:
    return [Mutant(name, **row) for path in sorted((TOP / "kunit/mutants").glob(pattern))
            for name, row in tomllib.loads(path.read_text()).items()]


def sources_of(mutant: Mutant) -> list[Path]:
    source = kernels.source(kernels.ROWS[SERIES])
    return sorted(path for pattern in mutant.sources for path in source.glob(pattern))


def variants_of(mutant: Mutant) -> tuple[Variant, Variant]:
    paths = sources_of(mutant)
    function = rf"/^[a-z].*[ *]{mutant.within}\(.*[^;]$/,/^\}}/" if mutant.within else ""
    unchanged = {path.name: path.read_text() for path in paths}
    edited = {path.name: output("sed", "-E", function + mutant.edit, path) for path in paths}
    if edited == unchanged:
        raise Failure(f"the edit of {mutant.name} no longer fits its source")
    edited = {name: text if text == unchanged[name] else MARKER + text for name, text in edited.items()}
    return Variant(mutant.module, paths[0].parent, unchanged), Variant(mutant.module, paths[0].parent, edited)


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def build_together(kernel: Kernel, variants: list[Variant]) -> None:
    """One run of make for variants of different drivers. It compiles only what differs from the last."""
    tree = TOP / "build/mutants" / kernel.name / "tree"
    for variant in variants:
        objects = [name.removesuffix(".c") + ".o" for name in variant.texts]
        # An edit may leave a variable unused, so warnings are off.
        lines = [f"obj-m := {variant.module}.o", f"ccflags-y := -w -I{variant.folder}"]
        if objects != [f"{variant.module}.o"]:
            lines.append(f"{variant.module}-y := {' '.join(objects)}")
        for name, text in {**variant.texts, "Kbuild": "\n".join(lines) + "\n"}.items():
            write_if_changed(tree / variant.module / name, text)
    write_if_changed(tree / "Kbuild", "".join(f"obj-m += {variant.module}/\n" for variant in variants))
    build.kbuild(kernel, f"building {len(variants)} drivers", tree, "modules")
    for variant in variants:
        variant.ko(kernel).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tree / variant.module / f"{variant.module}.ko", variant.ko(kernel))


def build_missing(kernel: Kernel, variants: list[Variant]) -> None:
    missing: dict[str, list[Variant]] = {}
    for variant in variants:
        queue = missing.setdefault(variant.module, [])
        if variant not in queue and not variant.ko(kernel).exists():
            queue.append(variant)
    for wave in itertools.zip_longest(*missing.values()):
        build_together(kernel, [variant for variant in wave if variant])


def build_all(kernel: Kernel, mutants: list[Mutant]) -> dict[Mutant, tuple[Path, Path]]:
    """For each mutant, the unchanged module and the mutated one."""
    pairs = {mutant: variants_of(mutant) for mutant in mutants}
    build_missing(kernel, list(itertools.chain(*pairs.values())))
    return {mutant: (pair[0].ko(kernel), pair[1].ko(kernel)) for mutant, pair in pairs.items()}
