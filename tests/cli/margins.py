"""Holds an audit's margins to a plain sweep: each replay must fail, and nothing 15% below its margin may.

    LOCKSIM=build/locksim python3 tests/cli/margins.py SEEDS SCENARIO [FLAGS OF AUDIT]
"""
import json
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support import LOCKSIM

UNITS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9, "s": 1, "m": 60, "h": 3600}


def locksim(*words: object) -> Any:
    done = subprocess.run([LOCKSIM, *map(str, words), "--json"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def seconds(text: str) -> float | None:
    """None for a distribution."""
    unit = next((unit for unit in UNITS if text.endswith(unit)), None)
    return None if unit is None else float(text.removesuffix(unit)) * UNITS[unit]


def resized(replay: dict[str, Any], margin: float, size: float) -> list[str]:
    """The flags that put `size` wherever the replay has the margin."""
    flags = []
    for number, fault in enumerate(replay["faults"], 1):
        for key in ("for", "by"):
            value = seconds(fault.get(key, ""))
            if value is not None and abs(abs(value) - margin) < 1e-6:
                flags += ["--set", f"faults.{number}.{key}={size if value > 0 else -size:.6f}s"]
    assert flags
    return flags


def sweep_below(row: Any, finding: Any, shares: Sequence[float], seeds: int) -> tuple[int, int]:
    """The runs that fail and all runs, at every step of a round and on seeds that the audit did not use."""
    replay = tomllib.loads(Path(finding["file"]).read_text(encoding="utf-8"))
    margin, hold = finding["shortest_s"], row["hold_s"]
    duration = (seconds(replay["duration"]) or 0) + 3 * hold + 5
    failed = runs = 0
    for share in shares:
        sweep = locksim("sweep", finding["file"], "--protocol", row["protocol"],
                        *resized(replay, margin, share * margin), "--set", f"duration={duration:.3f}s",
                        "--vary", "faults.1.on=request,applied,grant,read,write,release",
                        "--vary", f"faults.1.at=0s,uniform(0s, {hold}s)",
                        "--first-seed", 5_000_000 + runs, "--seeds", seeds)
        failed += sum(each["properties"][finding["property"]]["violated"] for each in sweep["rows"])
        runs += sum(each["runs"] for each in sweep["rows"])
    return failed, runs


def replay_fails(finding: Any) -> bool:
    run = locksim("run", finding["file"])
    return bool(run["replayed"] and run["verdicts"][finding["property"]] == "violated")


def main() -> int:
    findings = misses = swept = 0
    with tempfile.TemporaryDirectory() as folder:
        for row in locksim("audit", *sys.argv[2:], "--save-findings", folder)["rows"]:
            for finding in row["findings"]:
                failed = runs = 0
                if finding["shortest_s"] > 0:
                    failed, runs = sweep_below(row, finding, (0.85, 0.7, 0.4), int(sys.argv[1]))
                findings, swept = findings + 1, swept + runs
                if failed > 0 or not replay_fails(finding):
                    misses += 1
                    print(row["protocol"], finding["attack"], finding["property"], finding["shortest_s"],
                          f"{failed} of {runs} fail below it" if failed else "does not replay", flush=True)
    print(f"{findings - misses} of {findings} margins hold, in {swept} runs below them")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
