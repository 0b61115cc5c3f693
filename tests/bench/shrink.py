"""Shrinks the first failing seeds of `chaos` on each protocol: shrink.py [COUNT [PROTOCOL...]].

Every shrunk file must replay, fail with the same property and cause, and no longer do so once any one of its
faults is taken out. LOCKSIM names the program.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

MOST_FAULTS = 3
MOST_SECONDS = 5


class Outcome(NamedTuple):
    faults_before: int
    faults: int
    runs: int
    cpu_seconds: float
    cause: str
    problems: list[str]


def locksim(*arguments: object) -> Any:
    words = [os.environ["LOCKSIM"], *map(str, arguments), "--json"]
    return json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fails(cause: str, *arguments: object) -> bool:
    return any(violation["cause"] == cause for violation in locksim("run", *arguments)["violations"])


def shrink(protocol: str, seed: int, cause: str, file: Path) -> Outcome:
    start = cpu_seconds()
    report = locksim("shrink", "chaos", "--protocol", protocol, "--seed", seed, "--save", file)
    spent = cpu_seconds() - start
    faults = report["after"]["faults"]
    problems = [] if fails(cause, file) else [f"{protocol} seed {seed}: the shrunk file has no {cause}"]
    problems += [f"{protocol} seed {seed}: fault {place} is not needed"
                 for place in range(1, faults + 1) if fails(cause, file, "--set", f"faults.{place}=")]
    return Outcome(report["before"]["faults"], faults, report["runs"], spent, cause, problems)


def measure(protocol: str, count: int, file: Path) -> list[str]:
    outcomes = []
    seed = 0
    for _ in range(count):
        found = locksim("hunt", "chaos", "--protocol", protocol, "--first-seed", seed + 1, "--find-only",
                        "--jobs", 1)
        seed = found["seed"]
        outcomes.append(shrink(protocol, seed, found["violation"]["cause"], file))
    faults = statistics.median(outcome.faults for outcome in outcomes)
    seconds = statistics.median(outcome.cpu_seconds for outcome in outcomes)
    causes = Counter(outcome.cause for outcome in outcomes)
    runs = statistics.median(outcome.runs for outcome in outcomes)
    print(f"{protocol}: {count} failures in seeds 1 to {seed}, {dict(causes)}\n"
          f"  faults: median {statistics.median(outcome.faults_before for outcome in outcomes):g} before, "
          f"{faults:g} after, at most {max(outcome.faults for outcome in outcomes)}\n"
          f"  a shrink: median {runs:g} runs and {seconds:.2f} CPU-seconds, "
          f"at most {max(outcome.cpu_seconds for outcome in outcomes):.2f}", flush=True)
    problems = [problem for outcome in outcomes for problem in outcome.problems]
    if faults > MOST_FAULTS or seconds >= MOST_SECONDS:
        problems.append(
            f"{protocol}: the medians should be at most {MOST_FAULTS} faults and under {MOST_SECONDS} s")
    return problems


def main(arguments: list[str]) -> int:
    count = int(arguments[0]) if arguments else 100
    with tempfile.TemporaryDirectory() as folder:
        problems = [problem for protocol in arguments[1:] or ["redlock", "zookeeper", "etcd"]
                    for problem in measure(protocol, count, Path(folder) / "shrunk.toml")]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
