"""Reads a locksim scenario, with locksim's defaults, and refuses by name whatever cannot be made real."""

import copy
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .errors import Refused
from .quantities import Distribution, distribution, duration

Document = dict[str, Any]

PROTOCOLS = ("redlock", "zookeeper", "etcd")
MAX_SERVERS = 9
MAX_CLIENTS = 32
MAX_DURATION_S = 3600

# These say nothing about what happens in a run.
DESCRIPTIVE_KEYS = ("title", "lesson", "protocol", "seed", "expect", "saved")
NETWORK_FAULTS = ("partition", "delay", "disconnect")
REAL_FAULTS = ("pause", "hang", "crash", "clock-step", *NETWORK_FAULTS)
CLIENT_ROLES = ("holder", "waiter", "clients", "any-client", "each-client")
SERVER_ROLES = (
    "leader",
    "follower",
    "holder-server",
    "servers",
    "any-server",
    "each-server",
    "minority",
    "majority",
)
WHY_NOT_REAL = {
    "power-loss": "killing a process keeps the page cache, and its peers see resets",
    "slow-disk": "the harness does not intercept fsync",
    "clock-drift": "the preloaded clock only steps",
}


@dataclass(frozen=True)
class Client:
    name: str
    start: Distribution
    hold: Distribution
    think: Distribution
    rounds: int | None
    ttl: float
    via: str
    stops_on_loss: bool


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    target: tuple[str, ...]  # Empty: the client that took the step, or the other fault's targets.
    at: Distribution | None  # From time zero, or from what sets it off.
    every: Distribution | None
    until: float | None
    on: str | None
    nth: int
    after: str | None
    after_end: str | None
    lasts: Distribution | None
    other_side: tuple[str, ...] = ()  # Empty: every node outside the target.
    one_way: bool = False
    by: Distribution | None = None


@dataclass(frozen=True)
class Redlock:
    persistence: str
    wall_clock: bool
    extend: bool
    retry: Distribution
    library: str
    node_timeout: float  # 0: no limit.


@dataclass(frozen=True)
class ZooKeeper:
    tick: float
    sync_limit: int
    init_limit: int


@dataclass(frozen=True)
class Etcd:
    heartbeat: float
    election_timeout: float
    version: str | None
    client_version: str


@dataclass(frozen=True)
class Scenario:
    protocol: str
    system: Redlock | ZooKeeper | Etcd
    duration: float
    ttl: float
    max_stall: float
    guard: str
    servers: tuple[str, ...]
    clients: tuple[Client, ...]
    faults: tuple[Fault, ...]


class Table:
    """A table whose keys are taken one by one; `finish` refuses any that nothing took."""

    def __init__(self, values: Document, prefix: str) -> None:
        self.values, self.prefix = dict(values), prefix

    def take(self, key: str, default: Any = None) -> Any:
        return self.values.pop(key, default)

    def table(self, key: str) -> "Table":
        return Table(self.take(key, {}), f"{self.prefix}{key}.")

    def tables(self, key: str) -> list["Table"]:
        return [
            Table(values, f"{self.prefix}{key}.{number}.")
            for number, values in enumerate(self.take(key, []), 1)
        ]

    def draw(self, key: str, default: str) -> Distribution:
        return distribution(self.take(key, default))

    def draw_if_given(self, key: str) -> Distribution | None:
        return self.draw(key, "") if key in self.values else None

    def choice(self, key: str, *real: str) -> str:
        """The first of `real` is the default."""
        value = str(self.take(key, real[0]))
        if value not in real:
            raise self.refusal(key, value, "the real run has " + ", ".join(real))
        return value

    def refusal(self, key: str, value: object, reason: str) -> Refused:
        return Refused(f'{self.prefix}{key} = "{value}" cannot be made real: {reason}')

    def finish(self) -> None:
        for key, value in self.values.items():
            if not isinstance(value, dict):
                raise self.refusal(key, value, "the real run has no such control")
            Table(value, f"{self.prefix}{key}.").finish()


def with_settings(document: Document, settings: Sequence[str]) -> Document:
    """A copy with each of a suite case's `KEY=VALUE` applied, as locksim's --set does."""
    document = copy.deepcopy(document)
    for setting in settings:
        key, text = setting.split("=", 1)
        *parents, last = key.split(".")
        table: Any = document
        for part in parents:
            table = table[int(part) - 1] if isinstance(table, list) else table.setdefault(part, {})
        try:
            table[last] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            table[last] = text
    return document


def read_clients(tables: list[Table], lock_ttl: float, servers: tuple[str, ...]) -> tuple[Client, ...]:
    clients: list[Client] = []
    for table in tables:
        count, name = table.take("count", 1), table.take("name")
        if len(clients) + count > MAX_CLIENTS:
            raise table.refusal("count", count, f"each client is a process, at most {MAX_CLIENTS} in all")
        start, hold = table.draw("start", "0s"), table.draw("hold", "100ms")
        think, rounds = table.draw("think", "exp(1s)"), table.take("rounds")
        ttl = duration(table.take("ttl")) if "ttl" in table.values else lock_ttl
        via = table.choice("via", "any", "leader", "follower", *servers)
        stops = table.choice("on_loss", "ignore", "stop") == "stop"
        table.finish()
        for number in range(1, count + 1):
            own_name = f"c{len(clients) + 1}" if name is None else name if count == 1 else f"{name}{number}"
            clients.append(Client(own_name, start, hold, think, rounds, ttl, via, stops))
    return tuple(clients)


