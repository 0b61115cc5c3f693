"""Plays a scenario once, on a fresh cluster of real servers."""

import asyncio
import os
import tempfile
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from .client import ClientDriver
from .errors import Broken
from .faults import Faults
from .history import History
from .network import free_ports
from .properties import longest_overlap, longest_stall
from .scenario import Scenario
from .stage import POLL_S, Stage
from .systems import SYSTEMS

SET_UP_LIMIT_S = 120


@asynccontextmanager
async def turn_at(semaphore: threading.Semaphore) -> AsyncIterator[None]:
    while not semaphore.acquire(blocking=False):
        await asyncio.sleep(POLL_S)
    try:
        yield
    finally:
        semaphore.release()


class Trial:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.clients = [ClientDriver(stage, client) for client in stage.scenario.clients]
        self.faults = Faults(stage, self.clients)
        self.lag_s = 0.0

    async def set_up(self, start_up: threading.Semaphore) -> None:
        """To locksim's time zero: a leader elected, the sessions open, and every timer at a random phase."""
        stage, random = self.stage, self.stage.random
        period = stage.system.longest_timer_period()

        async def open_session(client: ClientDriver) -> None:
            await asyncio.sleep(random.uniform(0, period))
            await client.open()

        try:
            async with turn_at(start_up), asyncio.timeout(SET_UP_LIMIT_S):
                await asyncio.gather(stage.system.boot(stage), *(client.launch() for client in self.clients))
                await stage.until(stage.settled)
            for process in stage.processes.values():
                process.hurry()
            async with asyncio.timeout(SET_UP_LIMIT_S + 3 * period):
                await asyncio.gather(*map(open_session, self.clients))
                await asyncio.sleep(random.uniform(period, 2 * period))
                await stage.until(stage.settled)
        except TimeoutError:
            raise Broken(f"the cluster and its clients were not ready in {SET_UP_LIMIT_S} s") from None

    async def play(self, start_up: threading.Semaphore) -> None:
        stage = self.stage
        await self.set_up(start_up)
        stage.zero = time.monotonic()
        for leader in stage.leader() if stage.system.has_leader else ():
            stage.log(leader, "leader")
        for client in self.clients:
            client.begin()
        self.faults.begin()
        while (left := stage.scenario.duration - stage.now()) > 0:
            due = stage.now() + min(left, POLL_S)
            await asyncio.sleep(min(left, POLL_S))
            self.lag_s = max(self.lag_s, stage.now() - due)

    def history(self) -> History:
        stage, end_s = self.stage, self.stage.scenario.duration
        grants = sorted(
            (grant for client in self.clients for grant in client.grants),
            key=lambda grant: (grant["granted_s"] is None, grant["granted_s"] or 0),
        )
        violated = {
            "mutual_exclusion": longest_overlap(grants, end_s) > 0,
            "data_integrity": stage.resource.lost_updates > 0,
            "progress": longest_stall(grants, self.faults.fired, end_s) > stage.scenario.max_stall,
        }
        ttls = [client.granted_ttl_s for client in self.clients if client.spec.ttl == stage.scenario.ttl]
        return History(
            effective_ttl_s=ttls[0] if ttls else None,
            verdicts={name: "violated" if broken else "held" for name, broken in violated.items()},
            faults=self.faults.fired,
            grants=grants,
            leaders_s=stage.leaders_s,
            acquire_requests=sum(grant["requests"] for grant in grants),
            unfinished_waits=sum(grant["granted_s"] is None for grant in grants),
            events=stage.events,
            load_average=round(os.getloadavg()[0], 1),
            harness_lag_s=round(self.lag_s, 3),
        )


async def run_trial(scenario: Scenario, start_up: threading.Semaphore, stop: threading.Event) -> History:
    """`start_up` keeps several clusters from starting at once, which would upset the timing of the rest."""
    with free_ports() as ports, tempfile.TemporaryDirectory(prefix="locksim-conformance-") as folder:
        stage = Stage(scenario, SYSTEMS[scenario.protocol](scenario, ports), Path(folder))
        try:
            trial = Trial(stage)
            playing = stage.spawn(trial.play(start_up))
            while not (playing.done() or stage.failure or stop.is_set()):
                await asyncio.wait([playing], timeout=POLL_S)
            if stage.failure or not playing.done():
                raise stage.failure or Broken("stopped")
            playing.result()
            return trial.history()
        finally:
            await stage.close()
