# SPDX-License-Identifier: GPL-2.0
"""The jobs for references, and for what a driver leaves registered."""

from guest import Guest
from job import BUILT, STOCK, Job, group

ONLY_IN_STOCK = "dma_buf runtime_pm clock regulator firmware"


def references(kernel: str) -> Guest:
    return Guest(kernel, f"references.sh {ONLY_IN_STOCK if kernel in BUILT else ''}",
                 ("kunit/guest/references",), tool=True)


JOBS = [Job(f"references-{k}", group(k, ("7.3",)), references(k)) for k in (*STOCK, "7.2", *BUILT)]
