"""Runs the simulator."""

import json
import os
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from .agreement import Agreement, compare
from .errors import Broken, Refused
from .history import PROPERTIES, History
from .record import Case, Recording
from .systems import SYSTEMS

BAD_INPUT = 2
SEEDS = 100


class Model:
    def __init__(self, program: Path) -> None:
        self.program = program

    def output_of(self, *arguments: str | Path) -> str:
        try:
            done = subprocess.run([self.program, *arguments], capture_output=True, text=True)
        except OSError as error:
            raise Broken(f"cannot run {self.program}: {error}") from error
        if done.returncode == BAD_INPUT:
            raise Refused(done.stderr.strip())
        if done.returncode != 0:
            raise Broken(f"{self.program} {' '.join(map(str, arguments))} failed:\n{done.stderr}")
        return done.stdout

    def restated(self, source: str, protocol: str, settings: Sequence[str], file: Path) -> Case:
        """The scenario as locksim writes it back: checked, with the settings applied, in plain spelling."""
        sets = [f"--set={setting}" for setting in settings]
        self.output_of("run", source, f"--protocol={protocol}", *sets, "--json", f"--save={file}")
        return Case(" ".join([f"{source} on {protocol}", *settings]), protocol, file, ())

    def history(self, case: Case, settings: Sequence[str], seed: int) -> History:
        sets = [f"--set={setting}" for setting in (*case.settings, *settings)]
        result = json.loads(
            self.output_of("run", case.file, f"--protocol={case.protocol}", f"--seed={seed}", *sets, "--json")
        )
        return History(
            effective_ttl_s=result["effective_ttl_s"],
            faults=result["faults"],
            grants=result["grants"],
            verdicts={name: result["verdicts"][name] for name in PROPERTIES},
            leaders_s=[leader["at_s"] for leader in result["leaders"]],
            acquire_requests=result["metrics"]["acquire_requests"],
            unfinished_waits=result["metrics"]["unfinished_waits"],
        )

    def histories(self, case: Case, versions: dict[str, str], seeds: int) -> list[History]:
        """Seeds 1 to `seeds`, modelling the releases in `versions`."""
        settings = SYSTEMS[case.protocol].model_settings(versions)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(partial(self.history, case, settings), range(1, seeds + 1)))

    def against(self, case: Case, recording: Recording, seeds: int = SEEDS) -> Agreement:
        simulated = self.histories(case, recording.header["versions"], seeds)
        return compare(case.scenario(), recording.trials, simulated)
