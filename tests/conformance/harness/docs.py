"""Rewrites the generated parts of docs/fidelity.md and docs/fidelity-cases.md, and the plot."""

import math
import re
from collections.abc import Sequence
from statistics import median

from matplotlib import pyplot, rc_context

from .agreement import MEDIAN_TOLERANCE, TIME_SLACK_S, VERDICTS, FigureRow, verdict_text
from .figures import REQUESTS, TTL
from .record import faults_played, known_misses, suite
from .report import Outcome, spread
from .systems import SYSTEMS
from .tools import ROOT

PAGES = (ROOT / "docs" / "fidelity.md", ROOT / "docs" / "fidelity-cases.md")
PLOT = ROOT / "docs" / "images" / "fidelity.svg"
PROTOCOLS = list(dict.fromkeys(case.protocol for case in suite()))
TITLES = {protocol: system.title for protocol, system in SYSTEMS.items()}
PANELS_IN_A_ROW = 3
# These only time the run and its faults; the files of cases have them.
STAGING = re.compile(r"duration=|faults\.\d\.at=|clients\.\d\.start=")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def of_protocol(outcomes: Sequence[Outcome], protocol: str) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.case.protocol == protocol]


def summary_row(protocol: str, outcomes: Sequence[Outcome]) -> list[str]:
    def share(passed: Sequence[bool]) -> str:
        return f"{sum(passed)} of {len(passed)}" if passed else "not compared"

    rows = [row for outcome in outcomes for row in outcome.agreement.rows]
    return [
        TITLES[protocol],
        str(len({outcome.case.file for outcome in outcomes})),
        str(len(outcomes)),
        str(sum(outcome.agreement.trials for outcome in outcomes)),
        share([not outcome.agreement.verdict_problems for outcome in outcomes]),
        share([not row.problems for row in rows if row.figure.kind == "time"]),
        share([not row.problems for row in rows if row.figure.kind != "time"]),
    ]


def summary(outcomes: Sequence[Outcome]) -> str:
    return table(
        [
            "System",
            "Scenarios",
            "Cases",
            "Real trials",
            "Cases whose verdicts agree",
            "Times that agree",
            "TTLs and request counts that agree",
        ],
        [summary_row(protocol, of_protocol(outcomes, protocol)) for protocol in PROTOCOLS],
    )


def figure_cells(outcome: Outcome, row: FigureRow) -> list[str]:
    return [
        spread(row, row.real, outcome.agreement.trials),
        spread(row, row.simulated, outcome.agreement.seeds),
    ]


def verdict_cells(outcome: Outcome) -> list[str]:
    agreement = outcome.agreement
    return [
        "; ".join(
            verdict_text(verdict) + ("" if count == runs else f" {count}/{runs}")
            for verdict, count in sorted(counts.items())
        )
        for counts, runs in (
            (agreement.real_verdicts, agreement.trials),
            (agreement.simulated_verdicts, agreement.seeds),
        )
    ]


def misses(outcomes: Sequence[Outcome]) -> str:
    rows = []
    for outcome in outcomes:
        cells = {
            VERDICTS: verdict_cells(outcome),
            **{row.figure.name: figure_cells(outcome, row) for row in outcome.agreement.rows},
        }
        for name, problems in outcome.agreement.misses().items():
            rows.append(
                [
                    outcome.case.name,
                    name,
                    *cells[name],
                    "; ".join(problems),
                    known_misses().get((outcome.case.name, name), "Not examined."),
                ]
            )
    return table(["Case", "Figure", "Real", "Simulated", "How it misses", "Cause"], rows) if rows else "None."


def details(outcomes: Sequence[Outcome]) -> str:
    rows = []
    for outcome in outcomes:
        case, missed = outcome.case, outcome.agreement.misses()
        settings = " ".join(
            f"`{each.removeprefix(case.protocol + '.')}`" for each in case.settings if not STAGING.match(each)
        )
        lines = [
            [
                "violated" if VERDICTS not in missed else "violated, **miss**",
                *(cell.replace("all held", "nothing") for cell in verdict_cells(outcome)),
            ]
        ]
        # With faults these two mostly repeat themselves, so they are shown only if they miss.
        lines += [
            [row.figure.name + (", **miss**" if row.problems else ""), *figure_cells(outcome, row)]
            for row in outcome.agreement.rows
            if row.figure not in (TTL, REQUESTS) or row.problems or not case.scenario().faults
        ]
        rows.append([f"**{case.name.partition('/')[2]}** {settings}", *lines[0]])
        rows += [["", *line] for line in lines[1:]]
    return table(["Case", "Figure", "Real", "Simulated"], rows)


