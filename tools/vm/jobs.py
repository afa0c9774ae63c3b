# SPDX-License-Identifier: GPL-2.0
"""Everything that can be run, as rows of data."""

from dataclasses import dataclass

from build import Edit
from guest import Guest

STOCK = ("6.1", "6.12", "6.12-rt", "7.3")
DEBUG = ("debug", "debug-rt", "kcsan")
BUILT = (*DEBUG, "frame-pointers")
EXAMPLE = ("Documentation/examples",)
BENCH = ("kunit/bench",)
ALL_MODULES = ("kunit/guest/modules", *EXAMPLE)
WORK = ("crc32c_generic", "ext4", "loop")
# Stock modules that the watcher must find clean, and those that they would load on demand.
CLEAN = tuple("dummy veth tun bridge loop brd null_blk ext4 vfat overlay "
              "zram scsi_debug snd_dummy wireguard dummy_hcd "
              "vgem i2c_stub mac80211_hwsim binfmt_misc softdog "
              "raid1 mtdram sch_htb netconsole snd_aloop "
              "bfq tcp_bbr br_netfilter pktgen vcan "
              "usbmon esp4 autofs4 msr macvlan "
              "ubi sg snd_seq vhost_net geneve "
              "jffs2 macsec tcm_loop g_serial ledtrig_netdev "
              "snd_virmidi vhci_hcd raid10 ipvtap nd_pmem "
              "msdos mac802154_hwsim cpuid sch_fq_pie ramoops "
              "minix aoe slip ledtrig_pattern ieee802154_6lowpan".split())
HELPERS = ("crc32c_generic", "nls_cp437", "nls_ascii", "sd_mod", "i2c_dev", "mtdblock",
           "xfrm_user", "authenc", "crypto_null", "ghash_generic", "ctr", "gcm", "block2mtd", "input_leds",
           "usb_f_acm", "nd_e820")
# Likewise drivers of hardware, each with the devices that QEMU emulates for it.
CARDS = {"e1000e": "e1000e", "igb": "igb", "virtio_net": "virtio-net-pci", "pcnet32": "pcnet"}
DEVICES = {
    "nvme": "nvme,drive=disk0,serial=0", "xhci_pci": "qemu-xhci,id=xhci",
    "usb_storage": "usb-storage,drive=disk1,bus=xhci.0", "bochs": "bochs-display,romfile=",
    "snd_hda_intel": "intel-hda hda-duplex,audiodev=mute", "i2c_i801": "",
    "virtio_balloon": "virtio-balloon-pci", "megaraid_sas": "megasas,id=sas scsi-hd,drive=disk2,bus=sas.0",
    "uhci_hcd": "piix3-usb-uhci", "snd_ens1370": "ES1370,audiodev=mute", "virtio_rng": "virtio-rng-pci",
    "ehci_pci": "usb-ehci", "mptsas": "mptsas1068,id=mpt scsi-hd,drive=disk3,bus=mpt.0,wwn=1",
    "snd_intel8x0": "AC97,audiodev=mute", "virtio_console": "virtio-serial-pci virtserialport",
    "virtio_input": "virtio-keyboard-pci",
    "uas": "usb-uas,id=uas,bus=xhci.0 scsi-hd,drive=disk4,bus=uas.0,scsi-id=0,lun=0",
    "snd_usb_audio": "usb-audio,audiodev=mute,bus=xhci.0",
}


Part = Guest | tuple[str, ...]  # or a command for this machine


@dataclass(frozen=True)
class Job:
    name: str
    groups: str  # the make targets that run it
    what: Part | list[Part]  # in order
    packages: tuple[str, ...] = ()
    must_fail: str = ""  # for a planted fault: the failure that it has to cause
    needs: tuple[str, ...] = ()  # kernels, or "tool", for a command on this machine
    tests: bool = True  # whether printing no test result is a failure
    timeout: int = 900


NO_LOCK = Edit("no-lock", "stackdepot/table/bucket.c", "word | SDEPOT_BUCKET_LOCKED", "word")
WRONG_RULES = Edit("wrong-rules", "stackdepot/unwind/orc.c", "rule.kind = SDEPOT_RULE_BP;",
                   "rule.kind = SDEPOT_RULE_END;")
FAILING = Edit("failing", "stackdepot/Kbuild", "obj-m := sdepot.o", "obj-m := sdepot.o\n"
               "ccflags-y := -w -include $(src)/../kunit/failing.h\nCFLAGS_main.o := -DFAILING_MAIN")
CLANG = ("clang", "libclang-rt-14-dev")
READERS = ("golang-go", "libdevel-nytprof-perl")
PACKAGING = ("git", "debhelper", "dh-dkms", "build-essential")


