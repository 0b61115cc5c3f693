"""The figures of one run, real or simulated. A figure is absent if what it measures did not happen."""

from collections.abc import Iterator
from dataclasses import dataclass

from .history import History
from .properties import longest_overlap, sections
from .scenario import Scenario
from .systems import SYSTEMS


@dataclass(frozen=True)
class Figure:
    name: str
    kind: str  # "time", "count", or "setting" for one that must match exactly.


TTL = Figure("TTL granted", "setting")
HANDOVER = Figure("handover", "time")
STOP = Figure("holder stops", "time")
OVERLAP = Figure("overlap", "time")
ELECTION = Figure("election", "time")
OUTAGE = Figure("outage", "time")
WAIT = Figure("longest wait", "time")
REQUESTS = Figure("requests per acquire", "count")
FIGURES = (HANDOVER, STOP, OVERLAP, ELECTION, OUTAGE, WAIT, TTL, REQUESTS)
KILLS = ("crash", "power-loss")


def under_holder(history: History, scenario: Scenario) -> Iterator[tuple[Figure, float]]:
    """Counted from the first fault that fires while somebody holds the lock."""
    held = sections(history["grants"], scenario.duration)
    hits = [
        (fault["at_s"], section)
        for fault in history["faults"]
        for section in held
        if section[1] <= fault["at_s"] <= section[2]
    ]
    if not hits:
        return
    at_s, (holder, _, ended_s) = hits[0]
    if later := [start for client, start, _ in held if client != holder and start > at_s]:
        yield HANDOVER, min(later) - at_s
    stops = any(client.name == holder and client.stops_on_loss for client in scenario.clients)
    halted = any(
        fault["kind"] in (*KILLS, "pause") and holder in fault["targets"] for fault in history["faults"]
    )
    if stops and not halted and ended_s < scenario.duration:
        yield STOP, ended_s - at_s


def after_server_fault(history: History, scenario: Scenario) -> Iterator[tuple[Figure, float]]:
    """Counted from the first fault that kills, stops, freezes, cuts off or deposes a server."""
    at_s = next(
        (
            fault["at_s"]
            for fault in history["faults"]
            if fault["kind"] in ("crash", "stop", "pause", "partition", "transfer-leader")
            and not set(fault["targets"]).isdisjoint(scenario.servers)
        ),
        None,
    )
    if at_s is None:
        return
    if elected := [time for time in history["leaders_s"] if time > at_s]:
        yield ELECTION, min(elected) - at_s
    held = sections(history["grants"], scenario.duration)
    lock_is_free = not any(start <= at_s <= end for _, start, end in held)
    holder_died = any(fault["kind"] in KILLS and fault["at_s"] < at_s for fault in history["faults"])
    if lock_is_free and not holder_died and (later := [start for _, start, _ in held if start > at_s]):
        yield OUTAGE, min(later) - at_s


def figures_of(history: History, scenario: Scenario) -> dict[Figure, float]:
    system = SYSTEMS[scenario.protocol]
    found = dict([*under_holder(history, scenario), *after_server_fault(history, scenario)])
    found[OVERLAP] = longest_overlap(history["grants"], scenario.duration)
    waits = [
        grant["granted_s"] - grant["requested_s"]
        for grant in history["grants"]
        if grant["granted_s"] is not None
    ]
    # Where a lease is renewed, this would be the handover again with the fault's random time added.
    if waits and not (system.has_sessions and history["faults"]):
        found[WAIT] = max(waits)
    if history["effective_ttl_s"] is not None and system.has_sessions:
        found[TTL] = history["effective_ttl_s"]
    # A real library says what it sent only when its call returns.
    if waits and history["unfinished_waits"] == 0 and system.counts_requests:
        found[REQUESTS] = history["acquire_requests"] / len(waits)
    return found
