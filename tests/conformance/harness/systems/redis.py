"""One Redis primary with replicas and Sentinels, under npm's redlock on ioredis's Sentinel connector."""

import asyncio
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from ..network import SERVER_HOST, Route
from ..quantities import Distribution, duration
from ..resp import PERSISTENCE, command, delete_lock
from ..scenario import Client, Scenario, Table
from ..stage import Stage
from ..system import SHARED_RELAY_HOST, USUAL_FAULTS, OwnerOf, System, milliseconds
from ..tools import conda_forge, version_of
from .redlock import NODE_PACKAGES, library_versions, redlock_client

GROUP = "primary"
SENTINEL_INFO_PERIOD_S = 10.0
# By what a server logs. The letter after its pid is its role: M, S, or X for a Sentinel.
STATES = {
    r":M .* Ready to accept connections|MASTER MODE enabled": "leader",
    r"Before turning into a replica|:S .* Ready to accept connections": "follower",
    r":X .* \+monitor master": "serving",
}


@dataclass(frozen=True)
class Settings:
    persistence: str
    sentinels: int
    down_after: float
    failover_timeout: float
    min_replicas_to_write: int
    min_replicas_max_lag: float
    wait_replicas: int
    wait_timeout: float
    timeout: float  # 0: no limit.
    retry: Distribution
    extend: bool


def redis_8() -> Path:
    return conda_forge("redis-server=8.8") / "redis-server"


class Redis(System):
    title = "Redis with Sentinel"
    packages = NODE_PACKAGES
    default_servers = 2
    faults = (*USUAL_FAULTS, "clock-step", "transfer-leader", "delete-lock")
    starts_at_once = 2
    has_sessions = False
    counts_requests = False  # The model repeats a failed command as go-redis does, and ioredis does not.

    @classmethod
    def read_settings(cls, table: Table) -> Settings:
        table.choice("client", "plain")
        return Settings(
            persistence=table.choice("persistence", "rdb", "none", "aof-everysec", "aof-always"),
            sentinels=int(table.choice("sentinels", "3", "1", "2", "4", "5")),
            down_after=duration(table.take("down_after", "30s")),
            failover_timeout=duration(table.take("failover_timeout", "3m")),
            min_replicas_to_write=table.take("min_replicas_to_write", 0),
            min_replicas_max_lag=duration(table.take("min_replicas_max_lag", "10s")),
            wait_replicas=table.take("wait_replicas", 0),
            wait_timeout=duration(table.take("wait_timeout", "1s")),
            timeout=duration(table.take("timeout", "3s")),
            retry=table.draw("retry", "uniform(50ms, 250ms)"),
            extend=table.take("extend", False),
        )

    @classmethod
    def observer_count(cls, settings: Settings) -> int:
        return settings.sentinels

    @classmethod
    def versions(cls, scenario: Scenario) -> dict[str, str]:
        return {"redis": version_of(redis_8(), "--version"), **library_versions("ioredis", "redlock4")}

    def __init__(self, scenario: Scenario, ports: Iterator[int]) -> None:
        super().__init__(scenario, ports)
        self.settings: Settings = scenario.system
        # The Sentinels pass addresses on, so a server has one for all, and a caller is found by its socket.
        self.host = SHARED_RELAY_HOST if self.relays_clients else SERVER_HOST

    def address(self, client: str, server: str) -> str:
        return f"{self.host}:{self.client_port[server]}"

    def routes(self, owner_of: OwnerOf) -> list[Route]:
        ports = self.client_port if self.relays_clients else {}
        return [Route(self.host, port, server, owner_of) for server, port in ports.items()]

    def retry_delay(self, random: Random) -> float:
        return self.settings.retry(random)

    def longest_timer_period(self) -> float:
        return SENTINEL_INFO_PERIOD_S

    def server_command(self, name: str, folder: Path) -> list[str]:
        settings, primary = self.settings, f"{self.host} {self.client_port['s1']}"
        is_sentinel = name in self.scenario.observers
        lines = [f"bind {SERVER_HOST}", f"port {self.client_port[name]}", f"dir {folder}"]
        if is_sentinel:
            lines += [
                f"sentinel announce-ip {self.host}",
                f"sentinel monitor {GROUP} {primary} {settings.sentinels // 2 + 1}",
                f"sentinel down-after-milliseconds {GROUP} {milliseconds(settings.down_after)}",
                f"sentinel failover-timeout {GROUP} {milliseconds(settings.failover_timeout)}",
            ]
        else:
            lines += [
                *PERSISTENCE[settings.persistence],
                f"replica-announce-ip {self.host}",
                f"min-replicas-to-write {settings.min_replicas_to_write}",
                f"min-replicas-max-lag {round(settings.min_replicas_max_lag)}",
                *([f"replicaof {primary}"] if name != "s1" else []),
            ]
        # Servers and Sentinels keep their roles in this file, so a restart must find it as they left it.
        config = folder / "redis.conf"
        if not config.exists():
            config.write_text("".join(f"{line}\n" for line in lines))
        return [str(redis_8()), str(config), *(["--sentinel"] if is_sentinel else [])]

    def client_command(self, client: Client, folder: Path) -> list[str]:
        settings = {
            "servers": [GROUP],
            "sentinels": [self.address(client.name, sentinel) for sentinel in self.scenario.observers],
            "ttlMs": milliseconds(client.ttl),
            "extend": self.settings.extend,
            "wallClock": False,
            "library": "one-primary",
            "nodeTimeoutMs": milliseconds(self.settings.timeout),
            "waitReplicas": self.settings.wait_replicas,
            "waitTimeoutMs": milliseconds(self.settings.wait_timeout),
        }
        return ["node", str(redlock_client()), json.dumps(settings)]

    def state_in(self, server: str, log_line: str) -> str | None:
        return next((state for pattern, state in STATES.items() if re.search(pattern, log_line)), None)

    async def boot(self, stage: Stage) -> None:
        """A replica's first copy takes 5 s, which set-up outlasts. The Sentinels then find it by INFO."""
        stage.start_server("s1")
        await stage.until(stage.leader)
        for replica in self.scenario.voters[1:]:
            stage.start_server(replica)
        replicas = f"connected_slaves:{len(self.scenario.voters) - 1}"
        while replicas not in await command(self.client_port["s1"], "INFO", "replication"):
            await asyncio.sleep(0.05)
        for sentinel in self.scenario.observers:
            stage.start_server(sentinel)

    async def operate(self, stage: Stage, kind: str, target: str) -> None:
        if kind == "delete-lock":
            await delete_lock(self.client_port[stage.leader()[0]], stage.claims[target])
        elif [target] == stage.leader():
            sentinel = self.scenario.observers[0]
            reply = await command(self.client_port[sentinel], "SENTINEL", "FAILOVER", GROUP)
            stage.log(sentinel, f"answers SENTINEL FAILOVER: {reply.strip()}")


SYSTEM = Redis
