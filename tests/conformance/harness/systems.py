"""How each real system's servers and clients are started, and what their logs say about leadership."""

import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from . import scenario as sc
from . import tools
from .network import SERVER_HOST, Address, Route

ETCD_PEER_RELAY_HOST = "127.0.2.1"


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


class System(ABC):
    peer_port_count = 0
    has_leader = True

    def __init__(self, scenario: sc.Scenario, ports: Iterator[int]) -> None:
        self.scenario = scenario
        self.client_port = {server: next(ports) for server in scenario.servers}
        self.peer_ports = {
            server: [next(ports) for _ in range(self.peer_port_count)] for server in scenario.servers
        }
        clients = [client.name for client in scenario.clients]
        self.relay_host = {
            node: f"127.0.1.{number}" for number, node in enumerate([*scenario.servers, *clients], 1)
        }

        # Links are relayed only if a fault may need it: a direct one is the more real.
        def may_be_server(names: tuple[str, ...]) -> bool:
            return any(name not in (*clients, *sc.CLIENT_ROLES) for name in names)

        faults = [fault for fault in scenario.faults if fault.kind in sc.NETWORK_FAULTS]
        self.relays_clients = bool(faults)
        self.relays_peers = any(
            may_be_server(fault.target) and (not fault.other_side or may_be_server(fault.other_side))
            for fault in faults
        )

    def address(self, client: str, server: str) -> str:
        return f"{self.relay_host[client] if self.relays_clients else SERVER_HOST}:{self.client_port[server]}"

    def addresses(self, client: str) -> list[str]:
        return [self.address(client, server) for server in self.scenario.servers]

    def route(self, caller: str, server: str, port: int) -> Route:
        return Route(self.relay_host[caller], port, server, lambda *_: caller)

    def routes(self, owner_of: Callable[[Address, Address], str | None]) -> list[Route]:
        """`owner_of` names the node that has the socket from one address to another."""
        return [
            self.route(client.name, server, port)
            for client in self.scenario.clients
            for server, port in self.client_port.items()
            if self.relays_clients
        ]

    def retry_delay(self, random: Random) -> float:
        """Between a failed acquire and the next."""
        return 0.1

    @abstractmethod
    def longest_timer_period(self) -> float:
        ...

    @abstractmethod
    def server_command(self, name: str, folder: Path) -> list[str]:
        ...

    @abstractmethod
    def client_command(self, client: sc.Client, folder: Path) -> list[str]:
        ...

    @abstractmethod
    def state_in(self, log_line: str) -> str | None:
        """`leader`, `follower`, `looking` or `serving` if the line says that the server has become so."""


