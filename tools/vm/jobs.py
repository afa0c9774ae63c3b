# SPDX-License-Identifier: GPL-2.0
"""Everything that can be run, as rows of data."""

import jobs_command
import jobs_depot
import jobs_failures
import jobs_references
import jobs_watch
from job import Job

JOBS = [
    *jobs_depot.JOBS,
    *jobs_watch.JOBS,
    *jobs_command.JOBS,
    *jobs_failures.JOBS,
    *jobs_references.JOBS,
    *(Job(f"lint-{name}", "lint", ("tools/vm/lint", name), packages) for name, packages in [
        ("checkpatch", ("perl", "git")), ("sparse", ("sparse",)), ("layers", ("git",)),
        ("scripts", ("shellcheck", "flake8", "mypy", "git")),
        ("manual", ("python3-sphinx", "groff-base"))]),
]
