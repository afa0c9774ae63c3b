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


def paths(kernel: str, checks: str) -> Guest:
    return Guest(kernel, f"paths.sh {checks}", FALLIBLE, ("zram",), hardware=EDU, tool=True)


def devices(kernel: str) -> Guest:
    return Guest(kernel, f"devices.sh {DEVICES}", FALLIBLE,
                 ("crc32c_generic", "sd_mod", "scsi_debug", "dm_mod", "ext4"), ("/sbin/dmsetup",),
                 hardware=f"{EDU} -device edu,addr=0x11", tool=True)


JOBS = [
    *(Job(f"paths-{k}", group(k, ("6.12",)), paths(k, FIRST)) for k in STOCK),
    *(Job(f"paths-planted-{k}", "slow", paths(k, PLANTED)) for k in (*MAIN, "6.1")),
    *(Job(f"paths-options-{k}", "slow", paths(k, OPTIONS)) for k in MAIN),
    *(Job(f"devices-{k}", "slow", devices(k), ("dmsetup",)) for k in MAIN),
    *(Job(f"sets-{k}", "slow", Guest(k, "sets.sh", FALLIBLE, tool=True)) for k in MAIN),
]
