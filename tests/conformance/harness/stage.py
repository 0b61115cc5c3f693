"""What the nodes of one real trial share: the clock, the servers, the relay and the log."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

from .errors import Broken
from .network import Address, Relay, socket_at
from .process import Process, descendants, has_open
from .properties import Resource
from .scenario import Scenario
from .system import System

POLL_S = 0.1


class Stage:
    def __init__(self, scenario: Scenario, system: System, folder: Path) -> None:
        self.scenario, self.system, self.folder = scenario, system, folder
        self.random = Random()  # Unseeded: a real trial cannot be replayed.
        self.resource = Resource(scenario.guard)
        self.processes: dict[str, Process] = {}
        self.states: dict[str, str] = {}  # Of the running servers, in the order in which they last changed.
        self.claims: dict[str, str] = {}  # By client: the key, node or value that it last said is its own.
        self.leaders_s: list[float] = []
        self.events: list[str] = []
        self.zero: float | None = None
        self.tasks: set[asyncio.Task[None]] = set()
        self.failure: BaseException | None = None
        self.relay = Relay()
        self.relay.routes = system.routes(self.owner_of)
        for server in scenario.servers:
            self.add_process(server, partial(self.on_server_line, server))

    def now(self) -> float:
        assert self.zero is not None
        return round(time.monotonic() - self.zero, 4)

    def log(self, node: str, text: str) -> None:
        if self.zero is not None:
            self.events.append(f"{self.now():.3f} {node} {text}")

    def fail(self, error: BaseException) -> None:
        self.failure = self.failure or error

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A task that ends with the trial, and ends the trial if it raises."""

        def finished(task: asyncio.Task[None]) -> None:
            self.tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                self.fail(error)

        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(finished)
        return task

    def add_process(self, name: str, on_line: Callable[[str], None]) -> Process:
        folder = self.folder / f"node{len(self.processes)}"
        self.processes[name] = Process(name, folder, on_line, lambda message: self.fail(Broken(message)))
        if any(fault.kind == "clock-step" for fault in self.scenario.faults):
            self.processes[name].give_own_wall_clock()
        return self.processes[name]

    def owner_of(self, caller: Address, called: Address) -> str | None:
        """This holds up the trial's loop, so the slow search of forked processes comes last."""
        link = socket_at(caller, called)
        nodes = [(name, each.child.pid) for name, each in reversed(self.processes.items()) if each.child]
        forked = ((name, child) for name, pid in nodes for child in descendants(pid))
        return next((name for name, pid in chain(nodes, forked) if link and has_open(pid, link)), None)

    def on_server_line(self, server: str, line: str) -> None:
        if state := self.system.state_in(server, line):
            self.set_state(server, state)

    def set_state(self, server: str, state: str) -> None:
        self.states.pop(server, None)
        self.states[server] = state
        self.log(server, state)
        if state == "leader" and self.zero is not None:
            self.leaders_s.append(self.now())

    async def until(self, ready: Callable[[], object]) -> None:
        while not ready():
            await asyncio.sleep(POLL_S)

    def start_server(self, name: str) -> None:
        process = self.processes[name]
        process.start(self.system.server_command(name, process.folder))
        self.spawn(self.relay.listen_for(name))

    def stop_server(self, name: str, on_stopped: Callable[[], None]) -> None:
        process = self.processes[name]
        assert process.child
        process.on_stopped = on_stopped
        os.kill(process.child.pid, self.system.stop_signal(name))

    def kill_server(self, name: str) -> None:
        self.relay.refuse_for(name)
        self.processes[name].kill()
        self.states.pop(name, None)

    def settled(self) -> bool:
        states = [self.states.get(server, "looking") for server in self.scenario.servers]
        return "looking" not in states and states.count("leader") == self.system.has_leader

    def leader(self) -> list[str]:
        """Of two, the later; or nobody."""
        if not self.system.has_leader:
            return ["s1"]
        return [server for server, state in self.states.items() if state == "leader"][-1:]

    def follower(self) -> list[str]:
        """The first running server that does not lead; or nobody."""
        if not self.system.has_leader:
            return list(self.scenario.voters[1:2])
        return [voter for voter in self.scenario.voters if self.states.get(voter, "leader") != "leader"][:1]

    async def close(self) -> None:
        for task in self.tasks:
            task.cancel()
        for process in self.processes.values():
            process.kill()
        for process in self.processes.values():
            process.reap()
        await asyncio.gather(*self.tasks, return_exceptions=True)
        await self.relay.close()
        self.system.close()
