"""An etcd cluster, under the Go client's concurrency package."""

import asyncio
import json
import math
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from ..errors import Broken
from ..network import SERVER_HOST, Route
from ..quantities import duration
from ..scenario import Client, Scenario, Table
from ..stage import Stage
from ..system import SHARED_RELAY_HOST, USUAL_FAULTS, OwnerOf, System, milliseconds
from ..tools import CLIENTS, GO_1_24, built, debian_13, output_of, version_of

ETCD_3_5_IMPORTS = {"clientv3": "client/v3", "etcdserver/": "api/", "version": "api/version"}


@dataclass(frozen=True)
class Settings:
    heartbeat: float
    election_timeout: float
    version: str | None
    client_version: str


def model_for(version: str) -> str:
    return "3.4" if version.startswith("3.4.") else "3.5"


def etcd_server(scenario: Scenario) -> str:
    packaged = str(debian_13() / "usr/bin/etcd") if scenario.system.version == "3.5" else "etcd"
    return scenario.program or packaged


@cache
def etcd_client(release: str) -> Path:
    source = CLIENTS / "etcd" / "main.go"

    def build(folder: Path) -> None:
        text, root, go = source.read_text(), Path("/"), "go"
        if release == "3.5":  # It moved its packages, and left what the program calls as it was.
            for old, new in ETCD_3_5_IMPORTS.items():
                text = text.replace(f"go.etcd.io/etcd/{old}", f"go.etcd.io/etcd/{new}")
            root = debian_13()
            go = str(root / GO_1_24)
        (folder / "main.go").write_text(text)
        output_of(
            [go, "build", "-o", "etcd-client", "main.go"],
            folder,
            GO111MODULE="off",
            GOPATH=str(root / "usr/share/gocode"),
            GOCACHE=str(folder / "cache"),
            CGO_ENABLED="0",
        )

    return built(f"etcd-{release}-client", [source], build) / "etcd-client"


def post(port: int, path: str, request: dict[str, str]) -> Any:
    """A call through the member's JSON gateway."""
    with closing(HTTPConnection(SERVER_HOST, port, timeout=10)) as connection:
        connection.request("POST", f"/v3/{path}", json.dumps(request))
        reply = connection.getresponse()
        if reply.status != 200:
            raise Broken(f"etcd refused {path}: {reply.read().decode()}")
        return json.load(reply)


class Etcd(System):
    title = "etcd"
    packages = ("etcd-server", "golang-etcd-server-dev", "golang-go")
    units = ("etcd",)
    faults = (*USUAL_FAULTS, "transfer-leader", "delete-lock")
    why_not = {
        **System.why_not,
        "clock-step": "Go reads the clock without libc, so no preloaded library moves it",
    }
    peer_port_count = 1
    starts_at_once = 3

    @classmethod
    def read_settings(cls, table: Table) -> Settings:
        version = table.choice("version", "3.4", "3.5") if "version" in table.values else None
        return Settings(
            duration(table.take("heartbeat", "100ms")),
            duration(table.take("election_timeout", "1s")),
            version,
            table.choice("client_version", *(("3.5", "3.4") if version == "3.5" else ("3.4", "3.5"))),
        )

    @classmethod
    def versions(cls, scenario: Scenario) -> dict[str, str]:
        return {
            "etcd": version_of(etcd_server(scenario), "--version"),
            "clientv3": version_of(etcd_client(scenario.system.client_version), "--version"),
        }

    @classmethod
    def model_settings(cls, versions: dict[str, str]) -> list[str]:
        return [
            f"etcd.version={model_for(versions['etcd'])}",
            f"etcd.client_version={model_for(versions['clientv3'])}",
        ]

    def __init__(self, scenario: Scenario, ports: Iterator[int]) -> None:
        super().__init__(scenario, ports)
        self.settings: Settings = scenario.system

    def routes(self, owner_of: OwnerOf) -> list[Route]:
        """A member has one peer address for the whole cluster, so the caller is found by its socket."""
        return super().routes(owner_of) + [
            Route(SHARED_RELAY_HOST, port, server, owner_of)
            for server, (port,) in self.peer_ports.items()
            if self.relays_peers
        ]

    def longest_timer_period(self) -> float:
        return max(
            self.settings.election_timeout, *(client.ttl / 3 + 0.5 for client in self.scenario.clients)
        )

    def server_command(self, name: str, folder: Path) -> list[str]:
        host = SHARED_RELAY_HOST if self.relays_peers else SERVER_HOST
        peers = {server: f"http://{host}:{port}" for server, (port,) in self.peer_ports.items()}
        client_url = f"http://{SERVER_HOST}:{self.client_port[name]}"
        return [
            etcd_server(self.scenario),
            "--name",
            name,
            "--data-dir",
            str(folder / "data"),
            "--logger",
            "zap",
            "--listen-client-urls",
            client_url,
            "--advertise-client-urls",
            client_url,
            "--listen-peer-urls",
            f"http://{SERVER_HOST}:{self.peer_ports[name][0]}",
            "--initial-advertise-peer-urls",
            peers[name],
            "--initial-cluster",
            ",".join(f"{server}={url}" for server, url in peers.items()),
            "--heartbeat-interval",
            str(milliseconds(self.settings.heartbeat)),
            "--election-timeout",
            str(milliseconds(self.settings.election_timeout)),
        ]

    def client_command(self, client: Client, folder: Path) -> list[str]:
        program = etcd_client(self.settings.client_version)
        return [str(program), str(math.ceil(client.ttl)), *self.addresses(client.name)]

    def state_in(self, server: str, log_line: str) -> str | None:
        if match := re.search(
            r"raft\.node: (\w+) (?:elected leader|changed leader from \w+ to) (\w+)", log_line
        ):
            return "leader" if match[1] == match[2] else "follower"
        return "looking" if re.search(r"raft\.node: \w+ lost leader", log_line) else None

    async def operate(self, stage: Stage, kind: str, target: str) -> None:
        async def call(server: str, path: str, **request: str) -> Any:
            return await asyncio.to_thread(post, self.client_port[server], path, request)

        if kind == "delete-lock":
            key = b64encode(stage.claims[target].encode()).decode()
            await call(stage.leader()[0], "kv/deleterange", key=key)
        elif [target] == stage.leader():
            # The model takes the peer that has been connected longest, which is a matter of chance.
            peer = stage.random.choice([server for server in stage.states if server != target])
            status = await call(peer, "maintenance/status")
            await call(target, "maintenance/transfer-leadership", targetID=status["header"]["member_id"])


SYSTEM = Etcd