def differ(kernel: str, captures: int) -> Guest:
    return Guest(kernel, f"differ.sh {captures}", drivers=WORK,
                 programs=("kunit/guest/bpf_churn.c",))


def stock_modules(kernel: str, modules: tuple[str, ...]) -> Guest:
    return Guest(kernel, "stock.sh " + " ".join(modules), (),
                 drivers=(HELPERS if kernel in STOCK else ()) + modules,
                 programs=("/sbin/ip", "/sbin/tc", "/sbin/mkfs.minix", "/usr/sbin/ldattach"),
                 cmdline="bdev_allow_write_mounted=1 memmap=32M!512M,1M$576M")


def hardware(kernel: str, iommu: bool = False) -> Guest:
    options = ["-machine q35 -audiodev none,id=mute", "-device intel-iommu,intremap=on" if iommu else ""]
    options += [f"-blockdev null-co,node-name=disk{n},size={32 << 20},read-zeroes=on" for n in range(5)]
    options += [f"-device {device}" for device in " ".join(DEVICES.values()).split()]
    for n, card in enumerate(2 * list(CARDS.values())):
        options += [f"-netdev hubport,id=wire{n},hubid={n % len(CARDS)}",
                    f"-device pcie-root-port,id=port{n},chassis={n + 1}",
                    f"-device {card},bus=port{n},netdev=wire{n},romfile="]
    drivers = (*CARDS, *DEVICES)
    return Guest(kernel, "hardware.sh " + " ".join(drivers), (), hardware=" ".join(options),
                 drivers=("virtio_pci", "sd_mod", "snd_hda_codec_generic", *drivers),
                 cmdline="intel_iommu=on",
                 programs=("/sbin/ip", "kunit/guest/deaf.c"))


def packets(kernel: str) -> Guest:
    return Guest(kernel, "packets.sh", drivers=("veth",), programs=("kunit/guest/deaf.c",))


def borrowing(kernel: str) -> Guest:
    drivers = ("veth", "brd", "crc32c_generic", "ext4", "sha512_generic", "sha3_generic",
               "ctr", "jitterentropy_rng", "drbg", "e1000")
    devices = ("intel-iommu", "pci-testdev", "pci-testdev", "e1000,romfile=")
    return Guest(kernel, "borrowing.sh", drivers=drivers, programs=("/usr/bin/inotifywait",),
                 cmdline="lsm=selinux audit=1 intel_iommu=on",
                 hardware=" -device ".join(("-machine q35", *devices)))


def command_line(kernel: str) -> list[Part]:
    return [Guest(kernel, "cli.sh", ALL_MODULES, ("vfat",), tool=True),
            ("kunit/tools/profiles.py", f"build/outbox-{kernel}.tar")]


def viewers(kernel: str) -> list[Part]:
    return [Guest(kernel, "timeline.sh", ALL_MODULES, tool=True, icount=True),
            ("kunit/tools/timelines.py", f"build/outbox-{kernel}.tar")]


def installed(route: str) -> list[Part]:
    return [("kunit/tools/install", route), Guest("6.1", "installed.sh", (), tool=True, overlay="installed")]


def userspace(target: str) -> tuple[str, ...]:
    return ("make", "-s", "-j2", "-C", "kunit/userspace", target)


