# SPDX-License-Identifier: GPL-2.0
"""The kernels that guests run, as rows of data, and how each gets into the cache."""

import fcntl
import hashlib
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from host import CACHE, JOBS, RELEASE, TOP, Archive, Failure, install, step


@dataclass(frozen=True)
class Arch:
    debian: str
    make: tuple[str, ...]
    image: str
    machine: tuple[str, ...]  # empty for UML, which is its own machine
    console: str
    emulator: str  # the package that has the machine
    cross: str = ""  # the suffix of its compiler's package


AMD64 = Arch("amd64", ("ARCH=x86_64",), "arch/x86/boot/bzImage",
             ("qemu-system-x86_64", "-cpu", "max"), "ttyS0", "qemu-system-x86")
I386 = Arch("i386", ("ARCH=i386",), "arch/x86/boot/bzImage", ("qemu-system-i386",),
            "ttyS0", "qemu-system-x86")
ARM64 = Arch("arm64", ("ARCH=arm64", "CROSS_COMPILE=aarch64-linux-gnu-"), "arch/arm64/boot/Image",
             ("qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"), "ttyAMA0",
             "qemu-system-arm", "-aarch64-linux-gnu")
UML = Arch("amd64", ("ARCH=um",), "linux", (), "tty0", "")


@dataclass(frozen=True)
class Row:
    series: str
    arch: Arch = AMD64
    configs: str = ""  # fragments in configs/, on top of base and kunit/.kunitconfig
    suite: str = "bookworm"
    flavour: str = ""  # of a stock kernel, which has no configs


ROWS = {
    "6.1": Row("6.1", flavour="amd64"),
    "6.12": Row("6.12", flavour="amd64"),
    "6.12-rt": Row("6.12", flavour="rt-amd64"),
    "6.12-arm64": Row("6.12", ARM64, flavour="arm64"),
    "7.2": Row("7.2", suite="trixie-backports", flavour="amd64"),
    "7.3": Row("7.3", suite="trixie-backports", flavour="amd64"),
    "uml": Row("6.12", UML, "uml"),
    "debug": Row("6.12", AMD64, "pc amd64 drivers subjects debug preempt"),
    "debug-rt": Row("6.12", AMD64, "pc amd64 drivers debug rt"),
    "kcsan": Row("6.12", AMD64, "pc amd64 drivers kcsan preempt"),
    "frame-pointers": Row("6.12", AMD64, "pc amd64 drivers frame-pointers"),
    "arm64": Row("6.12", ARM64, "arm64 preempt"),
    "i386": Row("6.12", I386, "pc i386 preempt"),
    "newest": Row("7.3", AMD64, "pc amd64 preempt newest", "trixie-backports"),
}


@dataclass(frozen=True)
class Kernel:
    name: str
    arch: Arch
    image: Path
    kdir: Path
    root: Path  # holds lib/modules, if the kernel has modules of its own
    make: tuple[str, ...]  # the command, with the compiler that fits the kernel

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
                  lambda path: Archive(arch=arch.debian).unpack(path, "busybox-static"))
    return next(root.glob("**/bin/busybox"))


def emulator(arch: Arch) -> list[str]:
    """
    On Debian 12, QEMU from backports. With two CPUs, its own 7.2 can go on running a breakpoint
    that the guest has since patched away, which is an oops in about one boot of 30.
    """
    def fill(path: Path) -> None:
        archive = Archive("bookworm-backports" if RELEASE == "bookworm" else RELEASE)
        archive.unpack(path, arch.emulator, "qemu-system-data", "seabios")
        (path / "libraries").write_text(" ".join(archive.depends(arch.emulator, "lib")))

    root = cached(arch.emulator, fill)
    install(*(root / "libraries").read_text().split())
    program, *options = arch.machine
    return [f"{root}/usr/bin/{program}", "-L", f"{root}/usr/share/qemu",
            "-L", f"{root}/usr/share/seabios", *options]


def source(row: Row = ROWS["uml"]) -> Path:
    def fill(path: Path) -> None:
        Archive(row.suite).unpack(path / "deb", path.name)
        tarball = next(path.glob("deb/usr/src/linux-source-*.tar.xz"))
        step("extracting " + tarball.name, "tar", "-xf", tarball, "--strip-components=1", cwd=path)
        shutil.rmtree(path / "deb")

    install("xz-utils")
    return cached(f"linux-source-{row.series}", fill)


