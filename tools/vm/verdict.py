# SPDX-License-Identifier: GPL-2.0
"""Running a command that prints TAP, and judging what it printed."""

import os
import re
import signal
import subprocess
import threading
from dataclasses import dataclass, field

BOOTED = "sdepot: booted"
BOOT_TIMEOUT = 150
END = "sdepot: end of job"
ALARM = re.compile(r"WARNING:|BUG:|Oops|Kernel panic|INFO: (possible|task|rcu|trying)"
                   r"|general protection|kmemleak: \d+ new")


@dataclass
class Verdict:
    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)

    def add(self, other: "Verdict") -> None:
        self.passed += other.passed
        self.skipped += other.skipped
        self.failures += other.failures


def run(argv: list[str], timeout: int, echo: bool = True, boots: bool = False) -> list[str]:
    """The lines that a command printed before it ended or was killed for taking too long."""
    lines: list[str] = []
    # UML signals its whole process group when it ends.
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.STDOUT, errors="replace",
                          start_new_session=True) as child:
        def kill() -> None:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)

        def watch_boot() -> None:
            if boots and BOOTED not in lines:
                kill()

        timers = threading.Timer(timeout, kill), threading.Timer(BOOT_TIMEOUT, watch_boot)
        for timer in timers:
            timer.start()
        try:
            for line in child.stdout or ():
                lines.append(line.rstrip())
                if echo and lines[-1] not in (BOOTED, END):
                    print(lines[-1], flush=True)
        finally:
            for timer in timers:
                timer.cancel()
            kill()
    return lines


def judge(lines: list[str], needs_tests: bool = True) -> Verdict:
    verdict = Verdict()
    # KUnit closes each suite with an unindented line of its own, which is no test.
    nested = any(re.match(r"\s+(not )?ok \d", line) for line in lines)
    for line in lines:
        if ALARM.search(line) or re.match(r"\s*not ok\b", line):
            verdict.failures.append(line.strip())
        elif re.match(r"\s+ok \d|ok -" if nested else r"ok\b", line):
            if "# SKIP" in line:
                verdict.skipped += 1
            else:
                verdict.passed += 1
    if END not in lines:
        verdict.failures.append("the job failed or did not reach its end")
    elif needs_tests and not verdict.passed:
        verdict.failures.append("no test ran")
    return verdict
