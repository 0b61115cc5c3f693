"""The command behind `./dev conformance`."""

import argparse
import json
import os
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from . import live, tools
from .errors import Broken, Refused
from .model import SEEDS, Model
from .record import Case, Recording, known_misses, record_path, recorded, suite
from .report import Outcome, as_json, as_text
from .systems import DEFAULT_PROTOCOLS, SYSTEMS, etcd


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev conformance",
        description="Plays scenarios on real servers, beside the simulator.",
        epilog="Exit status: 0 they agree, but for the suite's known misses; 1 they do not; "
        "2 bad input, or a scenario that cannot be made real; 3 a server or tool failed.",
    )
    add = parser.add_argument
    add(
        "scenarios",
        nargs="*",
        metavar="SCENARIO",
        help="a TOML file, a built-in name, or cases of the suite: holder-killed, etcd/holder-killed or "
        "etcd/holder-killed-2 (default: the whole suite, which takes about an hour)",
    )
    add(
        "--protocol",
        metavar="P,...",
        help=f"among {', '.join(SYSTEMS)} (default: the first three, or all for the suite's cases)",
    )
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as in locksim; repeatable")
    add("--trials", type=positive, default=12, help="real trials of each (default: %(default)s)")
    add("--seeds", type=positive, default=SEEDS, help="simulated runs of each (default: %(default)s)")
    add(
        "--jobs",
        type=positive,
        default=3 * (os.cpu_count() or 1),
        help="real trials at once (default: 3 a core)",
    )
    add("--etcd", metavar="PATH", help="another etcd server (default: 3.4, or 3.5 if etcd.version says so)")
    add("--json", action="store_true", help="every trial and figure, as JSON")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--list", action="store_true", help="name the suite's cases")
    mode("--record", action="store_true", help="keep these trials as the suite's record")
    mode("--replay", action="store_true", help="compare with the record, and start no server")
    mode(
        "--docs", action="store_true", help="as --replay, and rewrite the manual's tables and plot"
    )
    return parser.parse_intermixed_args()


def suite_cases(name: str) -> list[Case]:
    return [
        case
        for case in suite()
        if name in (case.name, case.protocol, case.file.stem, f"{case.protocol}/{case.file.stem}")
    ]


def own_protocols(name: str, model: Model) -> list[str]:
    """The one that the scenario names, or else the usual three."""
    model.output_of("run", name, "--json")  # For its messages about bad input.
    text = (
        Path(name).read_text(encoding="utf-8-sig") if Path(name).is_file() else model.output_of("show", name)
    )
    protocol = tomllib.loads(text).get("protocol")
    return [protocol.lower()] if protocol else list(DEFAULT_PROTOCOLS)


def chosen_cases(arguments: argparse.Namespace, model: Model, scratch: Path) -> list[Case]:
    wanted = [name.strip().lower() for name in arguments.protocol.split(",")] if arguments.protocol else []
    cases: list[Case] = []

    def add_restated(source: str, protocol: str, *settings: str) -> None:
        cases.append(
            model.restated(source, protocol, [*settings, *arguments.set], scratch / f"{len(cases)}.toml")
        )

    for name in arguments.scenarios or dict.fromkeys(case.protocol for case in suite()):
        if Path(name).is_file() or not suite_cases(name):
            for protocol in wanted or own_protocols(name, model):
                add_restated(name, protocol)
            continue
        for case in suite_cases(name):
            if case.protocol not in (wanted or SYSTEMS) or case in cases:
                continue
            if arguments.set:
                add_restated(os.path.relpath(case.file), case.protocol, *case.settings)
            else:
                cases.append(case)

    for protocol in {*wanted, *(case.protocol for case in cases)} - set(SYSTEMS):
        raise Refused(f'protocol "{protocol}" cannot be made real: the real run has {", ".join(SYSTEMS)}')
    if not cases:
        raise Refused("the suite has no such case for that --protocol (see --list)")
    if (arguments.record or arguments.replay) and not set(cases) <= set(suite()):
        raise Refused("the record is of the suite's cases as they stand: no other scenario, and no --set")
    if arguments.docs and cases != suite():
        raise Refused("--docs reports on the whole suite: no scenario, --protocol or --set")
    return cases


def playable(cases: list[Case], etcd_program: str | None) -> list[Case]:
    """Refuses what cannot be made real. Only the suite's cases for another etcd are left out instead."""
    kept = []
    for case in cases:
        try:
            system = case.scenario().system
        except Refused as refusal:
            raise Refused(f"{case.name}: {refusal}") from None
        if etcd_program and isinstance(system, etcd.Settings) and system.version:
            server = tools.version_of(etcd_program, "--version")
            if system.version != etcd.model_for(server):
                reason = (
                    f'{case.name}: etcd.version = "{system.version}" cannot be made real with etcd {server}: '
                    "give another with --etcd PATH"
                )
                if case not in suite():
                    raise Refused(reason)
                print(f"Leaving out {reason}", file=sys.stderr)
                continue
        kept.append(case)
    return kept


def recordings_of(cases: list[Case], arguments: argparse.Namespace) -> dict[Case, Recording]:
    if arguments.replay or arguments.docs:
        return {case: recorded(case) for case in cases}
    recordings = {}

    def keep(case: Case, recording: Recording) -> None:
        recordings[case] = recording
        if arguments.record:
            recording.write(record_path(case))

    program = arguments.etcd and os.path.abspath(shutil.which(arguments.etcd) or arguments.etcd)
    cases = playable(cases, program)
    if not cases:
        raise Refused("no case is left to play")
    live.play(cases, arguments.trials, arguments.jobs, {"etcd": program} if program else {}, keep)
    return {case: recordings[case] for case in cases}


def run(arguments: argparse.Namespace, scratch: Path) -> int:
    model = Model(Path(os.environ.get("LOCKSIM", tools.ROOT / "build" / "locksim")))
    cases = chosen_cases(arguments, model, scratch)
    if arguments.list:
        print("\n".join(f"{case.name:44} {' '.join(case.settings)}" for case in cases))
        return 0
    outcomes = [
        Outcome(case, recording, model.against(case, recording, arguments.seeds))
        for case, recording in recordings_of(cases, arguments).items()
    ]
    misses = [(each.case.name, name) for each in outcomes for name in each.agreement.misses()]
    unknown = [f"{case} ({name})" for case, name in misses if (case, name) not in known_misses()]
    if arguments.json:
        print(json.dumps([as_json(outcome) for outcome in outcomes]))
    else:
        print("\n".join(map(as_text, outcomes)))
        compared = sum(len(outcome.agreement.rows) + 1 for outcome in outcomes)
        print(f"{compared - len(misses)} of {compared} comparisons agree. Times are medians, with the range.")
        if unknown:
            print("Misses that the record does not list: " + ", ".join(unknown))
    if arguments.docs:
        tools.install(["python3-matplotlib"])
        from .docs import write_docs

        write_docs(outcomes)
    return 1 if unknown else 0


def main() -> int:
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="locksim-conformance-") as scratch:
            return run(arguments, Path(scratch))
    except (Refused, Broken) as error:
        print(f"conformance: {error}", file=sys.stderr)
        return 2 if isinstance(error, Refused) else 3
    except KeyboardInterrupt:
        print("conformance: interrupted", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
