"""Fires a scenario's faults at real processes: signals, the relay, the preloaded clock and an operator."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from .client import ClientDriver
from .errors import Refused
from .history import FiredFault
from .network import Impairment
from .scenario import Fault
from .stage import Stage
from .system import System, Undo

SHORTEST_GAP_S = 0.001


class Faults:
    def __init__(self, stage: Stage, clients: Sequence[ClientDriver]) -> None:
        self.stage, self.random = stage, stage.random
        self.clients = {client.name: client for client in clients}
        self.fired: list[FiredFault] = []
        self.active: Counter[tuple[str, str]] = Counter()  # By kind and node.
        self.stopping: dict[str, list[object]] = {}  # By node, the stops that it has yet to obey.
        self.steps: Counter[str] = Counter()
        self.plan: list[Fault] = []
        each: dict[tuple[str, ...], Sequence[str]] = {
            ("each-server",): stage.scenario.servers,
            ("each-client",): list(self.clients),
        }
        for fault in stage.scenario.faults:
            self.plan += [replace(fault, target=(node,)) for node in each.get(fault.target, ())] or [fault]
        for client in clients:
            client.on_step = self.on_step

    def begin(self) -> None:
        for fault in self.plan:
            if not (fault.on or fault.after or fault.after_end):
                self.set_off(fault, ())

    def on_step(self, step: str, client: str) -> None:
        self.steps[step] += 1
        for fault in self.plan:
            if fault.on == step and fault.nth == self.steps[step]:
                self.set_off(fault, (client,))

    def set_off(self, fault: Fault, default_target: Sequence[str]) -> None:
        fault = replace(fault, target=fault.target or tuple(default_target))
        first = fault.at or (None if fault.on else fault.every)
        self.fire_at(fault, self.stage.now() + (first(self.random) if first else 0))

    def fire_at(self, fault: Fault, due: float) -> None:
        """A fault that is due fires before this returns, and so before the client's next step."""

        def fire_and_repeat() -> None:
            self.fire(fault)
            if fault.every:
                self.fire_at(fault, max(due + fault.every(self.random), self.stage.now() + SHORTEST_GAP_S))

        if fault.until is not None and due > fault.until:
            return
        if (wait := due - self.stage.now()) > 0:
            self.later(wait, fire_and_repeat)
        else:
            fire_and_repeat()

    def resolve(self, names: Sequence[str], taken: Sequence[str]) -> list[str]:
        """Nobody, if any role has nobody. Two random roles in one fault mean different nodes."""
        nodes = [name for name in names if name in self.stage.processes]
        for role in names:
            if role not in self.stage.processes:
                found = self.nodes_in_role(role, [*taken, *nodes])
                if not found:
                    return []
                nodes += found
        return list(dict.fromkeys(nodes))

    def nodes_in_role(self, role: str, taken: Sequence[str]) -> list[str]:
        def draw(count: int, nodes: Sequence[str]) -> list[str]:
            free = [node for node in nodes if node not in taken]
            return sorted(self.random.sample(free, count)) if count <= len(free) else []

        scenario = self.stage.scenario
        servers, voters, clients = list(scenario.servers), scenario.voters, list(self.clients)
        rounds = [grant for client in self.clients.values() if (grant := client.open_round())]
        holders = sorted(
            (each["granted_s"], each["client"]) for each in rounds if each["granted_s"] is not None
        )
        waiters = sorted(
            (each["requested_s"], each["client"]) for each in rounds if each["granted_s"] is None
        )
        holder = [client for _, client in holders[:1]]
        attached = [server for client in holder if (server := self.clients[client].server)]
        return {
            "leader": self.stage.leader(),
            "follower": self.stage.follower(),
            "holder": holder,
            "waiter": [client for _, client in waiters[:1]],
            "holder-server": attached if self.stage.system.has_leader else self.stage.leader(),
            "servers": servers,
            "clients": clients,
            "any-server": draw(1, servers),
            "any-client": draw(1, clients),
            "minority": draw((len(voters) - 1) // 2, voters),
            "majority": draw(len(voters) // 2 + 1, voters),
        }[role]

    def fire(self, fault: Fault) -> None:
        targets = self.resolve(fault.target, ())
        if fault.kind == "hang":
            targets = [node for node in targets if node in self.clients]
        others = self.resolve(fault.other_side, targets) if fault.other_side else list(self.stage.processes)
        if not fault.other_side:
            others = [node for node in others if node not in targets]
        if not targets or (fault.other_side and (not others or others == targets == targets[:1])):
            self.stage.log("fault", f"{fault.kind} skipped: nobody has the role")
            return
        lasts = fault.lasts(self.random) if fault.lasts else None

        def ended() -> None:
            for other in self.plan:
                if other.after_end == fault.name:
                    self.set_off(other, targets)

        if fault.kind == "rolling-restart":
            self.roll(fault, targets, lasts, ended)
        else:
            self.commence(fault, targets, others, lasts, ended)
        for other in self.plan:
            if other.after == fault.name:
                self.set_off(other, targets)

    def later(self, seconds: float, action: Callable[[], None]) -> None:
        async def wait() -> None:
            await asyncio.sleep(seconds)
            action()

        self.stage.spawn(wait())

    def commence(
        self, fault: Fault, targets: list[str], others: list[str], lasts: float | None, ended: Undo | None
    ) -> None:
        fired = FiredFault(kind=fault.kind, targets=targets, at_s=self.stage.now(), until_s=None)
        self.fired.append(fired)
        undo = self.apply(fault, targets, others)

        def end() -> None:
            fired["until_s"] = self.stage.now()
            for step in undo:
                step()
            if ended:
                ended()

        if lasts is not None:
            self.later(lasts, end)

    def roll(self, fault: Fault, servers: list[str], lasts: float | None, ended: Undo) -> None:
        """The stops are evenly spaced, and the last server starts again as the fault ends."""
        assert fault.by
        down = fault.by(self.random)
        if lasts is None:
            gap = fault.gap(self.random) if fault.gap else down
            lasts = len(servers) * (down + gap) - gap
        down = min(down, lasts)
        leader = self.stage.leader() if self.stage.system.has_leader else []
        in_turn = sorted(servers, key=lambda server: (server in leader) != fault.leader_first)
        for turn, server in enumerate(in_turn):
            stop = partial(self.commence, replace(fault, kind="stop"), [server], [], down, None)
            self.later(turn * (lasts - down) / max(len(servers) - 1, 1), stop)
        self.later(lasts, ended)

    def apply(self, fault: Fault, targets: list[str], others: list[str]) -> list[Undo]:
        relay, processes = self.stage.relay, self.stage.processes
        if fault.kind in ("partition", "delay"):
            links = set(product(targets, others)) | (
                set() if fault.one_way else set(product(others, targets))
            )
            impairment = Impairment(links, partial(fault.by, self.random) if fault.by else None)
            relay.impair(impairment)
            return [partial(relay.heal, impairment)]
        if fault.kind == "disconnect":
            for node in targets:
                relay.disconnect(node)
            return []
        if fault.kind == "clock-step":
            assert fault.by
            by = fault.by(self.random)
            for node in targets:
                processes[node].step_wall_clock(by)
            return [partial(processes[node].step_wall_clock, -by) for node in targets]
        if fault.kind == "stop":
            return [self.stop(node) for node in targets]
        if fault.kind == "power-loss":
            if not set(targets) <= set(self.clients):
                raise Refused(f"power-loss of a server cannot be made real: {System.why_not[fault.kind]}")
            undo = [self.stage.system.silence(self.stage, node) for node in targets]
            return undo + self.apply(replace(fault, kind="crash"), targets, others)
        if fault.kind not in ("pause", "hang", "crash"):
            for node in targets:
                self.stage.spawn(self.stage.system.operate(self.stage, fault.kind, node))
            return []
        for node in targets:
            self.count(fault.kind, node, +1)
        return [partial(self.count, fault.kind, node, -1) for node in targets]

    def stop(self, node: str) -> Undo:
        """Once the process has gone, this is a crash. One that is still there at the end is killed first."""
        order = object()
        self.stopping.setdefault(node, []).append(order)
        if self.active["crash", node]:
            self.stopped(node)
        elif node in self.clients:
            self.clients[node].stop(partial(self.stopped, node))
        else:
            self.stage.stop_server(node, partial(self.stopped, node))

        def restart() -> None:
            if order in self.stopping.get(node, []):
                self.stopped(node)
            self.count("crash", node, -1)

        return restart

    def stopped(self, node: str) -> None:
        if orders := self.stopping.pop(node, []):
            self.stage.log(node, "has gone")
            self.count("crash", node, len(orders))

    def count(self, kind: str, node: str, change: int) -> None:
        """A node recovers when the last of its faults of a kind ends."""
        was_on = self.active[kind, node] > 0
        self.active[kind, node] += change
        on = self.active[kind, node] > 0
        if on == was_on:
            return
        client = self.clients.get(node)
        if kind == "pause":
            self.stage.processes[node].freeze(on)
        elif kind == "hang":
            self.clients[node].hung = on
        elif client:
            (client.kill if on else client.restart)()
        else:
            (self.stage.kill_server if on else self.stage.start_server)(node)
        if kind == "crash" and on:
            self.stopped(node)
