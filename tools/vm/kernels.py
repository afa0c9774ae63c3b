# SPDX-License-Identifier: GPL-2.0
"""The kernels that guests run, as rows of data, and how each gets into the cache."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from host import CACHE, JOBS, TOP, Archive, Failure, install, step


@dataclass(frozen=True)
class Arch:
    debian: str
    make: tuple[str, ...]
    image: str
    machine: tuple[str, ...]  # empty for UML, which is its own machine
    console: str
    emulator: str  # the package that has the machine
    packages: tuple[str, ...] = ()


AMD64 = Arch("amd64", ("ARCH=x86_64",), "arch/x86/boot/bzImage",
             ("qemu-system-x86_64", "-cpu", "max"), "ttyS0", "qemu-system-x86")
I386 = Arch("i386", ("ARCH=i386",), "arch/x86/boot/bzImage", ("qemu-system-i386",),
            "ttyS0", "qemu-system-x86")
ARM64 = Arch("arm64", ("ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-"), "arch/arm64/boot/Image",
             ("qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"), "ttyAMA0",
             "qemu-system-arm", ("gcc-aarch64-linux-gnu",))
UML = Arch("amd64", ("ARCH=um",), "linux", (), "tty0", "")


@dataclass(frozen=True)
class Row:
    package: str  # a headers meta package for a stock kernel, else a source package
    arch: Arch = AMD64
    configs: str = ""  # fragments in configs/, on top of base and kunit/.kunitconfig
    suite: str = ""  # empty for the suites that this machine uses


ROWS = {
    "6.1": Row("linux-headers-amd64"),
    "6.12": Row("linux-headers-6.12-amd64"),
    "6.12-rt": Row("linux-headers-6.12-rt-amd64"),
    "uml": Row("linux-source-6.12", UML, "uml"),
    "debug": Row("linux-source-6.12", AMD64, "pc amd64 drivers debug preempt"),
    "debug-rt": Row("linux-source-6.12", AMD64, "pc amd64 drivers debug rt"),
    "kcsan": Row("linux-source-6.12", AMD64, "pc amd64 drivers kcsan preempt"),
    "frame-pointers": Row("linux-source-6.12", AMD64, "pc amd64 drivers frame-pointers"),
    "arm64": Row("linux-source-6.12", ARM64, "arm64 preempt"),
    "i386": Row("linux-source-6.12", I386, "pc i386 preempt"),
    "newest": Row("linux-source", AMD64, "pc amd64 preempt newest", "trixie-backports"),
}


@dataclass(frozen=True)
class Kernel:
    name: str
    arch: Arch
    image: Path
    kdir: Path
    root: Path  # holds lib/modules, if the kernel has modules of its own

    @property
    def release(self) -> str:
        return (self.kdir / "include/generated/utsrelease.h").read_text().split('"')[1]


def cached(name: str, fill: Callable[[Path], None], recipe: str = "") -> Path:
    """A folder in the cache, filled afresh unless it was completed from this recipe."""
    path = CACHE / name
    stamp = path / ".complete"
    digest = hashlib.sha256(recipe.encode()).hexdigest()
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != digest:
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir()
            fill(path)
            stamp.write_text(digest)
    return path


def busybox(arch: Arch) -> Path:
    root = cached(f"busybox-{arch.debian}",
                  lambda path: Archive(arch.debian).unpack(path, "busybox-static"))
    return root / "bin/busybox"


def emulator(arch: Arch) -> list[str]:
    """
    QEMU from backports. With two CPUs, Debian 12's own 7.2 can go on running a breakpoint that
    the guest has since patched away, which is an oops in about one boot of 30.
    """
    def fill(path: Path) -> None:
        archive = Archive(suite="bookworm-backports")
        archive.unpack(path, arch.emulator, "qemu-system-data", "seabios")
        (path / "libraries").write_text(" ".join(archive.depends(arch.emulator, "lib")))

    root = cached(arch.emulator, fill)
    install(*(root / "libraries").read_text().split())
    program, *options = arch.machine
    return [f"{root}/usr/bin/{program}", "-L", f"{root}/usr/share/qemu",
            "-L", f"{root}/usr/share/seabios", *options]


def source(row: Row = ROWS["uml"]) -> Path:
    def fill(path: Path) -> None:
        archive = Archive(suite=row.suite)
        versioned = archive.depends(row.package, "linux-source-") or [row.package]
        archive.unpack(path / "deb", *versioned)
        tarball = next(path.glob("deb/usr/src/linux-source-*.tar.xz"))
        step("extracting " + tarball.name, "tar", "-xf", tarball, "--strip-components=1", cwd=path)
        shutil.rmtree(path / "deb")

    install("xz-utils")
    return cached(row.package, fill)


def stock(name: str, row: Row) -> Kernel:
    def fill(path: Path) -> None:
        archive = Archive()
        headers = archive.depends(row.package, "linux-headers-")[0]
        archive.unpack(path, headers.replace("headers", "image"), headers,
                       *archive.depends(headers, "linux-headers-"),
                       *archive.depends(headers, "linux-kbuild-"))
        makefile = path / "usr/src" / headers / "Makefile"
        makefile.write_text(makefile.read_text().replace("/usr/src/", f"{path}/usr/src/"))
        step("indexing modules", "/sbin/depmod", "-b", path, headers.removeprefix("linux-headers-"))

    root = cached(name, fill)
    image = next(root.glob("boot/vmlinuz-*"))
    kdir = root / "usr/src" / image.name.replace("vmlinuz", "linux-headers")
    return Kernel(name, row.arch, image, kdir, root)


def built(name: str, row: Row) -> Kernel:
    fragments = [TOP / "kunit/.kunitconfig"]
    fragments += [TOP / f"tools/vm/configs/{part}.config" for part in ["base", *row.configs.split()]]
    options = dict(line.split("=", 1) for path in fragments for line in path.read_text().splitlines()
                   if line.startswith("CONFIG_"))
    wanted = [f"{option}={value}" for option, value in options.items() if value]

    def fill(path: Path) -> None:
        install("flex", "bison", "bc", "libelf-dev", "libssl-dev")
        make = ("make", "-C", str(source(row)), f"O={path}", *row.arch.make, JOBS)
        (path / "wanted").write_text("\n".join(wanted) + "\n")
        step(f"configuring {name}", *make, "allnoconfig", f"KCONFIG_ALLCONFIG={path}/wanted")
        if lost := set(wanted) - set((path / ".config").read_text().splitlines()):
            raise Failure(f"{name} did not take {' '.join(sorted(lost))}")
        step(f"building the {name} kernel (some minutes, once)", *make,
             Path(row.arch.image).name, "modules")
        step("installing its modules", *make, f"INSTALL_MOD_PATH={path}", "modules_install")

    root = cached(name, fill, "\n".join(wanted))
    return Kernel(name, row.arch, root / row.arch.image, root, root)


def prepare(name: str) -> Kernel:
    if name not in ROWS:
        raise Failure(f"no kernel is called {name}; choose from {', '.join(ROWS)}")
    row = ROWS[name]
    install("gcc", "libc6-dev", "make", "kmod", "cpio", "libelf1", "pahole", *row.arch.packages)
    return built(name, row) if row.configs else stock(name, row)
