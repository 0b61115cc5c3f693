"""The suite's cases, and the record of their real trials: a file each, of a header and a line a trial."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import Refused
from .history import History
from .scenario import Document, Scenario, read_scenario, with_settings
from .tools import HERE

RECORD = HERE / "record"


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


def suite() -> list[Case]:
    return [
        Case(
            f"{protocol}/{scenario}-{number}",
            protocol,
            HERE / "scenarios" / f"{scenario}.toml",
            tuple(settings),
        )
        for protocol, scenarios in tomllib.loads((HERE / "cases.toml").read_text()).items()
        for scenario, variants in scenarios.items()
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


def known_misses() -> dict[tuple[str, str], str]:
    """The cause of each, by case and figure."""
    listed = tomllib.loads((HERE / "known-misses.toml").read_text())
    return {(case, figure): cause for case, figures in listed.items() for figure, cause in figures.items()}
