"""What the harness needs to know of a real system. Each module of `systems` has one subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from random import Random
from signal import SIGTERM
from typing import TYPE_CHECKING, Any

from .network import SERVER_HOST, Address, Impairment, Route
from .scenario import CLIENT_ROLES, NETWORK_FAULTS, Client, Scenario, Table

if TYPE_CHECKING:
    from .stage import Stage

# Names the node that has the socket from one address to another.
OwnerOf = Callable[[Address, Address], str | None]
Undo = Callable[[], None]

# These need nothing of a system. It may add clock-step, power-loss of a client, and what `operate` does.
USUAL_FAULTS = ("pause", "hang", "crash", "stop", "rolling-restart", *NETWORK_FAULTS)
# The relay's address where nodes pass addresses on, so that a server must have the same one for all.
SHARED_RELAY_HOST = "127.0.2.1"


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


class System(ABC):
    """The class says what can be played and how it is judged. An instance serves one trial."""

    title: str
    packages: tuple[str, ...] = ()  # Debian's.
    units: tuple[str, ...] = ()  # The services that installing them starts.

    default_servers = 3
    fewest_servers = 1
    faults: tuple[str, ...] = USUAL_FAULTS
    why_not = {
        "power-loss": "killing a process keeps the page cache, and its peers see resets",
        "slow-disk": "the harness does not intercept fsync",
        "clock-drift": "the preloaded clock only steps",
    }
    client_keys: tuple[str, ...] = ()  # Further keys of [[clients]] that `client_command` passes on.

    has_leader = True  # One of the voters says that it leads.
    has_gateways = False  # Clients dial the observers, and not the voters.
    peer_port_count = 0
    starts_at_once = 1  # How many clusters two cores can start without upsetting the trials under way.

    # Without sessions a client is told no TTL, and the longest wait shows how long its claims live.
    has_sessions = True
    counts_requests = True
    strict_medians = False  # A simulated median must be near the real one, not merely inside its interval.

    @classmethod
    @abstractmethod
    def read_settings(cls, table: Table) -> Any:
        """From the protocol's own table. A key that it does not take is refused."""

    @classmethod
    def observer_count(cls, settings: Any) -> int:
        """Servers beyond `cluster.servers`, such as Sentinels. They follow the voters in name."""
        return 0

    @classmethod
    @abstractmethod
    def versions(cls, scenario: Scenario) -> dict[str, str]:
        """Of the server and the client libraries. Builds the client, so that no trial waits for that."""

    @classmethod
    def model_settings(cls, versions: dict[str, str]) -> list[str]:
        """The KEY=VALUE settings under which the simulator models those releases."""
        return []

    def __init__(self, scenario: Scenario, ports: Iterator[int]) -> None:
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
            return any(name not in (*clients, *CLIENT_ROLES) for name in names)

        faults = [fault for fault in scenario.faults if fault.kind in NETWORK_FAULTS]
        self.relays_clients = bool(faults) or any(fault.kind == "power-loss" for fault in scenario.faults)
        self.relays_peers = any(
            may_be_server(fault.target) and (not fault.other_side or may_be_server(fault.other_side))
            for fault in faults
        )

    def address(self, client: str, server: str) -> str:
        return f"{self.relay_host[client] if self.relays_clients else SERVER_HOST}:{self.client_port[server]}"

    def addresses(self, client: str) -> list[str]:
        servers = self.scenario.observers if self.has_gateways else self.scenario.voters
        return [self.address(client, server) for server in servers]

    def route(self, caller: str, server: str, port: int) -> Route:
        return Route(self.relay_host[caller], port, server, lambda *_: caller)

    def routes(self, owner_of: OwnerOf) -> list[Route]:
        """Where the relay listens. A system whose servers call each other adds those links."""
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
        """Set-up lasts up to three of these, so that every timer has a random phase at time zero."""

    @abstractmethod
    def server_command(self, name: str, folder: Path) -> list[str]:
        """For each start of a voter or an observer. The folder outlasts the process."""

    @abstractmethod
    def client_command(self, client: Client, folder: Path) -> list[str]:
        """A program that speaks the line protocol of client.py."""

    @abstractmethod
    def state_in(self, server: str, log_line: str) -> str | None:
        """`leader`, `follower`, `looking` or `serving` if the line says that the server has become so."""

    async def boot(self, stage: "Stage") -> None:
        """Starts the fresh cluster. Sessions open when this has returned, and every server has a state."""
        for server in self.scenario.servers:
            stage.start_server(server)

    def stop_signal(self, server: str) -> int:
        return SIGTERM

    async def operate(self, stage: "Stage", kind: str, target: str) -> None:
        """Does what an operator would, for a fault such as transfer-leader or delete-lock."""
        raise NotImplementedError(kind)

    def silence(self, stage: "Stage", client: str) -> Undo:
        """Takes a client's host off the network, just before a power loss kills it. The relay's kernel still
        answers TCP keep-alive, so a system that relies on that needs other means."""
        others = [node for node in stage.processes if node != client]
        impairment = Impairment({*product([client], others), *product(others, [client])})
        stage.relay.impair(impairment)
        return lambda: stage.relay.heal(impairment)

    def close(self) -> None:
        """Undoes what `boot` did outside the trial's folder. Every process has gone by now."""
