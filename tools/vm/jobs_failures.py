# SPDX-License-Identifier: GPL-2.0
"""The jobs for error paths, devices and sets of modules."""

from guest import Guest
from job import MAIN, STOCK, Job, group

FALLIBLE = ("kunit/guest/fallible",)
EDU = "-device edu,addr=0x10"

FIRST = "each_leak_by_load"
PLANTED = "mended_by_load each_leak_by_bind mended_by_bind nofail_never_fails zram_keeps_its_debugfs_folder"
OPTIONS = ("a_leak_that_needs_no_failure_is_not_blamed_on_one one_site_can_be_repeated "
           "bad_requests_are_refused nothing_stays_armed_after_kill a_journal_resumes "
           "a_command_may_fail_with_its_call")
DEVICES = ("a_device_is_judged_beside_another it_is_bound_again_after_ctrl_c bad_devices_are_refused "
           "a_built_in_driver_is_judged disks_in_use_are_refused")

# For survey.sh, a line to a guest. A ! marks a driver that does leak in 6.12. autofs4 and
# i2c_stub are left out, since the kernel warns on an error path of each.
MODULES = (
    "dummy ifb eql veth tun vcan nlmon vsockmon macvlan geneve slip softdog sch_htb tcp_bbr zram!",
    "minix msdos binfmt_misc uinput uhid ledtrig_netdev cpuid msr mtdram vhost_net brd loop nbd",
    "vgem ppp_generic usbmon sg raid1 overlay",
)
# Each driver, with QEMU's device for it and that device's name in the guest.
HARDWARE = {
    "virtio_rng": ("virtio-rng-pci", "virtio0"), "virtio_input": ("virtio-keyboard-pci", "virtio1"),
    "virtio_balloon": ("virtio-balloon-pci", "virtio2"), "i6300esb": ("i6300esb", ""),
    "ne2k_pci": ("ne2k_pci,romfile=", ""), "8139cp": ("rtl8139,romfile=", ""),
    "pcnet32": ("pcnet,romfile=", ""), "e100": ("i82559er,romfile=", ""),
    "e1000": ("e1000,romfile=", ""), "tulip": ("tulip", ""),
}


def paths(kernel: str, checks: str) -> Guest:
    return Guest(kernel, f"paths.sh {checks}", FALLIBLE, ("zram",), hardware=EDU, tool=True)


def devices(kernel: str) -> Guest:
    return Guest(kernel, f"devices.sh {DEVICES}", FALLIBLE,
                 ("crc32c_generic", "sd_mod", "scsi_debug", "dm_mod", "ext4"), ("/sbin/dmsetup",),
                 hardware=f"{EDU} -device edu,addr=0x11", tool=True)


def stock_modules(names: str) -> Guest:
    return Guest("6.12", f"survey.sh {names}", (), tuple(names.replace("!", "").split()), tool=True)


def hardware() -> Guest:
    rows = list(enumerate(HARDWARE.items(), 0x10))
    words = [f"{driver}@{name or f'0000:00:{slot:x}.0'}" for slot, (driver, (_, name)) in rows]
    options = [f"-device {device},addr={slot:#x}" for slot, (_, (device, _)) in rows]
    return Guest("6.12", "survey.sh " + " ".join(words), (), ("virtio_pci", *HARDWARE),
                 hardware=" ".join(options), tool=True)


JOBS = [
    *(Job(f"paths-{k}", group(k, ("6.12",)), paths(k, FIRST)) for k in STOCK),
    *(Job(f"paths-planted-{k}", "slow", paths(k, PLANTED)) for k in (*MAIN, "6.1")),
    *(Job(f"paths-options-{k}", "slow", paths(k, OPTIONS)) for k in MAIN),
    *(Job(f"devices-{k}", "slow", devices(k), ("dmsetup",)) for k in MAIN),
    *(Job(f"sets-{k}", group(k, ("6.12",)), Guest(k, "sets.sh", FALLIBLE, tool=True)) for k in MAIN),
    *(Job(f"survey-modules-{n}", "slow", stock_modules(names), timeout=1800)
      for n, names in enumerate(MODULES, 1)),
    Job("survey-hardware", "slow", hardware(), timeout=1800),
]
