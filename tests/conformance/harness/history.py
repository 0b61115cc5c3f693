"""What happened in one run. Real and simulated runs share this shape, taken from `locksim run --json`."""

from typing import NotRequired, TypedDict

PROPERTIES = ("mutual_exclusion", "data_integrity", "progress")


class Grant(TypedDict):
    client: str
    requested_s: float
    granted_s: float | None  # None: still waiting at the end.
    ended_s: float | None
    token: int | None
    requests: NotRequired[int]


class FiredFault(TypedDict):
    kind: str
    targets: list[str]
    at_s: float
    until_s: float | None


class History(TypedDict):
    effective_ttl_s: float | None
    verdicts: dict[str, str]
    faults: list[FiredFault]
    grants: list[Grant]
    leaders_s: list[float]  # When a leader was established, after time zero.
    acquire_requests: int  # Sent to servers in order to acquire.
    unfinished_waits: int
    # Real runs only, for whoever has to explain one.
    events: NotRequired[list[str]]
    load_average: NotRequired[float]
    harness_lag_s: NotRequired[float]
