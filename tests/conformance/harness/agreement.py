"""Decides whether simulated runs agree with real trials."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, inf
from statistics import median

from .figures import FIGURES, OVERLAP, REQUESTS, Figure, figures_of
from .history import PROPERTIES, History
from .scenario import Scenario
from .systems import SYSTEMS

MEDIAN_TOLERANCE = 0.10
TIME_SLACK_S = 0.3
SHARE_IN_RANGE = 0.90
# The suite compares some hundreds of rates, so chance alone must pass this only rarely.
RATE_SIGNIFICANCE = 0.001
VERDICTS = "verdicts"


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """The narrowest pair of order statistics that holds the true median with a chance of 95% or more."""
    ordered, count = sorted(values), len(values)
    trimmed = [
        rank
        for rank in range(count // 2)
        if 2 * sum(comb(count, below) for below in range(rank + 1)) <= 0.05 * 2**count
    ]
    return (ordered[trimmed[-1]], ordered[-1 - trimmed[-1]]) if trimmed else (-inf, inf)


def rates_differ(real: int, trials: int, simulated: int, seeds: int) -> bool:
    """By Fisher's exact test, two-sided."""
    hits = real + simulated
    ways = [comb(trials, count) * comb(seeds, hits - count) for count in range(min(hits, trials) + 1)]
    return sum(way for way in ways if way <= ways[real]) < RATE_SIGNIFICANCE * sum(ways)


@dataclass(frozen=True)
class FigureRow:
    figure: Figure
    real: list[float]
    simulated: list[float]
    problems: list[str]


@dataclass(frozen=True)
class Agreement:
    trials: int
    seeds: int
    # Runs by the properties that they violated.
    real_verdicts: Counter[tuple[str, ...]]
    simulated_verdicts: Counter[tuple[str, ...]]
    verdict_problems: list[str]
    rows: list[FigureRow]

    def misses(self) -> dict[str, list[str]]:
        found = {VERDICTS: self.verdict_problems, **{row.figure.name: row.problems for row in self.rows}}
        return {name: problems for name, problems in found.items() if problems}


def value_problems(
    figure: Figure, real: Sequence[float], simulated: Sequence[float], strict: bool
) -> list[str]:
    if figure.kind == "setting":
        return [] if set(real) == set(simulated) else ["the values differ"]
    problems = []
    slack = TIME_SLACK_S if figure.kind == "time" else 0.0
    low, high = median_interval(real)
    near = abs(median(simulated) - median(real)) <= max(MEDIAN_TOLERANCE * median(real), slack)
    if not near and (strict or not low <= median(simulated) <= high):
        problems.append(f"the median is off by {median(simulated) - median(real):+.2f}")
    inside = sum(min(simulated) - slack <= value <= max(simulated) + slack for value in real)
    if inside < SHARE_IN_RANGE * len(real):
        problems.append(f"{len(real) - inside} of {len(real)} trials are outside the simulated range")
    return problems


def figure_row(
    figure: Figure,
    real_runs: Sequence[dict[Figure, float]],
    simulated_runs: Sequence[dict[Figure, float]],
    strict: bool,
) -> FigureRow | None:
    real = [run[figure] for run in real_runs if figure in run]
    simulated = [run[figure] for run in simulated_runs if figure in run]
    if not real and not simulated or figure == OVERLAP and not any(real + simulated):
        return None
    problems = value_problems(figure, real, simulated, strict) if real and simulated else []
    # The request count is absent exactly when a handover is, which has its own row.
    if figure != REQUESTS:
        if not simulated:
            problems.append("it never happens in the model")
        elif rates_differ(len(real), len(real_runs), len(simulated), len(simulated_runs)):
            problems.append("it happens at another rate")
    return FigureRow(figure, real, simulated, problems)


def violations(runs: Sequence[History]) -> Counter[tuple[str, ...]]:
    return Counter(tuple(name for name in PROPERTIES if run["verdicts"][name] == "violated") for run in runs)


def verdict_text(violated: tuple[str, ...]) -> str:
    return " + ".join(violated) or "all held"


def compare(scenario: Scenario, real: Sequence[History], simulated: Sequence[History]) -> Agreement:
    real_verdicts, simulated_verdicts = violations(real), violations(simulated)
    problems = []
    for verdict in sorted(real_verdicts | simulated_verdicts):
        if verdict not in simulated_verdicts:
            problems.append(f"the model never gives: {verdict_text(verdict)}")
        elif rates_differ(real_verdicts[verdict], len(real), simulated_verdicts[verdict], len(simulated)):
            problems.append(f"at another rate: {verdict_text(verdict)}")
    real_figures = [figures_of(run, scenario) for run in real]
    simulated_figures = [figures_of(run, scenario) for run in simulated]
    strict = SYSTEMS[scenario.protocol].strict_medians
    rows = [row for each in FIGURES if (row := figure_row(each, real_figures, simulated_figures, strict))]
    return Agreement(len(real), len(simulated), real_verdicts, simulated_verdicts, problems, rows)
