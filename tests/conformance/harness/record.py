"""The suite's cases, and the record of their real trials: a file each, of a header and a line a trial."""

import json
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .errors import Refused
from .history import History
from .reading import read_scenario, with_settings
from .scenario import Document, Scenario
from .systems import SYSTEMS
from .tools import HERE

RECORD = HERE / "record"
# These faults run different code on a client and on a server.
TWO_SIDED = ("stop", "power-loss")


@dataclass(frozen=True)
class Case:
    name: str
    protocol: str
    file: Path
    settings: tuple[str, ...]

    def document(self) -> Document:
        return with_settings(tomllib.loads(self.file.read_text(encoding="utf-8")), self.settings)

    def scenario(self) -> Scenario:
        return read_scenario(self.document(), self.protocol)


@dataclass(frozen=True)
class Recording:
    header: dict[str, Any]  # The scenario as it was played, the versions, the machine and the date.
    trials: list[History]

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in (self.header, *self.trials))
        )


def listed(part: str) -> list[tuple[str, str, Any]]:
    """The protocol, key and value of each entry under `part` in the systems' files of cases."""
    files = {protocol: HERE / "cases" / f"{protocol}.toml" for protocol in SYSTEMS}
    return [
        (protocol, key, value)
        for protocol, file in files.items()
        if file.exists()
        for key, value in tomllib.loads(file.read_text()).get(part, {}).items()
    ]


def scenario_file(protocol: str, name: str) -> Path:
    own = HERE / "scenarios" / protocol / f"{name}.toml"
    return own if own.exists() else HERE / "scenarios" / f"{name}.toml"


@cache
def suite() -> list[Case]:
    """Each list of --set arguments under a scenario is a case: the second is PROTOCOL/SCENARIO-2."""
    return [
        Case(f"{protocol}/{scenario}-{number}", protocol, scenario_file(protocol, scenario), tuple(settings))
        for protocol, scenario, variants in listed("cases")
        for number, settings in enumerate(variants, 1)
    ]


def record_path(case: Case) -> Path:
    return RECORD / f"{case.name}.jsonl"


def recorded(case: Case) -> Recording:
    path = record_path(case)
    if not path.exists():
        raise Refused(f"{case.name} has not been recorded: there is no {path}")
    header, *trials = map(json.loads, path.read_text().splitlines())
    if header["scenario"] != case.document():
        raise Refused(f"{case.name} has changed since it was recorded: record it again")
    return Recording(header, trials)


def faults_played(protocol: str) -> list[str]:
    """The kinds of fault in its recorded cases, as a result's note would name them."""
    found = set()
    for case in suite():
        if case.protocol != protocol:
            continue
        scenario = case.scenario()
        found |= {fault.kind for fault in scenario.faults if fault.kind not in TWO_SIDED}
        found |= {
            f"{fault['kind']} of a {'server' if target in scenario.servers else 'client'}"
            for fault in recorded(case).trials[0]["faults"]
            if fault["kind"] in TWO_SIDED
            for target in fault["targets"]
        }
    return sorted(found)


@cache
def known_misses() -> dict[tuple[str, str], str]:
    """The cause of each, by case and figure. The tests accept these misses and no others."""
    return {
        (f"{protocol}/{case}", figure): cause
        for protocol, case, figures in listed("misses")
        for figure, cause in figures.items()
    }
