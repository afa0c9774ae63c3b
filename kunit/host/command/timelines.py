#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Give the recordings from kunit/guest/cases/timeline.sh to TraceEvent and to profiler-cli."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import TOP, output, run_tests, stats

VIEWERS = Path(os.environ.get("SDEPOT_CACHE") or Path.home() / ".cache/sdepot").resolve() / "viewers"
ROUNDS = 20
ODD = 'a "b";c\\d?[31m?\ufffd\u00e9'
RESIZED = 60 + 3 * 4096

os.environ.update(DOTNET_CLI_TELEMETRY_OPTOUT="1", DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1",
                  PROFILER_CLI_NO_SYMBOLICATE="1", PATH=f"{VIEWERS}/bin:{os.environ['PATH']}")


def in_ledger(name):
    return sum(stats(name + ".stats")[kind + "_bytes"] for kind in ("live", "indirect", "cached"))


def trace_event(name):
    """The count of lost events, and ours by name."""
    lost, *rows = output(VIEWERS / "lib/dotnet/dotnet", VIEWERS / "libexec/dotnet-diagnostics/dump.dll",
                         name).splitlines()
    events = {kind: [] for kind in ("Sample", "Marker", "Alloc", "Resize", "Free")}
    for event in map(json.loads, rows):
        events[event["name"]].append(event)
    return int(lost), events


def retained(events):
    return sum(sign * event["Bytes"] for kind, sign in (("Alloc", 1), ("Resize", 1), ("Free", -1))
               for event in events[kind])


def trace_event_reads_the_kettle():
    lost, events = trace_event("kettle.nettrace")
    poured = ["label!pouring", "kettle.ko!kettle_pour", "kettle.ko!kettle_main", "vmlinux!kthread"]
    assert not lost and all(event["stack"] for event in events["Alloc"])
    assert [event["Bytes"] for event in events["Alloc"] if event["stack"][:4] == poured] == [1000] * ROUNDS
    assert [event["Text"] for event in events["Marker"]] == ["boil", "whistle"] * ROUNDS
    assert all(9e6 < event["DurationNanoseconds"] < 12e6 for event in events["Marker"][::2])
    assert all(event["stack"][:4] == poured for event in events["Marker"][1::2])
    assert retained(events) == in_ledger("kettle.nettrace") >= 1000 * ROUNDS / 2


def trace_event_sees_a_quarter_busy():
    events = trace_event("kettle.nettrace")[1]
    samples = [event for event in events["Sample"] if event["tid"] == events["Marker"][0]["tid"]]
    stacks = [" ".join(event["stack"]) for event in samples]
    boiling = sum("label!boiling kettle.ko!kettle_boil" in stack for stack in stacks)
    resting = sum("schedule_hrtimeout" in stack and "kettle.ko!kettle_rest" in stack for stack in stacks)
    cpu = sum(event["CpuNanoseconds"] for event in samples) / 1e6 / (samples[-1]["ms"] - samples[0]["ms"])
    assert 0.22 < cpu < 0.28 and 0.18 < boiling / len(samples) < 0.32 and resting / len(samples) > 0.65
    assert abs(sum(event["Wakeups"] for event in samples) - ROUNDS) <= 2


def trace_event_keeps_stacks_past_a_sequence_point():
    events = trace_event("chatter.nettrace")[1]
    odd = [event["stack"][:17] for event in events["Marker"] if event["Text"] == ODD]
    assert odd == [["label!" + ODD] * 16 + ["chatter.ko!mayfly"]] * 2
    assert len(events["Marker"]) == 150002 and RESIZED <= retained(events) < RESIZED + 100


def trace_event_counts_our_losses():
    assert trace_event("lossy.nettrace")[0] == stats("lossy.stats")["lost_events"] > 0


@contextmanager
def firefox(name):
    def ask(*argv):
        return json.loads(output("profiler-cli", *argv, "--json", *session))

    session = ("--session", f"sdepot-{os.getpid()}")
    try:
        output("profiler-cli", "load", name, *session)
        yield ask
    finally:
        subprocess.run(["profiler-cli", "stop", session[1]], stdout=subprocess.DEVNULL)


def threads(ask):
    return {thread["name"]: thread for thread in ask("profile", "info", "--all")["processes"][0]["threads"]}


def totals(ask, thread, strategy):
    answer = ask("thread", "samples", "--thread", thread["threadHandle"], "--strategy", strategy)
    return {row["nameWithLibrary"]: row["totalSamples"] for row in answer["topFunctionsByTotal"]}


def firefox_reads_the_kettle():
    with firefox("kettle.json.gz") as ask:
        kettle = threads(ask)["the kettle"]
        held = totals(ask, kettle, "native-retained-allocations")
        assert held["pouring"] == held["kettle!kettle_pour"] == stats("kettle.json.gz.stats")["live_bytes"]
        memory = ask("profile", "info")["processes"][0]["counters"][0]
        assert memory["label"] == "Memory" and memory["graph"][-1] == in_ledger("kettle.json.gz")

        markers = ask("thread", "markers", "--thread", kettle["threadHandle"])["byType"]
        kinds = {kind["markerName"]: kind for kind in markers}
        assert [(kinds[name]["count"], kinds[name]["isInterval"]) for name in ("boil", "whistle")] == [
            (ROUNDS, True), (ROUNDS, False)]
        frames = ask("marker", "stack", kinds["whistle"]["topMarkers"][0]["handle"])["stack"]["frames"]
        assert [frame["name"] for frame in frames[:3]] == ["pouring", "kettle_pour", "kettle_main"]


def firefox_sees_a_quarter_busy():
    with firefox("kettle.json.gz") as ask:
        kettle = threads(ask)["the kettle"]
        samples = totals(ask, kettle, "timing")
        assert 0.22 < kettle["cpuMs"] / (ROUNDS * 40) < 0.28
        assert 0.18 < samples["boiling"] / samples["kettle!kettle_main"] < 0.32
        assert samples["kettle!kettle_rest"] / samples["kettle!kettle_main"] > 0.65


def firefox_follows_resizes_and_odd_text():
    with firefox("chatter.json") as ask:
        held = totals(ask, threads(ask)["sh"], "native-retained-allocations")
        assert RESIZED <= held["chatter!run"] < RESIZED + 100
        assert ODD in threads(ask)


subprocess.run([TOP / "kunit/host/command/install-viewers", VIEWERS], check=True)
run_tests(trace_event_reads_the_kettle, trace_event_sees_a_quarter_busy,
          trace_event_keeps_stacks_past_a_sequence_point, trace_event_counts_our_losses,
          firefox_reads_the_kettle, firefox_sees_a_quarter_busy, firefox_follows_resizes_and_odd_text)
