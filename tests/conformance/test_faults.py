"""The means by which faults are made real, tried on an echo server and small child processes."""

import asyncio
import os
import sys
import tempfile
import time
import unittest
from pathlib import Path

from harness.network import SERVER_HOST, Impairment, Relay, Route, free_ports, socket_at
from harness.process import Process

# Long enough for a message that is not held up to have arrived; on a slow machine the tests only prove less.
A_WHILE_S = 0.2


class Relaying(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        self.port = next(self.enterContext(free_ports()))
        self.received = asyncio.Queue()
        self.server = await asyncio.start_server(self.echo, SERVER_HOST, self.port)
        self.relay = Relay()
        self.relay.routes = [Route("127.0.1.1", self.port, "s1", lambda *_: "c1")]
        await self.relay.listen_for("s1")
        self.reader, self.writer = await asyncio.open_connection("127.0.1.1", self.port)
        self.writer.write(b"hello\n")
        await self.received.get()
        await self.reader.readline()

    async def asyncTearDown(self):
        self.writer.close()
        await self.relay.close()
        self.server.close()
        await asyncio.sleep(0.01)

    async def echo(self, reader, writer):
        try:
            while line := await reader.readline():
                self.received.put_nowait(line)
                writer.write(line)
        except ConnectionResetError:
            pass
        self.received.put_nowait("closed")
        writer.close()

    async def test_a_partition_holds_data_and_the_close_until_it_heals(self):
        partition = Impairment({("c1", "s1"), ("s1", "c1")})
        self.relay.impair(partition)
        self.writer.write(b"late\n")
        self.writer.close()
        await asyncio.sleep(A_WHILE_S)
        self.assertTrue(self.received.empty())
        self.relay.heal(partition)
        self.assertEqual([await self.received.get(), await self.received.get()], [b"late\n", "closed"])

    async def test_a_one_way_partition_holds_only_the_reply(self):
        self.relay.impair(Impairment({("s1", "c1")}))
        self.writer.write(b"ping\n")
        self.assertEqual(await self.received.get(), b"ping\n")
        with self.assertRaises(TimeoutError):
            await asyncio.wait_for(self.reader.readline(), A_WHILE_S)

    async def test_delays_add(self):
        for _ in range(2):
            self.relay.impair(Impairment({("c1", "s1")}, lambda: 0.1))
        sent = time.monotonic()
        self.writer.write(b"ping\n")
        await self.reader.readline()
        self.assertGreater(time.monotonic() - sent, 0.19)

    async def test_a_disconnect_resets_both_ends(self):
        self.relay.disconnect("c1")
        self.assertEqual(await self.received.get(), "closed")
        with self.assertRaises(ConnectionResetError):
            await self.reader.readline()

    async def test_a_caller_is_found_by_its_socket(self):
        own = self.writer.get_extra_info("socket")
        self.assertEqual(
            socket_at(own.getsockname(), own.getpeername()), os.readlink(f"/proc/self/fd/{own.fileno()}")
        )
        self.assertIsNone(socket_at((SERVER_HOST, self.port + 1), own.getpeername()))

    async def test_a_dead_server_refuses(self):
        self.relay.refuse_for("s1")
        with self.assertRaises(ConnectionRefusedError):
            await asyncio.open_connection("127.0.1.1", self.port)


class Processes(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        self.lines = asyncio.Queue()
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "node")
        self.process = Process("c1", folder, self.lines.put_nowait, self.lines.put_nowait)

    async def asyncTearDown(self):
        self.process.kill()
        self.process.reap()

    async def test_a_frozen_process_answers_only_when_thawed(self):
        self.process.start(["cat"])
        self.process.freeze(True)
        self.process.write("ping")
        await asyncio.sleep(A_WHILE_S)
        self.assertTrue(self.lines.empty())
        self.process.freeze(False)
        self.assertEqual(await self.lines.get(), "ping")

    async def test_a_kill_reaps_even_a_frozen_process(self):
        self.process.start(["cat"])
        pid = self.process.child.pid
        self.process.freeze(True)
        self.process.kill()
        self.process.reap()
        self.assertRaises(ProcessLookupError, os.kill, pid, 0)

    async def test_a_process_that_ends_by_itself_is_reported(self):
        self.process.start(["echo", "last words"])
        await self.lines.get()
        self.assertEqual(await self.lines.get(), "c1 ended by itself, after:\nlast words")

    async def test_a_clock_step_moves_only_that_processs_wall_clock(self):
        self.process.give_own_wall_clock()
        self.process.step_wall_clock(-7200)
        self.process.step_wall_clock(3600)
        self.process.start(
            [sys.executable, "-c", "import time; print(time.time(), time.monotonic()); input()"]
        )
        wall, monotonic = map(float, (await self.lines.get()).split())
        self.assertAlmostEqual(wall, time.time() - 3600, delta=60)
        self.assertAlmostEqual(monotonic, time.monotonic(), delta=60)
