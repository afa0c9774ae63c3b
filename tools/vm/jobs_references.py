# SPDX-License-Identifier: GPL-2.0
"""The jobs for references, and for what a driver leaves registered."""

from guest import Guest
from job import BUILT, STOCK, Job, group

OPTIONAL = "of_node dma_buf runtime_pm clock regulator firmware"


def references(kernel: str) -> Guest:
    lacking = "" if kernel == "debug" else OPTIONAL if kernel in BUILT else "of_node"
    return Guest(kernel, f"references.sh {lacking}",
                 ("kunit/guest/references",), tool=True)


JOBS = [Job(f"references-{k}", group(k, ("7.3",)), references(k)) for k in (*STOCK, "7.2", *BUILT)]
