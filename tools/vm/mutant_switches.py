# SPDX-License-Identifier: GPL-2.0
"""One build of a driver in which a module parameter selects the release that is skipped."""

import re
from dataclasses import dataclass

from mutant_build import Mutant, Variant, sources_of

# A statement on one line that calls a function whose name says that it gives something back.
CALL = re.compile(r"(\t+)(\w+)\((.*)\);")
GIVES_BACK = re.compile(r"(^|_)(k?v?free|[fdi]?put|brelse|release|destroy|(un|de)register|remove)(_|$)")
# These only sound like it.
KEEPS_NOTHING = re.compile(r"^(skb|nla|seq)_put|^put_(unaligned|user|cpu)|^(mutex|spin|lock|smp)_|wait_queue")
PLAIN_ARGUMENT = re.compile(r"\w(\w|->|[.\[\]])*")

# To release a null pointer gives nothing back, so such a call does not count as having run.
PROLOGUE = r"""extern int mutant_skip;
#define MUTANT_HOLDS(x) \
    (!IS_ERR_OR_NULL((const void *)__builtin_choose_expr(__builtin_classify_type(x) == 5, (x), 1L)))
#define MUTABLE(n, holds, ...) do { \
    if (holds) printk_once("the mutation %d ran\n", n); \
    if (mutant_skip != n) __VA_ARGS__; \
} while (0)
#line 1
"""
EPILOGUE = """
#include <linux/moduleparam.h>
int mutant_skip;
module_param(mutant_skip, int, 0);
"""


@dataclass(frozen=True)
class Switch:
    number: int  # for the parameter mutant_skip, from 1
    place: str
    callee: str


def with_switches(driver: Mutant) -> tuple[Variant, list[Switch]]:
    paths = sources_of(driver)
    switches: list[Switch] = []
    texts = {}
    for path in paths:
        lines = path.read_text().split("\n")
        for at, line in enumerate(lines):
            call = CALL.fullmatch(line)
            if (not call or not GIVES_BACK.search(call[2]) or KEEPS_NOTHING.search(call[2])
                    or line.count("(") != line.count(")") or lines[at - 1].endswith((",", "=", "(", "\\"))):
                continue
            switches.append(Switch(len(switches) + 1, f"{path.name}:{at + 1}", call[2]))
            first = call[3].partition(",")[0]
            holds = f"MUTANT_HOLDS({first})" if PLAIN_ARGUMENT.fullmatch(first) else "1"
            lines[at] = f"{call[1]}MUTABLE({len(switches)}, {holds}, {call[2]}({call[3]}));"
        texts[path.name] = PROLOGUE + "\n".join(lines) + (EPILOGUE if path == paths[0] else "")
    return Variant(driver.module, paths[0].parent, texts), switches