def toolchain(row: Row) -> tuple[str, ...]:
    """
    A stock kernel's modules need the compiler and libraries of its own release. If this machine
    runs another, make runs with that release's /usr in place of ours.
    """
    release = row.suite.partition("-")[0]
    packages = ("gcc", "gcc" + row.arch.cross, "libc6-dev", "make", "libelf1", "libdw1", "libssl3", "pahole")
    if release == RELEASE or row.configs:
        install(*packages)
        return ("make", *row.arch.make)

    def fill(path: Path) -> None:
        archive = Archive(release)
        archive.unpack(path, *archive.closure(*packages, "bash", "coreutils", "dash", "diffutils",
                                              "findutils", "grep", "mawk", "sed"))
        # Debian 12 still ships some files outside /usr, and leaves awk to a package's script.
        for old in ("bin", "lib", "lib64"):
            if (path / old).is_dir() and not (path / old).is_symlink():
                step(f"merging /{old}", "cp", "-a", "--remove-destination", path / old, path / "usr")
        (path / "usr/bin/awk").symlink_to("mawk")

    install("bubblewrap")
    root = cached(f"toolchain-{release}{row.arch.cross}", fill, " ".join(packages))
    return ("bwrap", "--dev-bind", "/", "/", "--ro-bind", f"{root}/usr", "/usr", "--die-with-parent",
            "--setenv", "PATH", "/usr/bin", "--setenv", "LC_ALL", "C", "make", *row.arch.make)


def newest_release(archive: Archive, row: Row) -> tuple[str, list[str]]:
    """The series' latest release of which both headers and an image are there, and its packages."""
    names = set(archive.names("linux-"))
    form = re.compile(rf"linux-headers-({re.escape(row.series)}\.[\d-]+(\+deb\d+)?-{row.flavour})")
    releases = [match[1] for match in map(form.fullmatch, names)
                if match and names & {f"linux-image-{match[1]}", f"linux-binary-{match[1]}"}]
    if not releases:
        raise Failure(f"{row.suite} has no {row.flavour} kernel of the series {row.series}")
    release = max(releases, key=lambda text: [int(number) for number in re.findall(r"\d+", text)])
    parts = ("headers", "image", "binary", "modules", "base")
    return release, [name for part in parts if (name := f"linux-{part}-{release}") in names]


def stock(name: str, row: Row) -> Kernel:
    def fill(path: Path) -> None:
        archive = Archive(row.suite, row.arch.debian)
        release, packages = newest_release(archive, row)
        archive.unpack(path, *packages, *archive.depends(packages[0], "linux-headers-"))
        # Its programs run on this machine, whatever the kernel's architecture.
        Archive(row.suite).unpack(path, *archive.depends(packages[0], "linux-kbuild-"))
        makefile = path / "usr/src" / packages[0] / "Makefile"
        makefile.write_text(makefile.read_text().replace("/usr/src/", f"{path}/usr/src/"))
        if not (path / "lib").exists():
            (path / "lib").symlink_to("usr/lib")
        step("indexing modules", "/sbin/depmod", "-b", path, release)

    root = cached(name, fill)
    kdir = next(root.glob(f"usr/src/linux-headers-*-{row.flavour}"))
    image = next(path for place in ("boot", "lib/modules/*") for path in root.glob(f"{place}/vmlinuz*"))
    return Kernel(name, row.arch, image, kdir, root, toolchain(row))


def built(name: str, row: Row) -> Kernel:
    fragments = [TOP / "kunit/.kunitconfig"]
    fragments += [TOP / f"tools/vm/configs/{part}.config" for part in ["base", *row.configs.split()]]
    options = dict(line.split("=", 1) for path in fragments for line in path.read_text().splitlines()
                   if line.startswith("CONFIG_"))
    wanted = [f"{option}={value}" for option, value in options.items() if value]

    def fill(path: Path) -> None:
        install("flex", "bison", "bc", "libelf-dev", "libssl-dev")
        make = (*toolchain(row), "-C", str(source(row)), f"O={path}", JOBS)
        (path / "wanted").write_text("\n".join(wanted) + "\n")
        step(f"configuring {name}", *make, "allnoconfig", f"KCONFIG_ALLCONFIG={path}/wanted")
        if lost := set(wanted) - set((path / ".config").read_text().splitlines()):
            raise Failure(f"{name} did not take {' '.join(sorted(lost))}")
        step(f"building the {name} kernel (some minutes, once)", *make,
             Path(row.arch.image).name, "modules")
        step("installing its modules", *make, f"INSTALL_MOD_PATH={path}", "modules_install")

    root = cached(name, fill, "\n".join(wanted))
    return Kernel(name, row.arch, root / row.arch.image, root, root, toolchain(row))


def prepare(name: str) -> Kernel:
    if name not in ROWS:
        raise Failure(f"no kernel is called {name}; choose from {', '.join(ROWS)}")
    row = ROWS[name]
    install("gcc", "libc6-dev", "kmod", "cpio")
    return built(name, row) if row.configs else stock(name, row)