def method(outcomes: Sequence[Outcome]) -> str:
    rows = []
    for protocol in PROTOCOLS:
        recordings = [outcome.recording for outcome in of_protocol(outcomes, protocol)]
        trials = [trial for recording in recordings for trial in recording.trials]
        versions = dict.fromkeys(
            f"{name} {version}"
            for recording in recordings
            for name, version in recording.header["versions"].items()
        )
        machines = dict.fromkeys(
            f"{recording.header['machine']}, data on {recording.header['data_on']}"
            for recording in recordings
        )
        loads = [trial["load_average"] for trial in trials]
        lags = [trial["harness_lag_s"] * 1000 for trial in trials]
        rows.append(
            [
                TITLES[protocol],
                ", ".join(versions),
                "; ".join(machines),
                f"{median(loads):.1f} ({max(loads):.1f})",
                f"{median(lags):.0f} ({max(lags):.0f}) ms",
            ]
        )
    return table(
        [
            "System",
            "Versions",
            "Machine",
            "Load average: median (highest)",
            "The harness's worst delay in a trial: median (highest)",
        ],
        rows,
    )


def draw(outcomes: Sequence[Outcome]) -> None:
    height = math.ceil(len(PROTOCOLS) / PANELS_IN_A_ROW)
    figure = pyplot.figure(figsize=(12, 0.4 + 4.2 * height), layout="constrained")
    panels = [figure.add_subplot(height, PANELS_IN_A_ROW, number + 1) for number in range(len(PROTOCOLS))]
    for panel, protocol in zip(panels, PROTOCOLS):
        rows = [
            row
            for outcome in of_protocol(outcomes, protocol)
            for row in outcome.agreement.rows
            if row.figure.kind == "time" and row.real and row.simulated
        ]
        top = 1.05 * max(max(row.real + row.simulated) for row in rows)
        bends = [0, TIME_SLACK_S / MEDIAN_TOLERANCE, top]
        slack = [max(TIME_SLACK_S, MEDIAN_TOLERANCE * time) for time in bends]
        panel.fill_between(
            bends,
            [time - each for time, each in zip(bends, slack)],
            [time + each for time, each in zip(bends, slack)],
            color="0.9",
            label="within 10% or 0.3 s",
        )
        for missed, colour, marker, label in (
            (False, "#0072b2", "o", "agrees"),
            (True, "#d55e00", "s", "misses"),
        ):
            chosen = [row for row in rows if bool(row.problems) == missed]
            real, simulated = [median(row.real) for row in chosen], [median(row.simulated) for row in chosen]
            lines = {"color": colour, "alpha": 0.35, "linewidth": 1}
            panel.hlines(
                simulated, [min(row.real) for row in chosen], [max(row.real) for row in chosen], **lines
            )
            panel.vlines(
                real, [min(row.simulated) for row in chosen], [max(row.simulated) for row in chosen], **lines
            )
            panel.plot(real, simulated, marker, color=colour, markersize=4, label=label)
        panel.set(
            title=TITLES[protocol],
            xlabel="Real (s)",
            ylabel="Simulated (s)",
            xlim=(0, top),
            ylim=(0, top),
            aspect="equal",
        )
    panels[0].legend(loc="upper left", frameon=False)
    figure.suptitle("Every timed figure of every case: the median, and lines for the ranges")
    PLOT.parent.mkdir(parents=True, exist_ok=True)
    with rc_context({"svg.hashsalt": "fidelity", "svg.fonttype": "none"}):
        figure.savefig(PLOT, metadata={"Date": None})


def write_docs(outcomes: Sequence[Outcome]) -> None:
    parts = {
        "summary": summary(outcomes),
        "misses": misses(outcomes),
        "method": method(outcomes),
        "faults": table(
            ["System", "Compared under"],
            [[TITLES[protocol], ", ".join(faults_played(protocol))] for protocol in PROTOCOLS],
        ),
        "cases": "\n\n".join(
            f"## {TITLES[protocol]}\n\n{details(of_protocol(outcomes, protocol))}" for protocol in PROTOCOLS
        ),
    }
    for page in PAGES:
        page.write_text(
            re.sub(
                r"(<!-- generated: (\w+) -->).*?(<!-- end -->)",
                lambda match: f"{match[1]}\n{parts[match[2]]}\n{match[3]}",
                page.read_text(),
                flags=re.S,
            )
        )
    draw(outcomes)
