"""Takes one real client process through its rounds.

The process holds the library's lock and answers one command at a time:

    (at its start)    started
    open ADDRESS|any  opened [TTL_SECONDS]
    acquire           granted REQUESTS [TOKEN] | failed REQUESTS [WHY]
    check             checked true|false        (does the library still call the lock held?)
    release           released
    close             (it shuts the library down in good order, and exits)

At any time it may also say `lost`, `server ADDRESS` (where its session is), `claim NAME` (what an operator
would delete) or `note TEXT`. Each read and write of the resource follows a `check`, so a frozen or dead
process makes none. A grant is stamped after the library returned, and a section's end before the release is
sent, so the harness's own delay cannot make an orderly handover look like an overlap.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from .history import Grant
from .scenario import Client
from .stage import Stage

REPLIES = ("started", "opened", "granted", "failed", "checked", "released")
WORK_SLICE_S = 0.01


class ClientDriver:
    def __init__(self, stage: Stage, spec: Client) -> None:
        self.stage, self.spec, self.name = stage, spec, spec.name
        self.process = stage.add_process(spec.name, self.on_line)
        self.random = stage.random
        self.on_step: Callable[[str, str], None] = lambda step, client: None
        self.replies: asyncio.Queue[list[str]] = asyncio.Queue()
        self.lost = asyncio.Event()
        self.stopping = asyncio.Event()
        self.on_stopped: Callable[[], None] | None = None
        self.hung = False
        self.rounds_done = 0
        self.server: str | None = None
        self.granted_ttl_s: float | None = None
        self.grants: list[Grant] = []
        self.task: asyncio.Task[None] | None = None
        self.first_request_s = spec.start(self.random)

    def on_line(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        if word in REPLIES:
            if word == "granted":
                self.lost.clear()
            self.replies.put_nowait(line.split(maxsplit=2))
        elif word == "lost":
            self.lost.set()
            self.stage.log(self.name, word)
        elif word == "server":
            self.server = next(
                server for server, port in self.stage.system.client_port.items() if rest.endswith(f":{port}")
            )
            self.stage.log(self.name, f"via {self.server}")
        elif word == "claim":
            self.stage.claims[self.name] = rest
        elif word == "note":
            self.stage.log(self.name, rest)

    async def call(self, command: str) -> list[str]:
        await asyncio.sleep(0)  # Lets a crash fired by this client's own step take effect.
        while self.hung:
            await asyncio.sleep(WORK_SLICE_S)
        self.process.write(command)
        return await self.replies.get()

    async def launch(self) -> None:
        self.replies = asyncio.Queue()
        self.process.start(self.stage.system.client_command(self.spec, self.process.folder))
        await self.replies.get()

    async def open(self) -> None:
        stage = self.stage
        roles: dict[str, list[str]] = {"any": [], "leader": stage.leader(), "follower": stage.follower()}
        servers = roles.get(self.spec.via, [self.spec.via])
        via = stage.system.address(self.name, servers[0]) if servers else "any"
        _, *ttl = await self.call(f"open {via}")
        self.granted_ttl_s = float(ttl[0]) if ttl else None

    def open_round(self) -> Grant | None:
        return self.grants[-1] if self.grants and self.grants[-1]["ended_s"] is None else None

    def begin(self) -> None:
        if self.server:
            self.stage.log(self.name, f"via {self.server}")
        self.task = self.stage.spawn(self.rounds())

    def stop(self, on_stopped: Callable[[], None]) -> None:
        """It finishes the round that is under way first."""
        self.on_stopped = on_stopped
        self.stopping.set()

    def kill(self) -> None:
        self.stopping.clear()
        if self.task:
            self.task.cancel()
        if grant := self.open_round():
            grant["ended_s"] = self.stage.now()
        self.process.kill()
        self.server = None

    def restart(self) -> None:
        async def again() -> None:
            await self.launch()
            await self.open()
            await self.rounds()

        self.task = self.stage.spawn(again())

    async def idle(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.stopping.wait()

    async def rounds(self) -> None:
        await self.idle(self.first_request_s - self.stage.now())
        while self.rounds_done != self.spec.rounds and not self.stopping.is_set():
            grant = await self.acquire()
            await self.critical_section(grant["token"])
            self.on_step("release", self.name)
            await self.call("check")
            grant["ended_s"] = self.stage.now()
            await self.call("release")
            self.rounds_done += 1
            await self.idle(self.spec.think(self.random))
        await self.stopping.wait()
        self.process.on_stopped = self.on_stopped
        self.process.write("close")

    async def acquire(self) -> Grant:
        grant = Grant(
            client=self.name,
            requested_s=self.stage.now(),
            granted_s=None,
            ended_s=None,
            token=None,
            requests=0,
        )
        self.grants.append(grant)
        while True:
            outcome, requests, *rest = await self.call("acquire")
            grant["requests"] += int(requests)
            if outcome == "granted":
                grant["granted_s"] = self.stage.now()
                grant["token"] = int(rest[0]) if rest else None
                return grant
            if rest:
                self.stage.log(self.name, f"acquire failed: {rest[0]}")
            await asyncio.sleep(self.stage.system.retry_delay(self.random))

    async def may_go_on(self) -> bool:
        _, held = await self.call("check")
        return held == "true" or not self.spec.stops_on_loss

    async def critical_section(self, token: int | None) -> None:
        resource = self.stage.resource
        self.on_step("grant", self.name)
        if not await self.may_go_on():
            return
        version = resource.read(self.name, token)
        if version is None:
            self.stage.log(self.name, "read refused")
            return
        self.on_step("read", self.name)
        await self.work(self.spec.hold(self.random))
        if not await self.may_go_on():
            return
        self.on_step("write", self.name)
        await self.call("check")
        if not resource.write(self.name, token, version):
            self.stage.log(self.name, "write refused")

    async def work(self, seconds: float) -> None:
        """Runs on during a pause, as a sleep does, but not during a hang."""
        may_hang = any(fault.kind == "hang" for fault in self.stage.scenario.faults)
        stop = self.lost if self.spec.stops_on_loss else asyncio.Event()
        while seconds > 0 and not stop.is_set():
            before = self.stage.now()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(seconds, WORK_SLICE_S) if may_hang else seconds):
                    await stop.wait()
            if not self.hung:
                seconds -= self.stage.now() - before
