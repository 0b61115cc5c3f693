"""A network of one trial's own, in which a partition drops packets.

A relay cannot stand in for that where TCP keep-alive matters, because its kernel answers the probes. The
namespace has only a loopback device. A caller dials its own address there, as it would with the relay, so
that address and the server's port tell whose packets are whose.
"""

import subprocess
from collections.abc import Mapping

from .errors import Broken
from .network import Impairment, Relay
from .tools import output_of


class Namespace(Relay):
    def __init__(self, hosts: Mapping[str, str], ports: Mapping[str, int]) -> None:
        """`hosts` has the address that each node dials, and `ports` each server's port."""
        super().__init__()
        self.hosts, self.ports = hosts, ports
        # Its own System V IPC too, so that a killed server leaves no shared memory behind.
        self.anchor = subprocess.Popen(
            ["unshare", "--net", "--ipc", "sh", "-c", "ip link set lo up && echo up && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        assert self.anchor.stdout
        if not self.anchor.stdout.readline():
            self.anchor.communicate()
            raise Broken("cannot make a network namespace")

    def command(self, *words: str) -> list[str]:
        return ["nsenter", f"--target={self.anchor.pid}", "--net", "--ipc", *words]

    def impair(self, impairment: Impairment) -> None:
        assert impairment.delay is None
        rules = []
        for sender, receiver in sorted(impairment.links):
            if receiver in self.ports:
                rules.append(f"ip daddr {self.hosts[sender]} tcp dport {self.ports[receiver]} drop; ")
            if sender in self.ports:
                rules.append(f"ip saddr {self.hosts[receiver]} tcp sport {self.ports[sender]} drop; ")
        # On input, since a sender is told of a packet that is dropped on its way out.
        chain = f"chain cut {{ type filter hook input priority 0; {''.join(rules)}}}"
        output_of(self.command("nft", f"table ip t{id(impairment)} {{ {chain}; }}"))

    def heal(self, impairment: Impairment) -> None:
        output_of(self.command("nft", f"delete table ip t{id(impairment)}"))

    async def close(self) -> None:
        self.anchor.communicate()
