# SPDX-License-Identifier: GPL-2.0
"""Running a command that prints TAP, and judging what it printed."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

BOOTED = "sdepot: booted"
BOOT_TIMEOUT = 150
END = "sdepot: end of job"
ALARM = re.compile(r"WARNING:|BUG:|Oops|Kernel panic|INFO: (possible|task|rcu|trying)"
                   r"|general protection|kmemleak: \d+ new|kernel BUG at|: [0-9a-f]{4,} \[#\d+\]")
# A test prints this, and a regular expression, once for each alarming line that it causes on purpose.
PLANTED = "# planted: "
# At its end a guest repeats the alarming lines of its kernel's log, each after this.
REPEATED = "sdepot: dmesg: "

Say = Callable[[str], None]
KILLS: list[Callable[[], None]] = []
STOPPED = threading.Event()


@dataclass
class Verdict:
    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)

    def add(self, other: "Verdict") -> None:
        self.passed += other.passed
        self.skipped += other.skipped
        self.failures += other.failures


def stop_all() -> None:
    """Kill what other threads are running, and whatever they would run next."""
    STOPPED.set()
    for kill in KILLS:
        kill()


def run(argv: list[str], timeout: int, echo: Say | None = print, boots: bool = False) -> list[str]:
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

        KILLS.append(kill)
        if STOPPED.is_set():
            kill()
        timers = threading.Timer(timeout, kill), threading.Timer(BOOT_TIMEOUT, watch_boot)
        for timer in timers:
            timer.start()
        try:
            for line in child.stdout or ():
                lines.append(line.rstrip())
                if echo and lines[-1] not in (BOOTED, END):
                    echo(lines[-1])
        finally:
            for timer in timers:
                timer.cancel()
            kill()
    return lines


def unplanted_alarms(lines: list[str]) -> list[str]:
    """Each announcement excuses one line on the console and one repeated line, and must be used."""
    planted = [line.removeprefix(PLANTED) for line in lines if line.startswith(PLANTED)]
    on_console, in_log = list(range(len(planted))), list(range(len(planted)))
    failures = []
    for line in lines:
        if ALARM.search(line) and not line.startswith(PLANTED):
            unused = in_log if line.startswith(REPEATED) else on_console
            excuses = [n for n in unused if re.search(planted[n], line)]
            if excuses:
                unused.remove(excuses[0])
            else:
                failures.append(line.strip())
    return failures + [f"the kernel never logged the planted {planted[n]}"
                       for n in on_console if n in in_log]


def judge(lines: list[str], needs_tests: bool = True) -> Verdict:
    verdict = Verdict(failures=unplanted_alarms(lines))
    # KUnit closes each suite with an unindented line of its own, which is no test.
    nested = any(re.match(r"\s+(not )?ok \d", line) for line in lines)
    for line in lines:
        if re.match(r"\s*not ok\b", line):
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
