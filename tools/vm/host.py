# SPDX-License-Identifier: GPL-2.0
"""The machine that runs the guests: its packages, its cache and long commands."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("SDEPOT_CACHE") or Path.home() / ".cache/sdepot").resolve()
JOBS = f"-j{os.cpu_count()}"

# Kbuild must not inherit the flags of the make that started us.
for variable in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
    os.environ.pop(variable, None)


class Failure(Exception):
    """Something that the user must hear about, with no traceback."""


def output(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE).stdout


def step(title: str, *argv: str | Path, cwd: Path | None = None) -> str:
    """Run a command with a sign of life in place of its output, which is returned."""
    print(f"  {title} ", end="", flush=True)
    start = time.monotonic()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=log,
                              stderr=log) as child:
            while child.returncode is None:
                try:
                    child.wait(5)
                except subprocess.TimeoutExpired:
                    print(".", end="", flush=True)
        log.seek(0)
        text = log.read()
    print(f" {time.monotonic() - start:.0f} s", flush=True)
    if child.returncode:
        sys.stdout.write(text[-6000:])
        raise Failure(f"{title} failed")
    return text


def install(*packages: str) -> None:
    """Install the Debian packages that are missing. Kernels never come this way."""
    rows = output("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n").splitlines()
    missing = [name for name in packages if f"installed {name}" not in rows]
    if not missing:
        return
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    if os.geteuid():
        print("Installing with sudo:", *missing, flush=True)
        subprocess.run(["sudo", "-v"], check=True)
        apt.insert(0, "sudo")
    step("updating the package lists", *apt, "update")
    step("installing " + " ".join(missing), *apt, "install", "-y", "--no-install-recommends",
         *missing)


class Archive:
    """Debian's archive, seen through an apt state of our own. It only ever unpacks."""

    def __init__(self, arch: str = "amd64", suite: str = "") -> None:
        state = CACHE / "apt" / f"{suite or 'system'}-{arch}"
        (state / "partial").mkdir(parents=True, exist_ok=True)
        options = [f"Dir::State::Lists={state}", "Dir::State::status=/dev/null",
                   "Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache=",
                   f"APT::Architecture={arch}", f"APT::Architectures={arch}",
                   "APT::Sandbox::User=root"]
        if suite:
            mirror = output("apt-get", "indextargets", "--format", "$(REPO_URI)",
                            "Label: Debian").split()[0]
            sources = state.with_suffix(".list")
            sources.write_text(f"deb {mirror} {suite} main\n")
            options += [f"Dir::Etc::SourceList={sources}", "Dir::Etc::SourceParts=-"]
        self.options = [f"-o{option}" for option in options]
        step("reading Debian's package lists", "apt-get", *self.options, "update")

    def depends(self, package: str, prefix: str) -> list[str]:
        """The dependencies of a package whose names start with prefix."""
        rows = output("apt-cache", *self.options, "depends", package).splitlines()
        names = [row.split()[-1].strip("<>") for row in rows if "Depends:" in row]
        return [name for name in names if name.startswith(prefix)]

    def unpack(self, into: Path, *packages: str) -> None:
        into.mkdir(parents=True, exist_ok=True)
        step("downloading " + packages[0], "apt-get", *self.options, "download", *packages,
             cwd=into)
        for deb in into.glob("*.deb"):
            step("unpacking " + deb.name, "dpkg", "-x", deb, into)
            deb.unlink()
