"""locksim's commands, each returning a frame. Times are in seconds."""

from __future__ import annotations

import io
import json
import os
import pathlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from locksim import cluster
from locksim.command import Path, Settings, Variations, anchored_program, call, flags, operand

if TYPE_CHECKING:
    from distributed import Client

Protocols = str | Iterable[str]
Table = Literal["summary", "grants", "violations", "lost_locks", "faults"]

PROPERTIES = ("mutual_exclusion", "data_integrity", "progress", "consensus")

# So that a table without rows has its columns too.
_COLUMNS = {
    "grants": ["client", "lock", "mode", "requested_s", "granted_s", "ended_s", "token"],
    "violations": ["property", "cause", "at_s", "since_s", "until_s", "lock", "clients", "servers"],
    "lost_locks": ["cause", "at_s", "lock", "clients", "servers"],
    "faults": ["name", "kind", "targets", "from", "at_s", "until_s", "by_s"],
}


def run(scenario: Path, *, protocol: str | None = None, seed: int | None = None,
        settings: Settings | None = None, table: Table = "summary") -> pd.DataFrame:
    """One run: a row with its verdicts and metrics, or the rows of one of its other tables."""
    if table != "summary" and table not in _COLUMNS:
        raise ValueError(f"table must be summary, {', '.join(_COLUMNS)}, not {table!r}")
    result = json.loads(call("run", operand(scenario), "--json",
                             *flags(protocol=protocol, seed=seed, set=settings)))
    if table == "summary":
        plain = {key: value for key, value in result.items() if not isinstance(value, (dict, list))}
        frame = pd.DataFrame([plain | result["verdicts"] | _figures(result["metrics"])])
        return frame.assign(notes=" ".join(result["notes"]),
                            **{f"{name}_unsettled": name in result["unsettled"] for name in PROPERTIES})
    types = {name: float for name in _COLUMNS[table] if name.endswith("_s")}
    frame = pd.DataFrame(result[table], columns=_COLUMNS[table], dtype=object).astype(types)
    return frame.astype({"token": "Int64"}) if table == "grants" else frame


def compare(scenario: Path, *, protocols: Protocols | None = None, vary: Variations | None = None,
            settings: Settings | None = None, seeds: int | None = None, first_seed: int | None = None,
            jobs: int | None = None) -> pd.DataFrame:
    """The protocols under the same seeds, a row each, with the columns of `sweep`."""
    options = flags(protocol=protocols, vary=vary, set=settings, seeds=seeds, first_seed=first_seed,
                    jobs=jobs)
    return _read(call("compare", operand(scenario), *options, "--csv=-"))


def sweep(scenario: Path, vary: Variations, *, protocols: Protocols | None = None,
          settings: Settings | None = None, seeds: int | None = None, first_seed: int | None = None,
          precision: float | str | None = None, jobs: int | None = None, csv: Path | None = None,
          client: Client | None = None, shards: int | None = None,
          worker_program: str | None = None) -> pd.DataFrame:
    """A row for each protocol and combination of values, with the columns of `locksim sweep --csv`.

    `csv` also saves that file. With a Dask `client` the sweep runs as `shards` tasks on its workers, which
    find locksim at `worker_program` (by default, as this process does). The result is the same.
    """
    options = flags(protocol=protocols, vary=vary, seeds=seeds, first_seed=first_seed, precision=precision)
    return _study("sweep", scenario, [*options, "--no-checkpoint"], settings, jobs, csv, client, shards,
                  worker_program)


def risk(scenario: Path, vary: Variations | None = None, *, protocols: Protocols | None = None,
         settings: Settings | None = None, seed: int | None = None, precision: float | str | None = None,
         budget: int | None = None, jobs: int | None = None, csv: Path | None = None,
         client: Client | None = None, shards: int | None = None,
         worker_program: str | None = None) -> pd.DataFrame:
    """The failures a year: a row for each protocol and combination, with the columns of `locksim risk --csv`.

    Where nothing was found the estimate is missing, and its `_high` is a bound. All else is as in `sweep`.
    """
    options = flags(protocol=protocols, vary=vary, seed=seed, precision=precision, budget=budget)
    return _study("risk", scenario, options, settings, jobs, csv, client, shards, worker_program)


def advise(scenario: Path, require: str | Iterable[str], *, protocols: Protocols | None = None,
           vary: Variations | None = None, settings: Settings | None = None, seeds: int | None = None,
           first_seed: int | None = None, jobs: int | None = None) -> pd.DataFrame:
    """The candidates, each with its `standing` and the `reason` for it: the pick first, then by rank.

    If none qualifies, the alternatives that locksim tried follow, with `alternative` true.
    """
    conditions = [f"--require={each}" for each in ([require] if isinstance(require, str) else require)]
    options = flags(protocol=protocols, vary=vary, set=settings, seeds=seeds, first_seed=first_seed,
                    jobs=jobs)
    # Status 1 says that nothing qualifies, which is an answer.
    advice = json.loads(call("advise", operand(scenario), *conditions, *options, "--json", good=(0, 1)))
    rows = [_candidate(row) | {"alternative": group == "alternatives"}
            for group in ("candidates", "alternatives") for row in advice[group]]
    rows.sort(key=lambda row: (row["alternative"], row["standing"] != "pick", row["rank"]))
    return pd.DataFrame(rows)


def _study(command: str, scenario: Path, options: list[str], settings: Settings | None, jobs: int | None,
           csv: Path | None, client: Client | None, shards: int | None,
           worker_program: str | None) -> pd.DataFrame:
    target = flags(csv="-" if csv is None else os.path.abspath(csv))
    if client is None:
        printed = call(command, operand(scenario), *options, *flags(set=settings, jobs=jobs), *target)
    else:
        whole = call("show", operand(scenario), *flags(set=settings))
        there = worker_program or anchored_program()
        printed = cluster.spread(client, [there, command, *options], whole, shards, target)
    return _read(printed if csv is None else pathlib.Path(csv).read_bytes())


def _read(csv: bytes) -> pd.DataFrame:
    # Only an empty cell is missing: "none" and "n/a" are values.
    whole = {f"{name}_{part}": "Int64" for name in PROPERTIES for part in ("violated", "seed", "unsettled")}
    frame = pd.read_csv(io.BytesIO(csv), keep_default_na=False, na_values=[""], float_precision="round_trip",
                        dtype=whole | {"lost_locks_cause": str, "notes": str})
    return frame.fillna({"notes": ""})


def _figures(figures: dict[str, float | None] | None) -> dict[str, float]:
    return {name: float("nan") if value is None else value for name, value in (figures or {}).items()}


def _candidate(row: dict[str, Any]) -> dict[str, Any]:
    values = {key: value["text"] if value["number"] is None else value["number"]
              for key, value in row["values"].items()}
    judged = {name: row[name] for name in ("standing", "rank", "reason", "effective_ttl_s", "runs")}
    chances = {f"{name}_{part}": outcome[part] for name, outcome in (row["properties"] or {}).items()
               for part in ("violated", "low", "high", "unsettled")}
    return {"protocol": row["protocol"], **values, **judged, **_figures(chances), **_figures(row["metrics"])}
