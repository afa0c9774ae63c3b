# SPDX-License-Identifier: GPL-2.0
"""
Mutants by lot. A run of each unchanged driver shows which of its releases run, and the draw is
among those. Each is taken to leave something behind, unless the table says that it is needless.
"""

import itertools
import random
import re
from dataclasses import replace

import mutant_build
import mutant_runs
from kernels import Kernel
from mutant_build import Mutant
from mutant_runs import Run
from mutant_switches import Switch, with_switches

# What stays registered tends to crash a later run, so these come last in their guest.
UNREGISTERS = re.compile(r"register|remove")


def draw(choices: dict[Run, list[Switch]], seed: int, count: int) -> list[list[Run]]:
    """Rounds of one mutant from each driver that has any left."""
    lot = random.Random(seed)
    columns = [[Run(replace(plain.mutant, name=f"{plain.mutant.name}/{switch.place} {switch.callee}",
                            parameters=(*plain.mutant.parameters, f"mutant_skip={switch.number}")),
                    plain.ko, True) for switch in lot.sample(switches, len(switches))]
               for plain, switches in choices.items()]
    rounds = []
    for row in itertools.zip_longest(*columns):
        runs = [run for run in row if run]
        rounds.append(lot.sample(runs, min(len(runs), count)))
        count -= len(rounds[-1])
    return [runs for runs in rounds if runs]


def outcome(run: Run) -> str:
    return "found" if run.result.found else "missed" if run.result.status == 0 else run.result.word


def sum_up(unchanged: list[Run], mutants: list[Run], seed: int) -> None:
    print()
    for run in sorted(mutants, key=lambda run: run.title):
        print(f"{run.title:72}{outcome(run)}")
    outcomes = [outcome(run) for run in mutants]
    drivers = {run.mutant.module for run in mutants}
    print(f"\nSeed {seed} drew {len(mutants)} mutants in {len(drivers)} drivers:",
          ", ".join(f"{outcomes.count(word)} {word}" for word in sorted(set(outcomes))) + ".")
    print(f"{sum(run.result.found for run in unchanged)} of {len(unchanged)} unchanged drivers were blamed.")


def run(kernel: Kernel, drivers: list[Mutant], seed: int, count: int) -> bool:
    """Return whether every unchanged driver was clean."""
    builds = {driver: with_switches(driver) for driver in drivers}
    mutant_build.build_missing(kernel, [variant for variant, _ in builds.values()])
    unchanged = [Run(driver, variant.ko(kernel), False) for driver, (variant, _) in builds.items()]
    mutant_runs.run_queue(kernel, unchanged)
    choices = {}
    for plain in unchanged:
        if plain.result.status == 0:
            choices[plain] = [switch for switch in builds[plain.mutant][1]
                              if switch.number in plain.result.reached
                              and switch.callee not in plain.mutant.needless]
        else:
            print(f"  {plain.title}: {plain.result.word}")
    rounds = draw(choices, seed, count)
    for runs in rounds:
        runs.sort(key=lambda run: bool(UNREGISTERS.search(run.title)))
        mutant_runs.run_queue(kernel, runs)
        print(*(f"  {run.title}: {outcome(run)}" for run in runs), sep="\n", flush=True)
    sum_up(unchanged, list(itertools.chain(*rounds)), seed)
    return len(choices) == len(unchanged)
