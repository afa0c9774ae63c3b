#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Source lines, inlined functions and coverage, from the files of a made-up driver."""

import gzip
import platform
import re
import shutil
import sys
from pathlib import Path

from harness import output, run_here
from toy import HERE, answer, build, frame, line, run, site, watch

if platform.machine() != "x86_64":
    print("ok - lines and coverage # SKIP the made-up driver is for x86-64")
    sys.exit()

KO = build("toy.ko", "-r")
BARE, STRIPPED = HERE / "lib/modules/1.0/kernel/toy.ko", HERE / "stripped.ko"
BARE.parent.mkdir(parents=True)
output("strip", "--strip-debug", KO, "-o", BARE)
output("strip", "--strip-unneeded", KO, "-o", STRIPPED)
output("zstd", "-q", BARE)
output("xz", "-k", BARE)
output("gzip", "-k", BARE)
PACKED = [Path(f"{BARE}.{ending}") for ending in ("zst", "xz", "gz")]
BUILD_ID = re.findall(r"Build ID: (\w+)", output("readelf", "-n", KO))[0]
OUTER = frame(KO, "outer", "__kmalloc_noprof")
CHAIN = [(name, line(name)) for name in ("inner", "middle", "outer")]


def chain(*options: str | Path, **variables: str) -> list[tuple[str, int]]:
    frames = answer("report", *options, **variables)["sites"][0]["stacks"][0]["frames"]
    return [(each["function"], each.get("line")) for each in frames]


def install_debug_file(path: str, file: Path = KO) -> None:
    shutil.rmtree(HERE / "debug", ignore_errors=True)
    (HERE / "debug" / path).parent.mkdir(parents=True)
    output("objcopy", "--only-keep-debug", file, HERE / "debug" / path)


def inlined_functions_are_frames() -> None:
    watch(site(1, OUTER))
    assert chain("--ko", KO) == CHAIN
    row = answer("report", "--ko", KO)["sites"][0]
    assert (row["function"], row["line"], row["inlined_in"]) == ("inner", line("inner"), "outer")
    text = run("report", "--ko", KO).stdout
    assert f" inner  toy.c:{line('inner')}\n" in text and "kzalloc" not in text
    assert f"    middle [toy] (inlined)  toy.c:{line('middle')}\n    {OUTER}  toy.c:{line('outer')}\n" in text
    assert run("export", "--ko", KO, "--format=folded").stdout == "outer [toy];middle [toy];inner [toy] 8\n"
    run("export", "--ko", KO, "-o", "heap.pb.gz")
    (HERE / "heap.pb").write_bytes(gzip.decompress((HERE / "heap.pb.gz").read_bytes()))
    with open(HERE / "heap.pb") as packed:
        profile = output("protoc-c", "--decode_raw", stdin=packed)
    assert re.findall(r"^  4 {\n    1: \d+\n    2: (\d+)", profile, re.M) == [str(at) for _, at in CHAIN]


def a_header_of_the_kernel_is_shown_but_not_blamed() -> None:
    watch(site(1, "request_threaded_irq+0x9/0x90", frame(KO, "user", "request_threaded_irq"),
               kind="indirect slab"))
    assert [name for name, _ in chain("--ko", KO)] == ["request_threaded_irq", "request_irq", "user"]
    assert answer("report", "--ko", KO)["sites"][0]["line"] == line("irq")


def suppressions_match_inlined_functions() -> None:
    watch(site(1, OUTER))
    for pattern, status in ("^inner$", 0), ("^middle$", 0), (f"toy.c:{line('outer')}$", 0), ("^user$", 1):
        (HERE / "known").write_text(f"leak:{pattern}\n")
        assert run("report", "--ko", KO, "--suppress", "known").returncode == status


def show_takes_a_file() -> None:
    watch("")
    (HERE / "copy/watch.toy/by_id").write_text("\0" * (1 << 20) + f"id 1\n  (unloaded) {OUTER}\n")
    text = run("show", "watch.toy", "1", "--ko", KO).stdout
    assert f"  (unloaded) {OUTER}  toy.c:{line('outer')}\n" in text
    found = answer("show", "watch.toy", "1", "7", "--ko", KO)
    assert [(each["function"], each["line"]) for each in found["stacks"][0]["frames"]] == CHAIN
    assert "no stack 7" in found["error"]