JOBS = [
    Job("demo", "", Guest("6.12", "demo.sh", EXAMPLE, tool=True), tests=False),

    Job("kunit-uml", "test", Guest("uml", "kunit.sh many=10000000", ())),
    *(Job(f"debugfs-{k}", "test", Guest(k, "debugfs.sh 20000")) for k in STOCK),
    *(Job(f"names-{k}", "test", Guest(k, "names.sh 20")) for k in STOCK),
    *(Job(f"ledger-{k}", "test", Guest(k, "ledger.sh")) for k in STOCK),
    *(Job(f"watch-{k}", "test", Guest(k, "watch.sh")) for k in STOCK),
    *(Job(f"packets-{k}", "test" if k == "6.12" else "slow", packets(k)) for k in STOCK + BUILT),
    *(Job(f"borrowing-{k}", "test" if k == "6.12" else "slow", borrowing(k), ("inotify-tools",))
      for k in STOCK),
    *(Job(f"cli-{k}", "test" if k == "6.12" else "slow", command_line(k), READERS) for k in STOCK),
    *(Job(f"harm-{k}", "test" if k == "6.12" else "slow", Guest(k, "harm.sh", tool=True)) for k in STOCK),
    Job("cli-offline", "test", ("make", "-s", "-C", "kunit/tools", "offline"), needs=("tool",)),
    *(Job(f"trace-{k}", "test", Guest(k, "trace.sh 20000", ALL_MODULES, tool=True)) for k in STOCK),

    *(Job(f"viewers-{k}", "viewers" if k == "6.12" else "slow", viewers(k)) for k in STOCK),

    Job("cli-fuzz", "evidence", ("make", "-s", "-C", "kunit/tools", "fuzz"), CLANG, needs=("tool",)),
    Job("stock", "evidence", stock_modules("6.12", CLEAN[:10]), ("iproute2",)),
    Job("flood", "evidence", Guest("6.12", "flood.sh 600000 500000")),
    *(Job(f"differ-{k}", "evidence", differ(k, 350_000)) for k in STOCK),
    Job("unwind-fallback", "evidence", Guest("6.12", "fallback.sh", edit=WRONG_RULES)),
    # With no lock, reusing a slot can crash or hang the guest before the test can say what is wrong.
    Job("torture-no-lock", "evidence", Guest("6.12", "torture.sh seconds=60 reclaim=0", edit=NO_LOCK),
        must_fail="equal stacks have different ids"),
    *(Job(f"kunit-{k}", "evidence" if k == "debug-rt" else "slow", Guest(k, "kunit.sh", ()))
      for k in DEBUG),
    *(Job(f"torture-{k}", "evidence" if k == "debug-rt" else "slow", Guest(k, "torture.sh"))
      for k in DEBUG),
    Job("sanitizers", "evidence", userspace("check"), CLANG),
    Job("model", "evidence", ("kunit/model/check",), ("spin", "gcc")),

    *(Job(f"stock-{k}", "slow", stock_modules(k, CLEAN if k in STOCK else CLEAN[:10]), ("iproute2",))
      for k in STOCK + BUILT),
    *(Job(f"hardware-{k}", "slow", hardware(k), ("iproute2",)) for k in STOCK),
    *(Job(f"hardware-iommu-{k}", "slow", hardware(k, iommu=True), ("iproute2",)) for k in STOCK),
    Job("failing", "slow", Guest("debug", "failing.sh", edit=FAILING)),
    Job("debugfs-debug", "slow", Guest("debug", "debugfs.sh 5000")),
    Job("names-debug", "slow", Guest("debug", "names.sh 20")),
    *(Job(f"watch-{k}", "slow", Guest(k, "watch.sh")) for k in BUILT),
    *(Job(f"flood-{k}", "slow", Guest(k, "flood.sh 10000000 1000000")) for k in STOCK),
    *(Job(f"flood-{k}", "", Guest(k, "flood.sh 10000000 1000000", memory=3072), timeout=3600)
      for k in DEBUG),
    *(Job(f"null_blk-{k}", "slow", Guest(k, "null_blk.sh", (), ("null_blk",))) for k in STOCK),
    *(Job(f"trace-{k}", "slow", Guest(k, "trace.sh 5000", ALL_MODULES, tool=True)) for k in DEBUG),
    *(Job(f"trace-million-{k}", "slow", Guest(k, "trace.sh 1000000", ALL_MODULES, tool=True))
      for k in STOCK),
    *(Job(f"install-{route}", "slow", installed(route), PACKAGING, needs=("6.1", "tool"))
      for route in ("deb", "git")),
    Job("debugfs-million", "slow", Guest("6.12", "debugfs.sh 1000000")),
    Job("names-1000", "slow", Guest("6.12", "names.sh 1000")),
    *(Job(f"differ-million-{k}", "slow", differ(k, 1_000_000)) for k in STOCK),
    *(Job(f"kunit-{k}", "", Guest(k, "kunit.sh", (), memory=768))
      for k in ("arm64", "i386", "newest")),

    Job("bench-time", "bench", Guest("uml", "bench-depot.sh ns", BENCH, memory=2048), tests=False),
    Job("bench-instructions", "bench",
        Guest("6.12", "bench-depot.sh instructions rounds=1 many=10000000", BENCH, memory=2048,
              icount=True), tests=False),
    Job("bench-capture", "bench", Guest("6.12", "bench-capture.sh", BENCH, WORK, icount=True),
        tests=False),
    Job("bench-watch", "bench", Guest("6.12", "bench-watch.sh", BENCH, icount=True), tests=False),
    Job("bench-slub-debug", "bench",
        Guest("6.12", "bench-watch.sh slub_debug=U", BENCH, cmdline="slub_debug=U", icount=True),
        tests=False),
    Job("bench-trace", "bench", Guest("6.12", "bench-trace.sh", BENCH, icount=True), tests=False),
    Job("bench-command", "bench", ("kunit/tools/bench.py",), ("time",), needs=("tool",), tests=False),
    Job("bench-scaling", "bench", userspace("scaling"), CLANG, tests=False),

    *(Job(f"lint-{name}", "lint", ("tools/vm/lint", name), packages) for name, packages in [
        ("checkpatch", ("perl", "git")), ("sparse", ("sparse",)),
        ("scripts", ("shellcheck", "flake8", "mypy", "git")),
        ("manual", ("python3-sphinx", "groff-base"))]),
]
