"""Times ZooKeeper's changes of role by its own logs: the source of the `zookeeper.*_time` defaults.

Each trial kills the leader of five fresh servers. Run it on an idle machine, from tests/conformance:

    python3 -m harness.role_changes TRIALS [FOLDER_FOR_LOGS]
"""

import asyncio
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from .network import free_ports
from .record import suite
from .stage import Stage
from .systems.zookeeper import ZooKeeper

CASE = "zookeeper/holder-then-leader-killed-2"
LIMIT_S = 60
# Servers log at INFO, as they do in production.
LOGGING = [
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=info",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSS",
]
LINK_LOST = "Exception when following the leader"
LOOKING = "Peer state changed: looking"
VOTE = re.compile(r"Notification: my state:\w+; n.sid:(\d+), n.state:LOOKING")
# Each runs from one line of a server's log to another.
SPANS = {
    "leave_time": (LINK_LOST, LOOKING),
    "lead_time": ("Peer state changed: leading", "Peer state changed: leading - discovery"),
    "snapshot": ("Peer state changed: leading - discovery", "Snapshot taken"),
    "election": (LINK_LOST, "Peer state changed: leading - broadcast"),
}


@dataclass(frozen=True)
class Line:
    server: str
    text: str

    def time_ms(self) -> float:
        return datetime.fromisoformat(self.text.split()[0]).timestamp() * 1000


async def election_log(stage: Stage) -> list[Line]:
    lines: list[Line] = []

    async def until_settled(servers: int) -> None:
        while sorted(stage.states.values()) != ["follower"] * (servers - 1) + ["leader"]:
            await asyncio.sleep(0.1)
        await asyncio.sleep(0.2)

    for name, process in stage.processes.items():

        def on_line(text: str, name: str = name) -> None:
            lines.append(Line(name, text))
            stage.on_server_line(name, text)

        process.on_line = on_line
        *java, main_class, config = stage.system.server_command(name, process.folder)
        process.start([*java, *LOGGING, main_class, config])
    try:
        async with asyncio.timeout(LIMIT_S):
            await until_settled(len(stage.processes))
            lines.clear()
            stage.kill_server(*stage.leader())
            await until_settled(len(stage.processes) - 1)
    finally:
        await stage.close()
    return lines


def first_times(lines: list[Line], text: str) -> dict[str, float]:
    return {line.server: line.time_ms() for line in reversed(lines) if text in line.text}


def spans_ms(lines: list[Line], start: str, end: str) -> list[float]:
    """One for each server that logged both."""
    starts = first_times(lines, start)
    return [at - starts[name] for name, at in first_times(lines, end).items() if name in starts]


def vote_times_ms(lines: list[Line]) -> list[float]:
    """From a server's starting to look until each of the others logs its first vote."""
    looking = first_times(lines, LOOKING)
    votes = [(f"s{vote[1]}", line) for line in lines if (vote := VOTE.search(line.text))]
    heard = {(voter, line.server): line.time_ms() for voter, line in reversed(votes) if voter != line.server}
    return [at - looking[voter] for (voter, _), at in heard.items()]


def report(logs: list[list[Line]]) -> None:
    samples = {name: [t for lines in logs for t in spans_ms(lines, *span)] for name, span in SPANS.items()}
    samples["vote_time"] = [time for lines in logs for time in vote_times_ms(lines)]
    for name, times in samples.items():
        cuts = statistics.quantiles(times, n=100, method="inclusive")
        print(f"{name}: median {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms, of {len(times)}")
    print(f"{sum(time > 1000 for time in samples['election'])} elections took over a second")


def main() -> None:
    scenario = next(case for case in suite() if case.name == CASE).scenario()
    logs = []
    for trial in range(int(sys.argv[1])):
        with free_ports() as ports, tempfile.TemporaryDirectory(prefix="locksim-conformance-") as folder:
            stage = Stage(scenario, ZooKeeper(scenario, ports), Path(folder))
            logs.append(asyncio.run(election_log(stage)))
        for kept in sys.argv[2:]:
            Path(kept, f"{trial}.log").write_text("".join(f"{x.server} {x.text}\n" for x in logs[-1]))
    report(logs)


if __name__ == "__main__":
    main()
