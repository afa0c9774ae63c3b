# SPDX-License-Identifier: GPL-2.0
"""What a job is, and the names that the lists of jobs share."""

from dataclasses import dataclass

from guest import Guest

STOCK = ("6.1", "6.12", "6.12-rt", "7.3")
MAIN = ("6.12", "7.3")
FURTHER = ("7.2", "6.12-arm64")  # stock kernels whose jobs run only when they are named
DEBUG = ("debug", "debug-rt", "kcsan")
BUILT = (*DEBUG, "frame-pointers")
EXAMPLE = ("Documentation/examples",)
BENCH = ("kunit/bench",)
ALL_MODULES = ("kunit/guest/modules", *EXAMPLE)
CLANG = ("clang", "libclang-rt-dev")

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

    @property
    def parts(self) -> list[Part]:
        return self.what if isinstance(self.what, list) else [self.what]

    @property
    def uses(self) -> set[str]:
        """The kernels whose files it writes, and "host" if it runs a command on this machine."""
        return {part.kernel if isinstance(part, Guest) else "host" for part in self.parts}


def group(kernel: str, in_test: tuple[str, ...] = MAIN) -> str:
    return "test" if kernel in in_test else "" if kernel in FURTHER else "slow"
