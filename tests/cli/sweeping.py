"""Small scenarios with known answers, and helpers for the commands that run many seeds."""
import csv
import io
import shlex

from support import CommandTest

# With Redlock, c2 gets in while c1 still works if c1's hold outlasts the TTL: a chance of exp(-ttl / 200ms).
OUTLAST = """
duration = "1s"
lock.ttl = "200ms"
cluster.servers = 1
redlock.retry = "2ms"
network.latency = "10us"

[[clients]]
hold = "exp(200ms)"
rounds = 1

[[clients]]
start = "1ms"
hold = "1ms"
rounds = 1
"""

# The holder is paused for 6 s, so a TTL well below that lets c2 in, and one well above does not.
PAUSE = """
title = "A pause"
duration = "14s"
lock.ttl = "4s"
zookeeper.tick = "500ms"

[[clients]]
start = "100ms"
hold = "500ms"
rounds = 1

[[clients]]
start = "200ms"
hold = "500ms"
rounds = 1

[[faults]]
kind = "pause"
on = "read"
for = "6s"
"""


class SweepingTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("outlast.toml", OUTLAST)
        self.write("pause.toml", PAUSE)

    def rows(self, *arguments, **options):
        return list(csv.DictReader(io.StringIO(self.locksim(*arguments, "--csv", "-", **options).stdout)))

    def replay(self, command):
        """The JSON result of a command that the program printed."""
        return self.json(*shlex.split(command, comments=True)[1:])

    def commands_in(self, text):
        return [line.strip() for line in text.splitlines() if " run " in line and " --seed " in line]
