# SPDX-License-Identifier: GPL-2.0
"""The jobs for the depot, the unwinder and the ledger."""

from build import Edit
from guest import Guest
from job import BENCH, CLANG, DEBUG, FURTHER, MAIN, STOCK, Job, group

WORK = ("crc32c_generic", "ext4", "loop")
OTHER_WORK = ("loop", "vfat", "nls_cp437", "nls_ascii", "nls_utf8", "bridge")
NO_LOCK = Edit("no-lock", "stackdepot/table/bucket.c", "word | SDEPOT_BUCKET_LOCKED", "word")
WRONG_RULES = Edit("wrong-rules", "stackdepot/unwind/orc.c", "rule.kind = SDEPOT_RULE_BP;",
                   "rule.kind = SDEPOT_RULE_END;")
FAILING = Edit("failing", "stackdepot/Kbuild", "obj-m := sdepot.o", "obj-m := sdepot.o\n"
               "ccflags-y := -w -include $(src)/../kunit/helpers/failing.h\n"
               "CFLAGS_main.o := -DFAILING_MAIN")


def differ(kernel: str, captures: int) -> Guest:
    return Guest(kernel, f"differ.sh {captures}", drivers=WORK,
                 programs=("kunit/guest/helpers/bpf_churn.c",))


def userspace(target: str) -> tuple[str, ...]:
    return ("make", "-s", "-j2", "-C", "kunit/host/core", target)


JOBS = [
    Job("kunit-uml", "test", Guest("uml", "kunit.sh many=10000000", ())),
    *(Job(f"{name}-{k}", group(k, STOCK), Guest(k, script)) for k in STOCK + FURTHER for name, script in [
        ("debugfs", "debugfs.sh 20000"), ("names", "names.sh 20"), ("ledger", "ledger.sh")]),

    *(Job(f"differ-{k}", "evidence" if k in MAIN else "slow", differ(k, 350_000)) for k in STOCK),
    Job("unwind-fallback", "evidence", Guest("6.12", "fallback.sh", edit=WRONG_RULES)),
    # With no lock, reusing a slot can crash or hang the guest before the test can say what is wrong.
    Job("torture-no-lock", "evidence", Guest("6.12", "torture.sh seconds=60 reclaim=0", edit=NO_LOCK),
        must_fail="equal stacks have different ids"),
    *(Job(f"kunit-{k}", "evidence" if k == "debug-rt" else "slow", Guest(k, "kunit.sh", ()))
      for k in DEBUG),
    *(Job(f"torture-{k}", "evidence" if k == "debug-rt" else "slow", Guest(k, "torture.sh"))
      for k in DEBUG),
    Job("sanitizers", "evidence", userspace("check"), CLANG),
    Job("model", "evidence", ("kunit/model/check",), ("spin", "gcc")),

    Job("failing", "slow", Guest("debug", "failing.sh", edit=FAILING)),
    Job("debugfs-debug", "slow", Guest("debug", "debugfs.sh 5000")),
    Job("names-debug", "slow", Guest("debug", "names.sh 20")),
    Job("debugfs-million", "slow", Guest("6.12", "debugfs.sh 1000000")),
    Job("names-1000", "slow", Guest("6.12", "names.sh 1000")),
    *(Job(f"differ-million-{k}", "slow", differ(k, 1_000_000)) for k in STOCK),
    *(Job(f"kunit-{k}", "", Guest(k, "kunit.sh", (), memory=768))
      for k in ("arm64", "i386", "newest")),

    Job("bench-time", "bench", Guest("uml", "bench-depot.sh ns", BENCH, memory=2048), tests=False),
    Job("bench-time-other", "bench", Guest("uml", "bench-depot.sh ns other=1", BENCH, memory=2048),
        tests=False),
    Job("bench-instructions", "bench",
        Guest("6.12", "bench-depot.sh instructions rounds=1 many=10000000", BENCH, memory=2048,
              icount=True), tests=False),
    *(Job(f"bench-capture-{k}", "bench", Guest(k, "bench-capture.sh", BENCH, WORK, icount=True),
          tests=False) for k in MAIN),
    Job("bench-sizes", "bench", Guest("6.12", "bench-sizes.sh 3000 30000", BENCH, icount=True), tests=False),
    Job("bench-scaling", "bench", userspace("scaling"), CLANG, tests=False),
    Job("record-corpus", "", Guest("7.3", "record-corpus.sh", BENCH, OTHER_WORK), tests=False),
]
