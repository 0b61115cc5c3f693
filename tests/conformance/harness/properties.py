"""The verdicts on a real trial, by the definitions of locksim's properties."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from .history import FiredFault, Grant


def sections(grants: Sequence[Grant], end_s: float) -> list[tuple[str, float, float]]:
    """Each critical section's client, start and end."""
    return [
        (grant["client"], grant["granted_s"], end_s if grant["ended_s"] is None else grant["ended_s"])
        for grant in grants
        if grant["granted_s"] is not None
    ]


def longest_overlap(grants: Sequence[Grant], end_s: float) -> float:
    return max(
        [
            0.0,
            *(
                min(one[2], other[2]) - max(one[1], other[1])
                for one, other in combinations(sections(grants, end_s), 2)
            ),
        ]
    )


def longest_stall(grants: Sequence[Grant], faults: Sequence[FiredFault], end_s: float) -> float:
    """The longest time for which a running client waited and no holder worked."""
    waits = [
        (
            grant["client"],
            grant["requested_s"],
            next(time for time in (grant["granted_s"], grant["ended_s"], end_s) if time is not None),
        )
        for grant in grants
    ]
    stops = [
        (target, fault["at_s"], end_s if fault["until_s"] is None else fault["until_s"])
        for fault in faults
        if fault["kind"] in ("pause", "hang")
        for target in fault["targets"]
    ]
    held = sections(grants, end_s)

    def clients_in(spans: list[tuple[str, float, float]], time: float) -> set[str]:
        return {client for client, start, end in spans if start <= time < end}

    longest = stall = 0.0
    for start, end in pairwise(sorted({time for _, *span in waits + stops + held for time in span})):
        stopped = clients_in(stops, start)
        stalled = clients_in(waits, start) - stopped and not clients_in(held, start) - stopped
        stall = stall + end - start if stalled else 0.0
        longest = max(longest, stall)
    return longest


class Resource:
    """The counter that the clients update under the lock, behind one of locksim's guards."""

    def __init__(self, guard: str) -> None:
        self.guard = guard
        self.version = 0
        self.highest_token = 0
        self.marker = ""
        self.lost_updates = 0

    def passes_fence(self, token: int | None) -> bool:
        if token is None:
            return True
        self.highest_token = max(self.highest_token, token)
        return token == self.highest_token

    def read(self, client: str, token: int | None) -> int | None:
        """The version read, or None if the read is refused."""
        if self.guard == "fence" and not self.passes_fence(token):
            return None
        self.marker = client
        return self.version

    def write(self, client: str, token: int | None, version_read: int) -> bool:
        if (
            self.guard in ("fence", "fence-writes")
            and not self.passes_fence(token)
            or self.guard == "owner"
            and self.marker != client
            or self.guard == "version"
            and self.version != version_read
        ):
            return False
        self.lost_updates += self.version != version_read
        self.version += 1
        return True
