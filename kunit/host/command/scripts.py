#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What a script relies on: JSON on every outcome, refusals, signals and closed files."""

import json
import os
import resource
import signal
import subprocess
from typing import Any

from harness import SDEPOT, run_here
from toy import HERE, answer, environment, run, site, watch

LEAK = site(1, "probe+0x1/0x9 [toy]")


def start(*argv: str, **more: Any) -> "subprocess.Popen[str]":
    return subprocess.Popen(argv, text=True, cwd=HERE, env=environment(), **more)


def every_error_is_json() -> None:
    watch(LEAK)
    for argv, reason in [
        (("nonsense",), "not a command"), (("report", "--nonsense"), "Unknown option"),
        (("report", "nobody"), "is called 'nobody'"), (("report", "--suppress=absent"), "cannot read absent"),
        (("report", "-o", "absent/x"), "cannot write"), (("stats", 'a"\n\udcff'), "no depot"),
        (("report", "-o", "/dev/full"), "No space"),
        (("show", "watch.toy"), "usage"), (("top",), "Unknown option --json"), (("leaks", "toy"), "copy"),
    ]:
        done = run(*argv, "--json")
        found = json.loads(done.stdout)
        assert (done.returncode, found["status"], found["verdict"], found["version"]) == (2, 2, "error", 1)
        assert reason in found["error"] and found["error"] in done.stderr
    assert not run("leaks", "toy", "--", "tests", "--json").stdout


def a_signal_is_json_too() -> None:
    watch(LEAK)
    dump = HERE / "copy/watch.toy/dump"
    dump.unlink()
    os.mkfifo(dump)
    child = start(str(SDEPOT), "report", "--json", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with open(dump, "w"):
        child.terminate()
    assert json.loads(child.communicate()[0])["status"] == child.returncode == 128 + signal.SIGTERM


def stats_are_json() -> None:
    watch(LEAK, lost=7)
    (HERE / "copy/stats").write_text("a table\n")
    one = answer("stats", "toy")
    assert one["name"] == "watch.toy" and one["stats"]["lost"] == 7
    assert answer("stats")["depots"] == [{"name": "watch.toy", "stats": one["stats"]}]


def a_ledger_is_found_by_the_name_that_its_depot_took() -> None:
    watch("")
    for name, file in ("my_drv", "stats"), ("my_drv.ledger", "stats"), ("my_drv.ledger", "dump"):
        (HERE / "copy" / name).mkdir(exist_ok=True)
        (HERE / "copy" / name / file).write_text("version: 1\n")
    assert [answer(command, "my-drv")["name"] for command in ("report", "stats")] == [
        "my_drv.ledger", "my_drv"]


def what_cannot_be_honoured_is_refused() -> None:
    watch(LEAK)
    for argv in ["-o x.sarif", "-o x.XML", "-o x.json.gz", "-o x.folded.gz", "--format junit",
                 "--format pprof", "--format junit -o x", "--unreached", "--ko absent.ko"]:
        done = run("report", *argv.split())
        assert (done.returncode, done.stdout) == (2, "") and not list(HERE.glob("x*")), argv
    for argv in ["-o y", "-o y.1", "-o y.pb.gz", "-o y.txt", "-o y.sarif --format pprof"]:
        assert run("report", *argv.split()).returncode == 1 and (HERE / argv.split()[1]).exists()


def a_copy_is_only_read() -> None:
    for argv in ["watch other", "unwatch toy", "mark toy", "leaks other", "record -m other -o x.json"]:
        done = run(*argv.split())
        assert done.returncode == 2 and "SDEPOT_DEBUGFS" in done.stderr


def no_file_takes_the_place_of_a_closed_one() -> None:
    watch(LEAK)
    for closing, options in (">&-", "--json"), (">&-", ""), ("2>&- <&-", "--ko absent.ko"):
        script = f'"$0" report {options} -o closed.folded {closing}'
        assert start("sh", "-c", script, str(SDEPOT), stderr=subprocess.DEVNULL).wait() == 2
        assert all(path.read_text() == "probe [toy] 8\n" for path in HERE.glob("closed*"))


def nohup_is_obeyed() -> None:
    watch(LEAK, "loaded")
    for prefix, survives in (["nohup"], True), (["env", "--default-signal=HUP"], False):
        child = start(*prefix, str(SDEPOT), "top", "-d", "0.01", stdout=subprocess.PIPE,
                      stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, pipesize=4096)
        assert child.stdout and child.stdout.readline()
        child.send_signal(signal.SIGHUP)
        # This is more than can have been written before the signal.
        assert (len(child.stdout.read(20000)) == 20000) == survives
        child.terminate()
        child.communicate()


def many_suppressions_take_little_work() -> None:
    watch("".join(site(n, f"function_{n}_x+0x1/0x9 [toy]") for n in range(1, 3001)))
    (HERE / "many").write_text("".join(f"leak:function_{n}_\r\n" for n in range(2, 200002)))
    child = start(str(SDEPOT), "report", "--json", "--suppress=many", stdout=subprocess.PIPE,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (20, 20)))
    found = json.loads(child.communicate()[0])
    assert (found["allocations"], len(found["unused_suppressions"])) == (1, 200000 - 2999)
    (HERE / "few").write_text("leak:n_1_\rleak:^f*9?9*x$\n\nleak:7")
    assert answer("report", "--suppress=few")["suppressed"]["allocations"] == sum(
        n == 1 or "7" in str(n) or "9" == str(n)[-1] == str(n)[-3:-2] for n in range(1, 3001))


def an_inconclusive_verdict_says_why_and_what_to_do() -> None:
    for stats in [{}, {"lost": 1}, {"missed": 1}, {"replaced": 1}, {"unknown_allocs": 1}, {"scanned": 0},
                  {"missed": 1, "undecided": 1}, {"missed": 1, "unsettled": 1}, {"state": 4}, {"state": 0}]:
        watch(LEAK, "inconclusive", "toy", **stats)
        why = run("report").stdout.splitlines()[1]
        assert why.startswith("Why: ") and len(why.partition("; ")[2].split()) > 3, why


run_here(every_error_is_json, a_signal_is_json_too, stats_are_json, what_cannot_be_honoured_is_refused,
         a_copy_is_only_read, no_file_takes_the_place_of_a_closed_one, nohup_is_obeyed,
         a_ledger_is_found_by_the_name_that_its_depot_took,
         many_suppressions_take_little_work, an_inconclusive_verdict_says_why_and_what_to_do)
