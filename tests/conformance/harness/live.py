"""Runs many real trials side by side. They mostly sleep, so several fit on a core."""

import asyncio
import os
import platform
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from typing import Any

from . import tools
from .errors import Broken
from .history import History
from .record import Case, Recording
from .scenario import Scenario
from .systems import SYSTEMS
from .trial import run_trial

# A trial in which the harness itself ran later than this was not timed well enough, whatever its outcome.
MAX_HARNESS_LAG_S = 0.25
ATTEMPTS = 5


class Player:
    """Each trial has a thread and an event loop to itself, so that none waits while another cleans up."""

    def __init__(self) -> None:
        pairs_of_cores = max(1, (os.cpu_count() or 1) // 2)
        self.start_ups = {
            protocol: threading.Semaphore(pairs_of_cores * system.starts_at_once)
            for protocol, system in SYSTEMS.items()
        }
        self.stop = threading.Event()

    def trial(self, case: Case, scenario: Scenario) -> History:
        for _ in range(ATTEMPTS):
            try:
                history = asyncio.run(run_trial(scenario, self.start_ups[case.protocol], self.stop))
            except Broken as error:
                raise Broken(f"{case.name}: {error}") from error
            if history["harness_lag_s"] <= MAX_HARNESS_LAG_S:
                return history
            print(f"{case.name}: the harness ran {history['harness_lag_s']} s late; again", file=sys.stderr)
        raise Broken(f"{case.name}: this machine is too busy to time a trial; try a lower --jobs")


def play(
    cases: Sequence[Case],
    trials: int,
    jobs: int,
    programs: dict[str, str],
    on_recorded: Callable[[Case, Recording], None],
) -> None:
    """`programs` has the user's own servers, by protocol."""
    tools.install(["gcc", "libc6-dev", "util-linux"])
    for protocol in dict.fromkeys(case.protocol for case in cases):
        tools.install(SYSTEMS[protocol].packages, SYSTEMS[protocol].units)
    scenarios = {case: replace(case.scenario(), program=programs.get(case.protocol)) for case in cases}
    versions = {case: SYSTEMS[case.protocol].versions(scenarios[case]) for case in cases}
    tools.wall_clock_library()
    conditions: dict[str, Any] = {
        "date": str(date.today()),
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        "data_on": tools.output_of(["stat", "--file-system", "--format=%T", tempfile.gettempdir()]).strip(),
        "trials_at_once": jobs,
    }
    player, pool = Player(), ThreadPoolExecutor(jobs)

    def interrupt(*_: object) -> None:
        if not player.stop.is_set():  # A second Ctrl-C must not cut the cleaning up short.
            raise KeyboardInterrupt

    signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {number: signal.signal(number, interrupt) for number in signals}
    try:
        pending = {
            case: [pool.submit(player.trial, case, scenarios[case]) for _ in range(trials)] for case in cases
        }
        for case, futures in pending.items():
            header = {"scenario": case.document(), "versions": versions[case], **conditions}
            on_recorded(case, Recording(header, [future.result() for future in futures]))
            print(f"{case.name}: {trials} real trials done", file=sys.stderr)
    finally:
        player.stop.set()
        pool.shutdown(cancel_futures=True)
        for number, handler in handlers.items():
            signal.signal(number, handler)
