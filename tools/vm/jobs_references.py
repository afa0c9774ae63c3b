# SPDX-License-Identifier: GPL-2.0
"""The jobs for references, and for what a driver leaves registered."""

from job import Job

JOBS: list[Job] = []
