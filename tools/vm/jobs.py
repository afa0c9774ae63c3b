# SPDX-License-Identifier: GPL-2.0
"""Everything that can be run, as rows of data."""

from dataclasses import dataclass

from build import Edit
from guest import Guest

STOCK = ("6.1", "6.12", "6.12-rt")
DEBUG = ("debug", "debug-rt", "kcsan")
EXAMPLE = ("Documentation/examples",)
HELPERS = ("kunit/guest/modules",)


@dataclass(frozen=True)
class Job:
    name: str
    groups: str  # the make targets that run it
    what: Guest | tuple[str, ...]  # or a command for this machine
    packages: tuple[str, ...] = ()
    must_fail: str = ""  # for a planted fault: the failure that it has to cause
    tests: bool = True  # whether printing no test result is a failure
    timeout: int = 900


JOBS = [
    Job("demo", "", Guest("6.12", "demo.sh", EXAMPLE), tests=False),
    Job("kunit-uml", "test", Guest("uml", "kunit.sh many=10000000", ())),
    *(Job(f"kunit-{name}", "evidence", Guest(name, "kunit.sh", ())) for name in DEBUG),
    *(Job(f"kunit-{name}", "", Guest(name, "kunit.sh", (), memory=768))
      for name in ("arm64", "i386", "newest")),
]
