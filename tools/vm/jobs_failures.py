# SPDX-License-Identifier: GPL-2.0
"""The jobs for error paths, devices and sets of modules."""

from job import Job

JOBS: list[Job] = []
