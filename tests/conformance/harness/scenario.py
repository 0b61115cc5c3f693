"""A scenario as the real run plays it, and the tables from which it is read."""

from dataclasses import dataclass
from typing import Any

from .errors import Refused
from .quantities import Distribution, distribution

Document = dict[str, Any]

NETWORK_FAULTS = ("partition", "delay", "disconnect")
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
    policy: Document  # Those of the system's `client_keys` that are given.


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
    leader_first: bool = False
    gap: Distribution | None = None


@dataclass(frozen=True)
class Scenario:
    protocol: str
    system: Any  # What the system's `read_settings` returned.
    duration: float
    ttl: float
    max_stall: float
    guard: str
    voters: tuple[str, ...]
    observers: tuple[str, ...]
    clients: tuple[Client, ...]
    faults: tuple[Fault, ...]
    program: str | None = None  # A server of the user's, in place of the packaged one.

    @property
    def servers(self) -> tuple[str, ...]:
        return self.voters + self.observers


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