def read_nodes(table: Table, key: str, nodes: tuple[str, ...]) -> tuple[str, ...]:
    value = table.take(key, [])
    names = tuple(value) if isinstance(value, list) else (value,)
    for name in names:
        if name not in (*nodes, *CLIENT_ROLES, *SERVER_ROLES):
            raise table.refusal(key, name, "only lock servers and clients are real processes")
    return names


def read_fault(table: Table, number: int, protocol: str, nodes: tuple[str, ...]) -> Fault:
    kind = table.take("kind")
    if kind not in REAL_FAULTS:
        raise table.refusal(
            "kind", kind, WHY_NOT_REAL.get(kind, "the real run has " + ", ".join(REAL_FAULTS))
        )
    if kind == "clock-step" and protocol == "etcd":
        raise table.refusal("kind", kind, "Go reads the clock without libc, so no preloaded library moves it")
    has_sides = kind in ("partition", "delay")
    fault = Fault(
        name=table.take("name", f"f{number}"),
        kind=kind,
        target=read_nodes(table, "target", nodes),
        at=table.draw_if_given("at"),
        every=table.draw_if_given("every"),
        until=duration(table.take("until")) if "until" in table.values else None,
        # The other steps fall inside the library's call, where the harness cannot stop it.
        on=table.choice("on", "grant", "read", "write", "release") if "on" in table.values else None,
        nth=table.take("nth", 1),
        after=table.take("after"),
        after_end=table.take("after_end"),
        lasts=table.draw_if_given("for"),
        other_side=read_nodes(table, "from", nodes) if has_sides else (),
        one_way=has_sides and table.take("one_way", False),
        by=table.draw_if_given("by") if kind in ("delay", "clock-step") else None,
    )
    table.finish()
    return fault


def read_system(table: Table, protocol: str) -> Redlock | ZooKeeper | Etcd:
    system: Redlock | ZooKeeper | Etcd
    if protocol == "redlock":
        library = table.choice("client", "official", "node-redlock", "node-redlock-4")
        as_shipped = library != "official"
        clocks = ("wall", "monotonic") if as_shipped else ("monotonic", "wall")
        if as_shipped and "retry" in table.values:
            raise table.refusal("retry", table.take("retry"), "node-redlock draws its own delays")
        system = Redlock(
            persistence=table.choice("persistence", "none", "rdb", "aof-everysec", "aof-always"),
            wall_clock=table.choice("clock", *clocks) == "wall",
            extend=table.take("extend", False),
            retry=table.draw("retry", "uniform(100ms, 300ms)" if as_shipped else "uniform(50ms, 250ms)"),
            library=library,
            node_timeout=duration(table.take("node_timeout", "0" if as_shipped else "50ms")),
        )
    elif protocol == "zookeeper":
        table.choice("client", "curator")
        system = ZooKeeper(
            duration(table.take("tick", "2s")), table.take("sync_limit", 5), table.take("init_limit", 10)
        )
    else:
        version = table.take("version")
        system = Etcd(
            duration(table.take("heartbeat", "100ms")),
            duration(table.take("election_timeout", "1s")),
            None if version is None else str(version),
            str(table.take("client_version", version or "3.4")),
        )
    table.finish()
    return system


def read_scenario(document: Document, protocol: str) -> Scenario:
    """`document` is as locksim would write it; this adds only the limits of a real run."""
    top = Table(document, "")
    system = read_system(top.table(protocol), protocol)
    for key in (*DESCRIPTIVE_KEYS, *PROTOCOLS):
        top.take(key)

    cluster, lock, resource = top.table("cluster"), top.table("lock"), top.table("resource")
    count = cluster.take("servers", 5 if protocol == "redlock" else 3)
    fewest = 2 if protocol == "zookeeper" else 1  # A lone ZooKeeper server runs standalone, without Zab.
    if not fewest <= count <= MAX_SERVERS:
        raise cluster.refusal("servers", count, f"the real run starts {fewest} to {MAX_SERVERS}")
    cluster.choice("quorum", "majority", str(count // 2 + 1))
    length = top.take("duration", "60s")
    if duration(length) > MAX_DURATION_S:
        raise top.refusal("duration", length, "a real trial takes that long, and the limit is 1h")

    servers = tuple(f"s{number}" for number in range(1, count + 1))
    ttl = duration(lock.take("ttl", "10s"))
    clients = read_clients(top.tables("clients"), ttl, servers)
    nodes = servers + tuple(client.name for client in clients)
    scenario = Scenario(
        protocol=protocol,
        system=system,
        duration=duration(length),
        ttl=ttl,
        max_stall=duration(lock.take("max_stall", "30s")),
        guard=resource.choice("guard", "none", "fence", "fence-writes", "owner", "version"),
        servers=servers,
        clients=clients,
        faults=tuple(
            read_fault(table, number, protocol, nodes) for number, table in enumerate(top.tables("faults"), 1)
        ),
    )
    for table in (cluster, lock, resource, top):
        table.finish()
    return scenario
