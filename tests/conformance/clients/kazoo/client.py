"""A lock client on kazoo's Lock, driven by the line protocol of harness/client.py.

Usage: client.py SESSION_TIMEOUT_MS CONNECT_STRING WANTS_TOKEN
"""

import logging
import random
import sys
from typing import Any

from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import KazooException

LOCK_PATH = "/lock"


def say(*words: object) -> None:
    """In one write, since the library's threads speak too."""
    sys.stdout.write(" ".join(map(str, words)) + "\n")


class Locker:
    def __init__(self, timeout_ms: str, hosts: str, wants_token: str) -> None:
        self.timeout_s, self.hosts = int(timeout_ms) / 1000, hosts.split(",")
        self.wants_token = wants_token == "True"
        self.granted_timeout_s = 0.0
        self.requests = 0
        self.held = False

    def observe(self) -> None:
        """Wraps two of the library's own methods, to learn what it keeps to itself."""
        connection = self.client._connection
        connect, submit = connection._connect, connection._submit

        def on_connect(host: str, address: str, port: int) -> Any:
            timeouts_ms = connect(host, address, port)
            self.granted_timeout_s = round(timeouts_ms[0] * 1.5) / 1000  # A read gets two thirds of it.
            say("server", f"{address}:{port}")
            return timeouts_ms

        def on_submit(request: object, timeout: float, xid: int | None = None) -> Any:
            self.requests += xid is not None and xid > 0  # Connects and pings have none of their own.
            return submit(request, timeout, xid)

        connection._connect, connection._submit = on_connect, on_submit

    def on_state(self, state: str) -> None:
        say("note", state)
        if state != KazooState.CONNECTED and self.held:
            self.held = False
            say("lost")

    def open(self, via: str) -> None:
        random.shuffle(self.hosts)
        self.hosts.sort(key=lambda host: host != via)
        self.client = KazooClient(",".join(self.hosts), timeout=self.timeout_s, randomize_hosts=False)
        self.observe()
        self.client.add_listener(self.on_state)
        self.client.start()
        self.client.randomize_hosts = True  # The default, now that the first server is chosen.
        self.client.ensure_path(LOCK_PATH)
        say("opened", self.granted_timeout_s)

    def acquire(self) -> None:
        before = self.requests
        self.lock = self.client.Lock(LOCK_PATH)
        self.lock.assured_path = True  # By `open`.
        try:
            self.held = self.lock.acquire()
        except KazooException as error:
            return say("failed", self.requests - before, type(error).__name__)
        requests, node = self.requests - before, f"{LOCK_PATH}/{self.lock.node}"
        say("claim", node)
        # The recipe does not return the node's czxid: it costs one more request.
        stat = self.client.retry(self.client.exists, node) if self.wants_token else None
        say("granted", requests, stat.czxid if stat else "")

    def check(self) -> None:
        say("checked", str(self.held).lower())

    def release(self) -> None:
        self.held = False
        try:
            self.lock.release()
        except KazooException as error:
            say("note release:", type(error).__name__)
        say("released")

    def close(self) -> None:
        self.client.stop()
        self.client.close()
        sys.exit()


def main() -> None:
    logging.disable(logging.WARNING)
    locker = Locker(*sys.argv[1:])
    say("started")
    for line in sys.stdin:
        command, *arguments = line.split()
        getattr(locker, command)(*arguments)


if __name__ == "__main__":
    main()
