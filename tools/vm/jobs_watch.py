# SPDX-License-Identifier: GPL-2.0
"""The jobs for the watcher, without the command."""

from dataclasses import replace

from build import Edit
from guest import Guest
from job import BENCH, BUILT, DEBUG, EXAMPLE, FURTHER, MAIN, STOCK, Job, group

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
WORKLOAD = ("veth", "brd", "crc32c_generic", "ext4")
NO_BULK_FREE = Edit("no-bulk-free", "stackdepot/watch/hooks/allocators.c",
                    "event_free_slab(objects[count]);", "event_free_slab(NULL);")


def busy(guest: Guest) -> Guest:
    """The same, beside stress-ng."""
    return replace(guest, programs=(*guest.programs, "/usr/bin/stress-ng"))


def stock_modules(kernel: str, modules: tuple[str, ...]) -> Guest:
    return Guest(kernel, "stock.sh " + " ".join(modules), (),
                 drivers=(HELPERS if kernel not in BUILT else ()) + modules,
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
    # On 7.3, UBSAN stops mptsas at an index of its own that is out of bounds.
    drivers = tuple(name for name in (*CARDS, *DEVICES) if name != "mptsas" or kernel < "7")
    return Guest(kernel, "hardware.sh " + " ".join(drivers), (), hardware=" ".join(options),
                 drivers=("virtio_pci", "sd_mod", "snd_hda_codec_generic", *drivers),
                 cmdline="intel_iommu=on",
                 programs=("/sbin/ip", "kunit/guest/helpers/deaf.c"))


def packets(kernel: str) -> Guest:
    return Guest(kernel, "packets.sh", drivers=("veth",), programs=("kunit/guest/helpers/deaf.c",))


def borrowing(kernel: str) -> Guest:
    drivers = ("veth", "brd", "crc32c_generic", "ext4", "sha512_generic", "sha3_generic",
               "ctr", "jitterentropy_rng", "drbg", "e1000")
    devices = ("intel-iommu", "pci-testdev", "pci-testdev", "e1000,romfile=")
    return Guest(kernel, "borrowing.sh", drivers=drivers, programs=("/usr/bin/inotifywait",),
                 cmdline="lsm=selinux audit=1 intel_iommu=on",
                 hardware=" -device ".join(("-machine q35", *devices)))


def costs(kernel: str, peer: str = "") -> Guest:
    return Guest(kernel, f"bench-watch.sh {peer}", BENCH, ("dummy",), ("kunit/bench/mix.c",), cmdline=peer,
                 icount=True)


JOBS = [
    *(Job(f"watch-{k}", group(k, STOCK), Guest(k, "watch.sh", cmdline="cma=32M"))
      for k in STOCK + FURTHER + BUILT),
    *(Job(f"packets-{k}", group(k), packets(k)) for k in STOCK + FURTHER + BUILT),
    *(Job(f"borrowing-{k}", group(k), borrowing(k), ("inotify-tools",)) for k in (*STOCK, "7.2")),

    Job("selfcheck", "evidence", Guest("6.12", "selfcheck.sh", (), edit=NO_BULK_FREE)),
    Job("stock", "evidence", stock_modules("7.3", CLEAN[:10]), ("iproute2",)),
    Job("flood", "evidence", Guest("6.12", "flood.sh 600000 500000")),

    *(Job(f"stock-{k}", group(k, ()), stock_modules(k, CLEAN[:10] if k in BUILT else CLEAN), ("iproute2",),
          timeout=1800) for k in (*STOCK, "7.2", *BUILT)),
    *(Job(f"busy-{name}-{k}", "slow", busy(guest), ("iproute2", "stress-ng"), timeout=3600) for k in STOCK
      for name, guest in [("stock", stock_modules(k, CLEAN)), ("hardware", hardware(k))]),
    *(Job(f"whole-{k}", group(k, ("7.3",)), busy(Guest(k, "whole.sh", drivers=WORKLOAD)), ("stress-ng",))
      for k in STOCK + BUILT),
    *(Job(f"hardware-{k}", "slow", hardware(k), ("iproute2",)) for k in STOCK),
    *(Job(f"hardware-iommu-{k}", "slow", hardware(k, iommu=True), ("iproute2",)) for k in STOCK),
    *(Job(f"flood-{k}", "slow", Guest(k, "flood.sh 10000000 1000000")) for k in STOCK),
    *(Job(f"flood-{k}", "", Guest(k, "flood.sh 10000000 1000000", memory=3072), timeout=3600)
      for k in DEBUG),
    *(Job(f"null_blk-{k}", "slow", Guest(k, "null_blk.sh", (), ("null_blk",))) for k in STOCK),

    *(Job(f"bench-watch-{k}", "bench", costs(k), tests=False) for k in MAIN),
    *(Job(f"bench-verdict-{k}", "bench", Guest(k, "bench-verdict.sh", EXAMPLE, ("dummy",), tool=True),
          tests=False) for k in MAIN),
    Job("bench-slub-debug", "bench", costs("6.12", "slub_debug=U"), tests=False),
    *(Job(f"bench-scan-{k}", "bench", Guest(k, "bench-scan.sh 200 2048", BENCH, memory=3072), tests=False)
      for k in MAIN),
]
