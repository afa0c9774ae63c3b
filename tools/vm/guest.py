# SPDX-License-Identifier: GPL-2.0
"""One boot of one kernel: its initramfs and its command line."""

import lzma
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import build
import kernels
from host import TOP, output, step
from kernels import Kernel

SCRIPTS = ("kunit/guest/cases", "kunit/guest/helpers", "kunit/bench", "tools/vm")


@dataclass(frozen=True)
class Guest:
    kernel: str
    script: str  # in one of SCRIPTS, with its arguments
    folders: tuple[str, ...] = ("kunit/guest/modules",)  # of modules to build beside sdepot
    drivers: tuple[str, ...] = ()  # the kernel's own modules that the script loads
    programs: tuple[str, ...] = ()  # C files to build, or this machine's own programs
    cmdline: str = ""
    hardware: str = ""  # further options for QEMU
    memory: int = 1024
    icount: bool = False  # one CPU, whose clock counts instructions
    edit: build.Edit | None = None
    tool: bool = False  # whether it has the sdepot command
    overlay: str = ""  # a folder under build/ that is laid over its root, in place of what we built
    files: str = ""  # likewise, but beside what we built
    stripped: tuple[str, ...] = ()  # modules of ours to have in /stripped too, without their symbols


def place(root: Path, file: Path, at: Path) -> None:
    target = root / at.relative_to("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, target)


def place_libraries(root: Path, program: Path) -> None:
    for path in re.findall(r"/\S+", output("ldd", program)):
        place(root, Path(path), Path(path))


def place_program(root: Path, program: str) -> None:
    if program.endswith(".c"):
        step(f"building {program}", "gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-static",
             TOP / program, "-o", root / "bin" / Path(program).stem)
    else:
        place(root, Path(program), Path("/host" + program))
        place_libraries(root, Path(program))


def place_drivers(root: Path, kernel: Kernel, drivers: tuple[str, ...]) -> None:
    # Helpers come and go between kernels. A test fails by itself if its own module is missing.
    plan = subprocess.run(["/sbin/modprobe", "-d", kernel.root, "-S", kernel.release, "-a", "--quiet",
                           "--show-depends", *drivers], text=True, stdout=subprocess.PIPE).stdout
    with open(root / "drivers", "w") as order:
        for path in dict.fromkeys(map(Path, re.findall(r"^insmod (\S+)", plan, re.M))):
            name = path.name.removesuffix(".xz")
            data = path.read_bytes()
            (root / "ko" / name).write_bytes(lzma.decompress(data) if path.suffix == ".xz" else data)
            print(name, file=order)


def initramfs(guest: Guest, kernel: Kernel) -> Path:
    root = TOP / "build" / f"root-{kernel.name}"
    shutil.rmtree(root, ignore_errors=True)
    place(root, kernels.busybox(kernel.arch), Path("/bin/busybox"))
    place(root, TOP / "tools/vm/init", Path("/init"))
    for module in build.modules(kernel, guest.folders, guest.edit):
        place(root, module, Path("/ko", module.name))
    for folder in SCRIPTS:
        for script in (TOP / folder).glob("*.sh"):
            place(root, script, Path("/guest", script.name))
    (root / "corpus").mkdir()
    for packed in (TOP / "kunit/corpus").glob("*.xz"):
        (root / "corpus" / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    for program in guest.programs:
        place_program(root, program)
    if guest.tool:
        # It finds the modules beside itself.
        place(root, build.tool(), Path("/ko/sdepot"))
        place_libraries(root, root / "ko/sdepot")
        (root / "bin/sdepot").symlink_to("/ko/sdepot")
    if guest.overlay:
        shutil.rmtree(root / "ko")
        (root / "bin/sdepot").unlink()
        shutil.copytree(TOP / "build" / guest.overlay, root, symlinks=True, dirs_exist_ok=True)
    if guest.files:
        shutil.copytree(TOP / "build" / guest.files, root, symlinks=True, dirs_exist_ok=True)
    for name in guest.stripped:
        place(root, root / f"ko/{name}.ko", Path(f"/stripped/{name}.ko"))
        output("strip", "--strip-unneeded", root / f"stripped/{name}.ko")
    if guest.drivers:
        place_drivers(root, kernel, guest.drivers)
    (root / "job").write_text(f"exec sh /guest/{guest.script}\n")

    archive = Path(f"{root}.cpio")
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", archive], cwd=root,
                   input=names, text=True, check=True)
    return archive


def kvm_works() -> bool:
    """A /dev/kvm with no hardware behind it accepts a guest, and then cannot run it."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    return bool(flags & {"vmx", "svm"}) and os.access("/dev/kvm", os.R_OK | os.W_OK)


def outbox(guest: Guest) -> Path:
    """The tar file that the script's send() fills, through the second serial port."""
    return TOP / "build" / f"outbox-{guest.kernel}.tar"


def command(guest: Guest) -> list[str]:
    """Prepare all that the guest needs, and return the command that boots it."""
    kernel = kernels.prepare(guest.kernel)
    archive = initramfs(guest, kernel)
    cmdline = (f"console={kernel.arch.console} loglevel=4 panic=-1 oops=panic panic_on_warn=1 "
               f"printk.time=0 kunit.enable=1 kunit.autorun=1 {guest.cmdline}")
    if not kernel.arch.machine:
        return [str(kernel.image), f"mem={guest.memory}M", f"initrd={archive}", "con=null",
                "con0=fd:0,fd:1", f"uml_dir={archive.parent}", "STOP=poweroff", *cmdline.split()]

    if guest.icount:
        cpus = "-accel tcg -icount shift=0,sleep=off -smp 1"
    elif kernel.arch.debian != "arm64" and kvm_works():
        cpus = "-accel kvm -smp 2"
    else:
        cpus = "-accel tcg,thread=multi -smp 2"
    return [*kernels.emulator(kernel.arch), *cpus.split(), "-m", str(guest.memory), "-nodefaults",
            "-display", "none", "-serial", "mon:stdio", "-serial", f"file:{outbox(guest)}",
            *guest.hardware.split(),
            "-no-reboot", "-kernel", str(kernel.image), "-initrd", str(archive), "-append", cmdline]
