"""The real trials beside the simulated runs, for a terminal and as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from .agreement import Agreement, FigureRow, verdict_text
from .record import Case, Recording


@dataclass(frozen=True)
class Outcome:
    case: Case
    recording: Recording
    agreement: Agreement


def spread(row: FigureRow, values: Sequence[float], runs: int) -> str:
    """The median and the range, and in how many runs if not in all."""
    if not values:
        return "never"
    low, middle, high = (
        f"{value:.2f}" if row.figure.kind == "time" else f"{round(value, 1):g}"
        for value in (min(values), median(values), max(values))
    )
    text = middle if low == high else f"{middle} ({low}-{high})"
    return text if len(values) == runs else f"{text} in {len(values)}/{runs}"


def as_text(outcome: Outcome) -> str:
    case, agreement = outcome.case, outcome.agreement
    rows = [("", f"real, {agreement.trials} trials", f"simulated, {agreement.seeds} seeds", "")]
    for verdict in sorted(agreement.real_verdicts | agreement.simulated_verdicts):
        rows.append(
            (
                verdict_text(verdict) + (" violated" if verdict else ""),
                str(agreement.real_verdicts[verdict]),
                str(agreement.simulated_verdicts[verdict]),
                "",
            )
        )
    for row in agreement.rows:
        rows.append(
            (
                row.figure.name + ("" if row.figure.kind == "count" else " (s)"),
                spread(row, row.real, agreement.trials),
                spread(row, row.simulated, agreement.seeds),
                "MISS: " + "; ".join(row.problems) if row.problems else "agrees",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows)]
    versions = ", ".join(
        f"{name} {version}" for name, version in outcome.recording.header["versions"].items()
    )
    return "\n".join(
        [
            f"{case.name}: {case.document().get('title', '')}",
            f"  {' '.join([*case.settings, f'({versions})'])}",
            *("  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
            *(f"  MISS: {problem}" for problem in agreement.verdict_problems),
            "",
        ]
    )


def as_json(outcome: Outcome) -> dict[str, Any]:
    agreement = outcome.agreement
    return {
        "case": outcome.case.name,
        "protocol": outcome.case.protocol,
        **outcome.recording.header,
        "seeds": agreement.seeds,
        "misses": agreement.misses(),
        "verdicts": [
            {
                "violated": verdict,
                "real": agreement.real_verdicts[verdict],
                "simulated": agreement.simulated_verdicts[verdict],
            }
            for verdict in sorted(agreement.real_verdicts | agreement.simulated_verdicts)
        ],
        "figures": {
            row.figure.name: {"real": row.real, "simulated": row.simulated} for row in agreement.rows
        },
        "trials": outcome.recording.trials,
    }
