# SPDX-License-Identifier: GPL-2.0
"""The machine that runs the guests: its packages, its cache and long commands."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("SDEPOT_CACHE") or Path.home() / ".cache/sdepot").resolve()
RELEASE = platform.freedesktop_os_release()["VERSION_CODENAME"]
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


def apt_get(title: str, *args: str) -> None:
    sudo = ["sudo"] if os.geteuid() else []
    if sudo:
        print("With sudo:", title, flush=True)
        subprocess.run(["sudo", "-v"], check=True)
    step(title, *sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", *args)


def update_lists() -> None:
    apt_get("updating the package lists", "update")


def install(*packages: str) -> None:
    """Install the Debian packages that are missing. Kernels never come this way."""
    rows = output("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}, ${Provides}\n").splitlines()
    present = {name.split()[0] for row in rows if row.startswith("installed ")
               for name in row.removeprefix("installed ").split(",") if name.strip()}
    if missing := [name for name in packages if name not in present]:
        update_lists()
        apt_get("installing " + " ".join(missing), "install", "-y", "--no-install-recommends", *missing)


def mirror(label: str) -> list[str]:
    return output("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}").split()


def sources(suite: str) -> str:
    """The lines for apt that give a suite, on top of its release, from this machine's mirror."""
    if not mirror("Debian"):
        update_lists()
    release, main = suite.partition("-")[0], mirror("Debian")[0]
    security = (*mirror("Debian-Security"), main.rstrip("/") + "-security")[0]
    return "".join(f"deb {uri} {name} main\n" for name, uri in
                   {release: main, f"{release}-security": security, suite: main}.items())


class Archive:
    """A suite of Debian's archive, seen through an apt state of our own. It only ever unpacks."""

    def __init__(self, suite: str = RELEASE, arch: str = "amd64") -> None:
        state = CACHE / "apt" / f"{suite}-{arch}"
        (state / "partial").mkdir(parents=True, exist_ok=True)
        (state.parent / f"{state.name}.list").write_text(sources(suite))
        self.options = [f"-o{option}" for option in (
            f"Dir::State::Lists={state}", "Dir::State::status=/dev/null", "Dir::Cache::pkgcache=",
            "Dir::Cache::srcpkgcache=", f"APT::Architecture={arch}", f"APT::Architectures={arch}",
            f"Dir::Etc::SourceList={state}.list", "Dir::Etc::SourceParts=-", "APT::Sandbox::User=root")]
        step("reading Debian's package lists", "apt-get", *self.options, "update")
        if suite.endswith("-backports"):
            self.options += ["-t", suite]

    def names(self, prefix: str) -> list[str]:
        return output("apt-cache", *self.options, "pkgnames", prefix).split()

    def depends(self, package: str, prefix: str) -> list[str]:
        """The dependencies of a package whose names start with prefix."""
        rows = output("apt-cache", *self.options, "depends", package).splitlines()
        names = [row.split()[-1].strip("<>") for row in rows if "Depends:" in row]
        return [name for name in names if name.startswith(prefix)]

    def closure(self, *packages: str) -> list[str]:
        """The packages, and all that they need on an empty machine."""
        plan = output("apt-get", *self.options, "--simulate", "--no-install-recommends", "install",
                      *packages)
        return re.findall(r"^Inst (\S+)", plan, re.M)

    def unpack(self, into: Path, *packages: str) -> None:
        into.mkdir(parents=True, exist_ok=True)
        step("downloading " + packages[0], "apt-get", *self.options, "download", *packages,
             cwd=into)
        step("unpacking", "sh", "-ec", 'for deb in *.deb; do dpkg -x "$deb" .; rm "$deb"; done', cwd=into)
