"""A lock client on libpq, driven by the line protocol of harness/client.py.

Usage: client.py OPTIONS_AS_JSON
"""

import json
import os
import random
import select
import sys
import time
from typing import Any

import psycopg2
from psycopg2.extensions import POLL_OK, POLL_READ

TIMEOUT_S = 10
# What takes each kind of lock, and what gives it back.
STATEMENTS = {
    "session": ("SELECT pg_advisory_lock(1)", "SELECT pg_advisory_unlock(1)"),
    "transaction": ("BEGIN; SELECT pg_advisory_xact_lock(1)", "COMMIT"),
    "row": ("BEGIN; SELECT 1 FROM locks FOR UPDATE", "COMMIT"),
    "lease": (
        "UPDATE locks SET owner = %(me)s, expires = clock_timestamp() + %(ttl)s, token = token + 1 "
        "WHERE owner IS NULL OR owner = %(me)s OR expires < clock_timestamp() RETURNING token",
        "UPDATE locks SET owner = NULL WHERE owner = %(me)s RETURNING token",
    ),
}
RENEW = "UPDATE locks SET expires = clock_timestamp() + %(ttl)s WHERE owner = %(me)s RETURNING token"


def say(*words: object) -> None:
    print(*words, flush=True)


class Locker:
    def __init__(self, connection: str, lock: str, ttl_s: float, watch: bool, heartbeat_s: float) -> None:
        self.address, self.ttl_s, self.watches, self.heartbeat_s = connection, ttl_s, watch, heartbeat_s
        self.leases = lock == "lease"
        self.take, self.give_back = STATEMENTS[lock]
        self.connection: Any = None
        self.me = self.new_owner()
        self.held = False
        self.deadline = float("inf")
        self.period = ttl_s / 3 if self.leases else heartbeat_s
        self.tick = time.monotonic() + random.uniform(0, self.period)

    @staticmethod
    def new_owner() -> str:
        return os.urandom(8).hex()

    def wait(self, timeout_s: float | None) -> None:
        end = None if timeout_s is None else time.monotonic() + timeout_s
        while (state := self.connection.poll()) != POLL_OK:
            left = None if end is None else max(0, end - time.monotonic())
            sockets = ([self.connection], []) if state == POLL_READ else ([], [self.connection])
            if not any(select.select(*sockets, [], left)):
                raise psycopg2.OperationalError("timeout")

    def run(self, statement: str | None, timeout_s: float | None) -> list[Any] | None:
        """The rows, or None if the connection has failed."""
        try:
            if self.connection is None:
                self.connection = psycopg2.connect(self.address, async_=True)
                self.wait(TIMEOUT_S)
            if statement is None:
                return []
            cursor = self.connection.cursor()
            cursor.execute(statement, {"me": self.me, "ttl": f"{self.ttl_s} s"})
            self.wait(timeout_s)
            return cursor.fetchall() if cursor.description else []
        except psycopg2.Error:
            self.disconnect()
            return None

    def disconnect(self) -> None:
        if self.connection is not None:
            self.connection.close()
        self.connection = None

    def lose(self) -> None:
        self.held = False
        say("lost")

    def on_tick(self) -> None:
        sent = time.monotonic()
        if not self.leases:
            if self.run("SELECT 1", self.heartbeat_s) is None:
                self.lose()
        elif rows := self.run(RENEW, min(TIMEOUT_S, self.deadline - sent)):
            self.deadline = sent + self.ttl_s
        elif rows is not None:
            self.lose()

    def await_command(self) -> None:
        """Meanwhile it does what a library's own thread would."""
        while self.held:
            now = time.monotonic()
            if now >= self.deadline:
                return self.lose()
            if self.period and now >= self.tick:
                self.tick += ((now - self.tick) // self.period + 1) * self.period
                self.on_tick()
                continue
            watched = [self.connection] if self.watches and not self.leases else []
            left = min(self.tick, self.deadline) - now if self.period else None
            ready, _, _ = select.select([sys.stdin, *watched], [], [], left)
            if sys.stdin in ready:
                return
            if ready:  # The server says nothing unasked but its last words.
                self.disconnect()
                self.lose()

    def open(self, _via: str) -> None:
        while self.run(None, None) is None:
            time.sleep(0.1)
        say("opened")

    def acquire(self) -> None:
        sent = time.monotonic()
        rows = self.run(self.take, TIMEOUT_S if self.leases else None)
        if not rows:
            return say("failed", 1)
        self.held = True
        if self.leases:
            self.deadline, self.tick = sent + self.ttl_s, time.monotonic() + self.period
        elif self.period:
            self.tick += ((time.monotonic() - self.tick) // self.period + 1) * self.period
        say("granted", 1, rows[0][0] if self.leases else "")

    def check(self) -> None:
        say("checked", str(self.held).lower())

    def release(self) -> None:
        if self.leases or self.connection is not None:
            self.run(self.give_back, TIMEOUT_S if self.leases else None)
        self.held, self.me = False, self.new_owner()
        say("released")

    def close(self) -> None:
        self.disconnect()
        sys.exit()


def main() -> None:
    locker = Locker(**json.loads(sys.argv[1]))
    say("started")
    # The harness awaits each answer, so no second line can be left in the buffer where select misses it.
    for line in sys.stdin:
        command, *arguments = line.split()
        getattr(locker, command)(*arguments)
        locker.await_command()


if __name__ == "__main__":
    main()
