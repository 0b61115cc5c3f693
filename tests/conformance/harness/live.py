"""Runs many real trials side by side. They mostly sleep, so several fit on a core."""

import asyncio
import os
import platform
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from datetime import date

from . import tools
from .errors import Broken
from .history import History
from .record import Case, Recording
from .trial import run_trial


def cancel_once(task: asyncio.Task[None]) -> None:
    """A second Ctrl-C must not cut the cleaning up short."""
    if not task.cancelling():
        task.cancel()


def play(
    cases: Sequence[Case],
    trials: int,
    jobs: int,
    etcd_program: str,
    on_recorded: Callable[[Case, Recording], None],
) -> None:
    versions = {case.protocol: tools.versions(case.protocol, etcd_program) for case in cases}
    file_system = tools.output_of(["stat", "--file-system", "--format=%T", tempfile.gettempdir()]).strip()
    slots, start_up = asyncio.Semaphore(jobs), asyncio.Semaphore(max(1, (os.cpu_count() or 1) // 2))

    async def one_trial(case: Case) -> History:
        async with slots:
            try:
                return await run_trial(case.scenario(), etcd_program, start_up)
            except Broken as error:
                raise Broken(f"{case.name}: {error}") from error

    async def one_case(case: Case) -> None:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one_trial(case)) for _ in range(trials)]
        header = {
            "scenario": case.document(),
            "versions": versions[case.protocol],
            "date": str(date.today()),
            "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
            "data_on": file_system,
            "trials_at_once": jobs,
        }
        print(f"{case.name}: {trials} real trials done", file=sys.stderr)
        on_recorded(case, Recording(header, [task.result() for task in tasks]))

    async def all_cases() -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, cancel_once, asyncio.current_task())
        async with asyncio.TaskGroup() as group:
            for case in cases:
                group.create_task(one_case(case))

    try:
        asyncio.run(all_cases())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    except ExceptionGroup as group:
        first: Exception = group
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from None