class Redis(System):
    has_leader = False
    PERSISTENCE: dict[str, list[str]] = {
        "none": ["--save", ""],
        "rdb": [],
        "aof-everysec": ["--save", "", "--appendonly", "yes", "--appendfsync", "everysec"],
        "aof-always": ["--save", "", "--appendonly", "yes", "--appendfsync", "always"],
    }

    def __init__(self, scenario: sc.Scenario, ports: Iterator[int], settings: sc.Redlock) -> None:
        super().__init__(scenario, ports)
        self.settings = settings

    def retry_delay(self, random: Random) -> float:
        return self.settings.retry(random)

    def longest_timer_period(self) -> float:
        return 1.0  # The AOF's fsync.

    def server_command(self, name: str, folder: Path) -> list[str]:
        return [
            "redis-server",
            "--bind",
            SERVER_HOST,
            "--port",
            str(self.client_port[name]),
            "--dir",
            str(folder),
            *self.PERSISTENCE[self.settings.persistence],
        ]

    def client_command(self, client: sc.Client, folder: Path) -> list[str]:
        return [
            "node",
            str(tools.redlock_client()),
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

    def state_in(self, log_line: str) -> str | None:
        return "serving" if "Ready to accept connections" in log_line else None


class ZooKeeper(System):
    peer_port_count = 2
    STATES = {"leading - broadcast": "leader", "following - broadcast": "follower", "looking": "looking"}

    def __init__(self, scenario: sc.Scenario, ports: Iterator[int], settings: sc.ZooKeeper) -> None:
        super().__init__(scenario, ports)
        self.settings = settings

    def routes(self, owner_of: Callable[[Address, Address], str | None]) -> list[Route]:
        return super().routes(owner_of) + [
            self.route(caller, server, port)
            for server, ports in self.peer_ports.items()
            for port in ports
            for caller in self.scenario.servers
            if self.relays_peers and caller != server
        ]

    def longest_timer_period(self) -> float:
        tick = self.settings.tick
        return max(tick, *(min(client.ttl, 20 * tick) / 3 for client in self.scenario.clients))

    def java(self, name: str, folder: Path) -> list[str]:
        """Servers tell each other their addresses, so those are names, which each JVM resolves for itself."""

        def host(server: str) -> str:
            return self.relay_host[name] if self.relays_peers and server != name else SERVER_HOST

        hosts = folder / "hosts"
        hosts.write_text("".join(f"{host(server)} {server}\n" for server in self.scenario.servers))
        return [
            *tools.java(),
            f"-Djdk.net.hosts.file={hosts}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
        ]

    def server_command(self, name: str, folder: Path) -> list[str]:
        settings = {
            "tickTime": milliseconds(self.settings.tick),
            "initLimit": self.settings.init_limit,
            "syncLimit": self.settings.sync_limit,
            "dataDir": folder,
            "clientPortAddress": SERVER_HOST,
            "clientPort": self.client_port[name],
            "admin.enableServer": "false",
            "preAllocSize": 1024,
            "metricsProvider.className": "org.apache.zookeeper.metrics.impl.NullMetricsProvider",
            **{
                f"server.{server[1:]}": f"{server}:{quorum}:{election}"
                for server, (quorum, election) in self.peer_ports.items()
            },
        }
        (folder / "zoo.cfg").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        (folder / "myid").write_text(name[1:])
        return [
            *self.java(name, folder),
            "-Dzookeeper.jmx.log4j.disable=true",
            "-Dorg.slf4j.simpleLogger.log.org.apache.zookeeper.server.quorum.QuorumPeer=info",
            "org.apache.zookeeper.server.quorum.QuorumPeerMain",
            "zoo.cfg",
        ]

    def client_command(self, client: sc.Client, folder: Path) -> list[str]:
        return [
            *self.java(client.name, folder),
            "-Dzookeeper.sasl.client=false",
            "CuratorClient",
            str(milliseconds(client.ttl)),
            ",".join(self.addresses(client.name)),
            str(self.scenario.guard.startswith("fence")),
        ]

    def state_in(self, log_line: str) -> str | None:
        return self.STATES.get(log_line.partition("Peer state changed: ")[2])


class Etcd(System):
    peer_port_count = 1

    def __init__(self, scenario: sc.Scenario, ports: Iterator[int], settings: sc.Etcd, program: str) -> None:
        super().__init__(scenario, ports)
        self.settings, self.program = settings, program

    def routes(self, owner_of: Callable[[Address, Address], str | None]) -> list[Route]:
        """A member has one peer address for the whole cluster, so the caller is found by its socket."""
        return super().routes(owner_of) + [
            Route(ETCD_PEER_RELAY_HOST, port, server, owner_of)
            for server, (port,) in self.peer_ports.items()
            if self.relays_peers
        ]

    def longest_timer_period(self) -> float:
        return max(
            self.settings.election_timeout, *(client.ttl / 3 + 0.5 for client in self.scenario.clients)
        )

    def server_command(self, name: str, folder: Path) -> list[str]:
        host = ETCD_PEER_RELAY_HOST if self.relays_peers else SERVER_HOST
        peers = {server: f"http://{host}:{port}" for server, (port,) in self.peer_ports.items()}
        client_url = f"http://{SERVER_HOST}:{self.client_port[name]}"
        return [
            self.program,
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

    def client_command(self, client: sc.Client, folder: Path) -> list[str]:
        program = tools.etcd_client(self.settings.client_version)
        return [str(program), str(math.ceil(client.ttl)), *self.addresses(client.name)]

    def state_in(self, log_line: str) -> str | None:
        if match := re.search(
            r"raft\.node: (\w+) (?:elected leader|changed leader from \w+ to) (\w+)", log_line
        ):
            return "leader" if match[1] == match[2] else "follower"
        return "looking" if re.search(r"raft\.node: \w+ lost leader", log_line) else None


def system_for(scenario: sc.Scenario, ports: Iterator[int], etcd_program: str | None) -> System:
    match scenario.system:
        case sc.Redlock():
            return Redis(scenario, ports, scenario.system)
        case sc.ZooKeeper():
            return ZooKeeper(scenario, ports, scenario.system)
        case sc.Etcd():
            program = etcd_program or tools.etcd_server(scenario.system.version)
            return Etcd(scenario, ports, scenario.system, program)
