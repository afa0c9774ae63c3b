# SPDX-License-Identifier: GPL-2.0
"""The jobs for the command, the tracer and the packages."""

from guest import Guest
from job import ALL_MODULES, BENCH, CLANG, DEBUG, EXAMPLE, FURTHER, MAIN, STOCK, Job, Part, group

DRIVERS = ("kunit/guest/drivers", *EXAMPLE)
READERS = ("golang-go", "libdevel-nytprof-perl")
PACKERS = ("zstd", "xz-utils", "libdebuginfod1")
PACKAGING = ("git", "debhelper", "dh-dkms", "build-essential")


def command_line(kernel: str) -> list[Part]:
    return [Guest(kernel, "cli.sh", (*ALL_MODULES, DRIVERS[0]), ("vfat",), tool=True, stripped=("ring",)),
            ("kunit/host/command/profiles.py", f"build/outbox-{kernel}.tar")]


def verdicts(kernel: str) -> Guest:
    return Guest(kernel, "verdicts.sh", DRIVERS, ("dummy", "loop", "ts_fsm", "xt_rateest"), tool=True,
                 stripped=("drip",))


def stuffed(kernel: str) -> Guest:
    """With call depth tracking, which puts a thunk before every function."""
    return Guest(kernel, "verdicts.sh retbleed", DRIVERS, tool=True, hardware="-cpu max,vendor=GenuineIntel",
                 cmdline="spectre_v2=retpoline,generic retbleed=stuff,force")


def viewers(kernel: str) -> list[Part]:
    return [Guest(kernel, "timeline.sh", ALL_MODULES, tool=True, icount=True),
            ("kunit/host/command/timelines.py", f"build/outbox-{kernel}.tar")]


def installed(route: str) -> list[Part]:
    return [("kunit/host/command/install", route),
            Guest("6.1", "installed.sh", (), tool=True, overlay="installed")]


JOBS = [
    Job("demo", "", Guest("6.12", "demo.sh", EXAMPLE, tool=True), tests=False),
    Job("demo-7.3", "", Guest("7.3", "demo.sh", EXAMPLE, tool=True), tests=False),

    *(Job(f"cli-{k}", group(k), command_line(k), READERS) for k in (*STOCK, FURTHER[0])),
    *(Job(f"harm-{k}", group(k, ("7.3",)), Guest(k, "harm.sh", tool=True)) for k in STOCK),
    *(Job(f"verdicts-{k}", group(k), verdicts(k)) for k in STOCK),
    *(Job(f"verdicts-retbleed-{k}", "slow", stuffed(k)) for k in MAIN),
    Job("cli-offline", "test", ("make", "-s", "-C", "kunit/host/command", "offline"), PACKERS,
        needs=("tool",)),
    *(Job(f"trace-{k}", group(k, STOCK), Guest(k, "trace.sh 20000", ALL_MODULES, tool=True))
      for k in (*STOCK, FURTHER[0])),

    *(Job(f"viewers-{k}", "viewers" if k == "6.12" else "slow", viewers(k)) for k in STOCK),

    Job("cli-fuzz", "evidence", ("make", "-s", "-C", "kunit/host/command", "fuzz"), CLANG, needs=("tool",)),

    *(Job(f"trace-{k}", "slow", Guest(k, "trace.sh 5000", ALL_MODULES, tool=True)) for k in DEBUG),
    *(Job(f"trace-million-{k}", "slow", Guest(k, "trace.sh 1000000", ALL_MODULES, tool=True))
      for k in STOCK),
    *(Job(f"install-{route}", "slow", installed(route), PACKAGING, needs=("6.1", "tool"))
      for route in ("deb", "git")),

    Job("bench-trace", "bench", Guest("6.12", "bench-trace.sh", BENCH, icount=True), tests=False),
    Job("bench-command", "bench", ("kunit/host/command/bench.py",), ("time",), needs=("tool",),
        tests=False),
]
