"""Reads a locksim scenario, with locksim's defaults, and refuses by name whatever cannot be made real."""

import copy
import tomllib
from collections.abc import Sequence
from typing import Any

from .quantities import duration
from .scenario import CLIENT_ROLES, SERVER_ROLES, Client, Document, Fault, Scenario, Table
from .system import System
from .systems import SYSTEMS

MAX_SERVERS = 9
MAX_CLIENTS = 32
MAX_DURATION_S = 3600

# These say nothing about what happens in a run.
DESCRIPTIVE_KEYS = ("title", "lesson", "protocol", "seed", "expect", "saved")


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


def read_clients(
    tables: list[Table], system: type[System], lock_ttl: float, servers: tuple[str, ...]
) -> tuple[Client, ...]:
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
        policy = {key: table.take(key) for key in system.client_keys if key in table.values}
        table.finish()
        for number in range(1, count + 1):
            own_name = f"c{len(clients) + 1}" if name is None else name if count == 1 else f"{name}{number}"
            clients.append(Client(own_name, start, hold, think, rounds, ttl, via, stops, policy))
    return tuple(clients)


def read_nodes(table: Table, key: str, nodes: tuple[str, ...]) -> tuple[str, ...]:
    value = table.take(key, [])
    names = tuple(value) if isinstance(value, list) else (value,)
    for name in names:
        if name not in (*nodes, *CLIENT_ROLES, *SERVER_ROLES):
            raise table.refusal(key, name, "only lock servers and clients are real processes")
    return names


def read_fault(table: Table, number: int, system: type[System], nodes: tuple[str, ...]) -> Fault:
    kind = table.take("kind")
    if kind not in system.faults:
        reason = system.why_not.get(kind, "the real run has " + ", ".join(system.faults))
        raise table.refusal("kind", kind, reason)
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
        by=table.draw_if_given("by") if kind in ("delay", "clock-step", "rolling-restart") else None,
        leader_first=table.choice("order", "leader-last", "leader-first") == "leader-first",
        gap=table.draw_if_given("gap"),
    )
    if kind == "delete-lock" and fault.target != ("holder",):
        raise table.refusal("target", ", ".join(fault.target), "the real run deletes only the holder's lock")
    table.finish()
    return fault


def read_scenario(document: Document, protocol: str) -> Scenario:
    """`document` is as locksim would write it; this adds only the limits of a real run."""
    top, system = Table(document, ""), SYSTEMS[protocol]
    own = top.table(protocol)
    settings = system.read_settings(own)
    own.finish()
    for key in (*DESCRIPTIVE_KEYS, *SYSTEMS):
        top.take(key)

    cluster, lock, resource = top.table("cluster"), top.table("lock"), top.table("resource")
    count = cluster.take("servers", system.default_servers)
    if not system.fewest_servers <= count <= MAX_SERVERS:
        reason = f"the real run starts {system.fewest_servers} to {MAX_SERVERS}"
        raise cluster.refusal("servers", count, reason)
    cluster.choice("quorum", "majority", str(count // 2 + 1))
    length = top.take("duration", "60s")
    if duration(length) > MAX_DURATION_S:
        raise top.refusal("duration", length, "a real trial takes that long, and the limit is 1h")

    servers = tuple(f"s{number}" for number in range(1, count + system.observer_count(settings) + 1))
    ttl = duration(lock.take("ttl", "10s"))
    clients = read_clients(top.tables("clients"), system, ttl, servers)
    nodes = servers + tuple(client.name for client in clients)
    scenario = Scenario(
        protocol=protocol,
        system=settings,
        duration=duration(length),
        ttl=ttl,
        max_stall=duration(lock.take("max_stall", "30s")),
        guard=resource.choice("guard", "none", "fence", "fence-writes", "owner", "version"),
        voters=servers[:count],
        observers=servers[count:],
        clients=clients,
        faults=tuple(
            read_fault(table, number, system, nodes) for number, table in enumerate(top.tables("faults"), 1)
        ),
    )
    for table in (cluster, lock, resource, top):
        table.finish()
    return scenario
