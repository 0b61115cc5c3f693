"""Independent Redis servers, under npm's redlock."""

import asyncio
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from ..network import SERVER_HOST
from ..quantities import Distribution, duration
from ..resp import PERSISTENCE, delete_lock
from ..scenario import Client, Scenario, Table
from ..stage import Stage
from ..system import USUAL_FAULTS, System, milliseconds
from ..tools import CLIENTS, built, output_of, version_of

NODE_PACKAGES = () if shutil.which("npm") else ("nodejs", "npm")


@dataclass(frozen=True)
class Settings:
    persistence: str
    wall_clock: bool
    extend: bool
    retry: Distribution
    library: str
    node_timeout: float  # 0: no limit.


@cache
def redlock_client() -> Path:
    sources = [CLIENTS / "redlock" / name for name in ("client.js", "package.json", "package-lock.json")]

    def build(folder: Path) -> None:
        for source in sources:
            shutil.copy(source, folder)
        output_of(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], folder)

    return built("redlock-client", sources, build) / "client.js"


def library_versions(*names: str) -> dict[str, str]:
    pinned = json.loads(redlock_client().with_name("package.json").read_text())["dependencies"]
    versions = {name: pinned[name].rpartition("@")[2] for name in names}
    return {**versions, "node": version_of("node", "--version")}


class Redlock(System):
    title = "Redlock"
    packages = ("redis-server", *NODE_PACKAGES)
    units = ("redis-server",)
    default_servers = 5
    faults = (*USUAL_FAULTS, "clock-step", "delete-lock")
    has_leader = has_sessions = False
    starts_at_once = 2

    @classmethod
    def read_settings(cls, table: Table) -> Settings:
        library = table.choice("client", "official", "node-redlock", "node-redlock-4")
        as_shipped = library != "official"
        clocks = ("wall", "monotonic") if as_shipped else ("monotonic", "wall")
        if as_shipped and "retry" in table.values:
            raise table.refusal("retry", table.take("retry"), "node-redlock draws its own delays")
        return Settings(
            persistence=table.choice("persistence", *PERSISTENCE),
            wall_clock=table.choice("clock", *clocks) == "wall",
            extend=table.take("extend", False),
            retry=table.draw("retry", "uniform(100ms, 300ms)" if as_shipped else "uniform(50ms, 250ms)"),
            library=library,
            node_timeout=duration(table.take("node_timeout", "0" if as_shipped else "50ms")),
        )

    @classmethod
    def versions(cls, scenario: Scenario) -> dict[str, str]:
        libraries = library_versions("ioredis", "redlock4", "redlock5")
        return {"redis": version_of("redis-server", "--version"), **libraries}

    def __init__(self, scenario: Scenario, ports: Iterator[int]) -> None:
        super().__init__(scenario, ports)
        self.settings: Settings = scenario.system

    def retry_delay(self, random: Random) -> float:
        return self.settings.retry(random)

    def longest_timer_period(self) -> float:
        return 1.0  # The AOF's fsync.

    def server_command(self, name: str, folder: Path) -> list[str]:
        lines = [f"bind {SERVER_HOST}", f"port {self.client_port[name]}", f"dir {folder}"]
        config = folder / "redis.conf"
        config.write_text("".join(f"{line}\n" for line in (*lines, *PERSISTENCE[self.settings.persistence])))
        return ["redis-server", str(config)]

    def client_command(self, client: Client, folder: Path) -> list[str]:
        return [
            "node",
            str(redlock_client()),
            json.dumps(
                {
                    "servers": self.addresses(client.name),
                    "ttlMs": milliseconds(client.ttl),
                    "extend": self.settings.extend,
                    "wallClock": self.settings.wall_clock,
                    "library": self.settings.library,
                    "nodeTimeoutMs": milliseconds(self.settings.node_timeout),
                }
            ),
        ]

    def state_in(self, server: str, log_line: str) -> str | None:
        return "serving" if "Ready to accept connections" in log_line else None

    async def operate(self, stage: Stage, kind: str, target: str) -> None:
        ports = [self.client_port[server] for server in stage.states]
        await asyncio.gather(*(delete_lock(port, stage.claims[target]) for port in ports))


SYSTEM = Redlock