def a_debug_package_serves_packed_and_stripped_modules() -> None:
    watch(site(1, OUTER))
    assert chain("--ko", BARE) == [("outer", None)] and "no debug info" in run("report", "--ko", BARE).stderr
    for path in "lib/modules/1.0/kernel/toy.ko", f".build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug":
        install_debug_file(path)
        assert all(chain("--ko", file) == CHAIN for file in (BARE, *PACKED))
    watch(site(1, frame(KO, "outer", "__kmalloc_noprof", stripped=True)))
    assert chain("--ko", STRIPPED) == [*CHAIN[:2], ("toy", line("outer"))]


def another_build_gives_no_lines() -> None:
    watch(site(1, OUTER))
    install_debug_file("lib/modules/1.0/kernel/toy.ko", build("other.ko", "-r", "-O1"))
    assert chain("--ko", BARE) == [("outer", None)]


def the_kernel_has_lines_too() -> None:
    kernel = build("vmlinux", *(f"-Wl,--defsym={name}={0x500000 + 16 * n}" for n, name in enumerate(
        ("__kmalloc_noprof", "vmalloc_noprof", "request_threaded_irq", "__fentry__"))), "-Wl,-e,0")
    watch(site(1, frame(kernel, "outer", "__kmalloc_noprof")))
    assert chain("--ko", kernel) == CHAIN
    install_debug_file(f"boot/vmlinux-{platform.release()}", kernel)
    output("strip", "--strip-debug", kernel)
    assert chain("--ko", kernel) == CHAIN


def debuginfod_is_asked_only_if_it_is_set_up() -> None:
    watch(site(1, OUTER))
    shutil.rmtree(HERE / "debug")
    served = HERE / f"server/buildid/{BUILD_ID}/debuginfo"
    served.parent.mkdir(parents=True)
    shutil.copy(KO, served)
    assert "debuginfod" not in run("report", "--ko", BARE).stderr
    done = run("report", "--ko", PACKED[0], DEBUGINFOD_URLS=f"file://{HERE}/server")
    assert "asking debuginfod for the debug info of toy" in done.stderr and "(inlined)" in done.stdout


def unreached(sites: str, file: Path = KO) -> list[int]:
    watch(sites, "clean")
    coverage = answer("report", "--ko", file, "--unreached")["coverage"]
    assert coverage["calls"] == 5 == coverage["reached"] + len(coverage["unreached"])
    return [call.get("line") for call in coverage["unreached"]]


def calls_that_did_not_run_are_listed() -> None:
    assert sorted(unreached(site(1, OUTER, live=0))) == [
        line(name) for name in ("large", "small", "callback", "start")]
    text = run("report", "--ko", KO).stdout
    assert "Reached: 1 of the driver's 5 allocating calls; --unreached" in text and "none of" not in text
    assert re.search(rf"^  vmalloc +in start  toy.c:{line('start')}$",
                     run("report", "--ko", KO, "--unreached").stdout, re.M)
    assert all(len(unreached(site(1, OUTER, live=0), file)) == 4 for file in PACKED)


def the_verdict_says_if_nothing_ran() -> None:
    watch("", "clean")
    assert re.match(r"CLEAN: .*; none of its 5 allocating calls ran\n", run("report", "--ko", KO).stdout)
    watch(site(1, "of_another_build+0x1/0x9 [toy]", live=0), "clean")
    assert "none of" not in run("report", "--ko", KO).stdout
    watch("", "clean", reclaimed=1)
    assert "Reached: at least 0 of" in run("report", "--ko", KO).stdout


def tail_calls_count_also_when_stripped() -> None:
    install_debug_file(f".build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug")
    start, size = re.findall(r"^(\w+) (\w+) t callback$", output("nm", "-S", KO), re.M)[0]
    for file, entry in [(KO, f"callback+0x5/0x{size} [toy]"),
                        (STRIPPED, f"toy+{int(start, 16) + 5:#x}/0x1000 [toy]")]:
        sites = (site(1, frame(KO, "user", "relay", file != KO), live=0) + site(2, entry, live=0)
                 + site(3, frame(KO, "start", "vmalloc_noprof", file != KO), kind="direct vmalloc", live=0))
        assert sorted(unreached(sites, file)) == [line("inner"), line("large")]


run_here(inlined_functions_are_frames, a_header_of_the_kernel_is_shown_but_not_blamed,
         suppressions_match_inlined_functions, show_takes_a_file,
         a_debug_package_serves_packed_and_stripped_modules, another_build_gives_no_lines,
         the_kernel_has_lines_too, debuginfod_is_asked_only_if_it_is_set_up,
         calls_that_did_not_run_are_listed, the_verdict_says_if_nothing_ran,
         tail_calls_count_also_when_stripped)
