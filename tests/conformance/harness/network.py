"""Free ports, and the TCP relay through which links are stalled, delayed and reset.

Servers listen on 127.0.0.1. A node whose links are relayed dials the same port on a loopback address of its
own, which tells the relay who is calling.
"""

import asyncio
import random
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from .errors import Broken

Address = tuple[str, int]

SERVER_HOST = "127.0.0.1"
# Below Linux's ephemeral range, so that no outgoing connection takes the port of a server that is down.
PORT_BLOCKS = range(20000, 32000, 32)


@contextmanager
def free_ports() -> Iterator[Iterator[int]]:
    """A block of free ports. Its first stays bound, as a claim that other trials and other runs respect."""
    for first in random.sample(PORT_BLOCKS, len(PORT_BLOCKS)):
        ports = range(first + 1, first + PORT_BLOCKS.step)
        with socket.socket() as claim:
            try:
                claim.bind((SERVER_HOST, first))
                with ExitStack() as probes:
                    for port in ports:
                        probes.enter_context(socket.socket()).bind((SERVER_HOST, port))
            except OSError:
                continue
            yield iter(ports)
            return
    raise Broken(f"no block of free ports between {PORT_BLOCKS.start} and {PORT_BLOCKS.stop}")


def socket_at(caller: Address, called: Address) -> str | None:
    """How /proc/PID/fd names the caller's socket. By sock_diag(7): /proc/net/tcp is too slow to read."""
    netlink_sock_diag, sock_diag_by_family, nlm_f_request, inode_offset = 4, 20, 1, 84
    hosts = socket.inet_aton(caller[0]), socket.inet_aton(called[0])
    request = struct.pack("=BBxxi", socket.AF_INET, socket.IPPROTO_TCP, -1)
    request += struct.pack("!HH16s16s4xq", caller[1], called[1], *hosts, -1)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, netlink_sock_diag) as kernel:
        kernel.send(struct.pack("=IHH8x", 16 + len(request), sock_diag_by_family, nlm_f_request) + request)
        reply = kernel.recv(4096)
    if struct.unpack_from("=4xH", reply) != (sock_diag_by_family,):
        return None
    return f"socket:[{struct.unpack_from('=I', reply, inode_offset)[0]}]"


@dataclass(eq=False)
class Impairment:
    """Stalls what the senders send to the receivers or, given `delay`, holds it up for that long."""

    links: set[tuple[str, str]]
    delay: Callable[[], float] | None = None


@dataclass(frozen=True)
class Route:
    host: str
    port: int
    server: str
    caller: Callable[[Address, Address], str | None]  # From the two ends of its socket.


def reset(writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        writer.get_extra_info("socket").setsockopt(
            socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
        )
    writer.transport.abort()


class Relay:
    def __init__(self) -> None:
        self.routes: list[Route] = []
        self.listeners: dict[str, list[asyncio.Server]] = {}
        self.connections: dict[asyncio.Task[None], tuple[str, str]] = {}
        self.impairments: list[Impairment] = []
        self.healed = asyncio.Event()

    async def listen_for(self, server: str) -> None:
        listeners = self.listeners.setdefault(server, [])
        for route in self.routes:
            if route.server == server:
                listeners.append(
                    await asyncio.start_server(partial(self.accept, route), route.host, route.port)
                )

    def refuse_for(self, server: str) -> None:
        """Callers of a dead server are refused, as they would be without the relay."""
        for listener in self.listeners.pop(server, []):
            listener.close()

    def impair(self, impairment: Impairment) -> None:
        self.impairments.append(impairment)

    def heal(self, impairment: Impairment) -> None:
        self.impairments.remove(impairment)
        self.healed.set()
        self.healed.clear()

    def disconnect(self, node: str) -> None:
        for task, ends in self.connections.items():
            if node in ends:
                task.cancel()

    async def close(self) -> None:
        for server in list(self.listeners):
            self.refuse_for(server)
        for task in self.connections:
            task.cancel()
        await asyncio.gather(*self.connections, return_exceptions=True)

    def accept(self, route: Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = writer.get_extra_info("peername")
        caller = route.caller(peer, (route.host, route.port)) if peer else None
        if caller is None or route.server not in self.listeners:  # One end has gone already.
            reset(writer)
            return
        task = asyncio.create_task(self.carry(caller, route, reader, writer))
        self.connections[task] = (caller, route.server)
        task.add_done_callback(self.connections.pop)

    async def passable(self, link: tuple[str, str]) -> None:
        while any(link in each.links and each.delay is None for each in self.impairments):
            await self.healed.wait()

    async def carry(
        self, caller: str, route: Route, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        outward, back = (caller, route.server), (route.server, caller)
        with ExitStack() as ends, suppress(OSError, ExceptionGroup):
            ends.callback(reset, writer)
            await self.passable(outward)
            await self.passable(back)
            server_reader, server_writer = await self.dial(route.port)
            ends.callback(reset, server_writer)
            async with asyncio.TaskGroup() as group:
                for link, source, sink in ((outward, reader, server_writer), (back, server_reader, writer)):
                    in_flight: asyncio.Queue[tuple[float, bytes | None]] = asyncio.Queue(maxsize=1024)
                    group.create_task(self.take_in(link, source, in_flight))
                    group.create_task(self.hand_on(link, in_flight, sink))
            writer.close()
            server_writer.close()

    @staticmethod
    async def dial(port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """The caller cannot be refused any more, so the relay retries for it: a ZooKeeper leader opens its
        port just after its followers start to call, and they would try five times, 100 ms apart."""
        for _ in range(4):
            with suppress(ConnectionRefusedError):
                return await asyncio.open_connection(SERVER_HOST, port)
            await asyncio.sleep(0.1)
        return await asyncio.open_connection(SERVER_HOST, port)

    async def take_in(
        self,
        link: tuple[str, str],
        source: asyncio.StreamReader,
        in_flight: asyncio.Queue[tuple[float, bytes | None]],
    ) -> None:
        """Queues data with the time when it is due; then b"" for a close, or None for a reset."""
        while True:
            try:
                data = await source.read(65536)
            except OSError:
                data = None
            delay = sum(each.delay() for each in self.impairments if each.delay and link in each.links)
            await in_flight.put((asyncio.get_running_loop().time() + delay, data))
            if not data:
                return

    async def hand_on(
        self,
        link: tuple[str, str],
        in_flight: asyncio.Queue[tuple[float, bytes | None]],
        sink: asyncio.StreamWriter,
    ) -> None:
        while True:
            due, data = await in_flight.get()
            if (wait := due - asyncio.get_running_loop().time()) > 0:
                await asyncio.sleep(wait)
            await self.passable(link)
            if data is None:
                raise ConnectionResetError
            if not data:
                with suppress(OSError):
                    sink.write_eof()
                return
            # A sink that has gone is reported by the other direction, once that is passable.
            if not sink.is_closing():
                sink.write(data)
