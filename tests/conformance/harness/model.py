"""Runs the simulator."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .agreement import Agreement, compare
from .errors import Broken, Refused
from .figures import FIGURES, REQUESTS
from .history import PROPERTIES, History
from .record import Case, Recording
from .scenario import CLIENT_ROLES, Etcd

BAD_INPUT = 2
SEEDS = 100


def etcd_model_for(version: str) -> str:
    return "3.4" if version.startswith("3.4.") else "3.5"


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

    def run(self, case: Case, seed: int, *more: str) -> str:
        settings = [word for setting in case.settings for word in ("--set", setting)]
        return self.output_of(
            "run", case.file, "--protocol", case.protocol, "--seed", str(seed), "--json", *settings, *more
        )

    def history(self, case: Case, seed: int, more: list[str], trace: Path | None) -> History:
        result = json.loads(self.run(case, seed, *more, *([f"--trace={trace}"] if trace else [])))
        elections = []
        if trace:
            elections = [
                json.loads(line) for line in trace.read_bytes().splitlines() if b'"LeaderElected"' in line
            ]
            trace.unlink()
        return History(
            effective_ttl_s=result["effective_ttl_s"],
            faults=result["faults"],
            grants=result["grants"],
            verdicts={name: result["verdicts"][name] for name in PROPERTIES},
            leaders_s=[event["at_s"] for event in elections if event["at_s"] > 0],
            acquire_requests=result["metrics"]["acquire_requests"],
            unfinished_waits=result["metrics"]["unfinished_waits"],
        )

    def histories(self, case: Case, versions: dict[str, str], seeds: int) -> list[History]:
        """Seeds 1 to `seeds`, modelling the release of the server in `versions`."""
        scenario = case.scenario()
        more = []
        if isinstance(scenario.system, Etcd):
            more = ["--set", f"etcd.version={etcd_model_for(versions['etcd'])}"]
        # Only the trace has the elections, and it is slow to write.
        clients = (*CLIENT_ROLES, *(client.name for client in scenario.clients))
        traced = case.protocol != "redlock" and any(
            name not in clients for fault in scenario.faults for name in fault.target
        )
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(
                pool.map(
                    lambda seed: self.history(
                        case, seed, more, Path(folder, f"{seed}.jsonl") if traced else None
                    ),
                    range(1, seeds + 1),
                )
            )

    def against(self, case: Case, recording: Recording, seeds: int = SEEDS) -> Agreement:
        versions = recording.header["versions"]
        # etcd.version stands for the server and the client together, and Lock makes one more read from 3.5.
        mixed = "etcd" in versions and etcd_model_for(versions["etcd"]) != etcd_model_for(
            versions["clientv3"]
        )
        figures = [figure for figure in FIGURES if not (mixed and figure == REQUESTS)]
        return compare(case.scenario(), recording.trials, self.histories(case, versions, seeds), figures)
