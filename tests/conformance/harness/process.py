"""One node's operating-system process: started, frozen and killed by its pid, with all that it has forked."""

import asyncio
import os
import signal
import struct
import subprocess
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from . import tools


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):  # It has gone meanwhile.
        for thread in os.listdir(f"/proc/{pid}/task"):
            children += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return [each for child in children for each in (child, *descendants(child))]


def has_open(pid: int, link: str) -> bool:
    """Whether one of its descriptors is `link`, such as `socket:[INODE]`. The newest are read first."""
    with suppress(OSError):  # It has gone meanwhile.
        for descriptor in reversed(os.listdir(f"/proc/{pid}/fd")):
            with suppress(FileNotFoundError):
                if os.readlink(f"/proc/{pid}/fd/{descriptor}") == link:
                    return True
    return False


class Process:
    def __init__(
        self, name: str, folder: Path, on_line: Callable[[str], None], on_exit: Callable[[str], None]
    ) -> None:
        """`on_line` gets each line of output; `on_exit` gets a message if the process ends by itself."""
        self.name, self.folder = name, folder
        self.on_line, self.on_exit = on_line, on_exit
        self.child: subprocess.Popen[bytes] | None = None
        self.dying: list[subprocess.Popen[bytes]] = []
        self.last_lines: deque[str] = deque(maxlen=15)
        self.unread = b""
        self.frozen = False
        self.hurried = False
        self.on_stopped: Callable[[], None] | None = None  # Set while it is expected to end.
        self.clock_offset_s = 0.0
        self.env = {key: os.environ[key] for key in ("PATH", "JAVA_HOME") if key in os.environ}
        folder.mkdir()

    def start(self, command: Sequence[str]) -> None:
        self.reap()
        # setpriv has the kernel kill the child even if the harness itself is killed. Its own process group
        # keeps Ctrl-C from it, and is never orphaned under the harness, which would undo a SIGSTOP.
        self.child = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command],
            cwd=self.folder,
            env=self.env,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0,
        )
        assert self.child.stdout
        self.unread = b""
        asyncio.get_running_loop().add_reader(self.child.stdout, self.read, self.child.stdout.fileno())
        self.freeze(self.frozen)
        if self.hurried:
            self.hurry()

    def read(self, pipe: int) -> None:
        data = os.read(pipe, 65536)
        if not data:
            on_stopped = self.on_stopped
            self.kill()
            if on_stopped:
                on_stopped()
            else:
                self.on_exit("\n".join([f"{self.name} ended by itself, after:", *self.last_lines]))
            return
        *lines, self.unread = (self.unread + data).split(b"\n")
        for line in lines:
            self.last_lines.append(line.decode(errors="replace"))
            self.on_line(self.last_lines[-1])

    def write(self, line: str) -> None:
        assert self.child and self.child.stdin
        with suppress(BrokenPipeError):  # `read` reports the exit.
            self.child.stdin.write(line.encode() + b"\n")

    def hurry(self) -> None:
        """Where allowed, puts it and its restarts ahead of the clusters that are only starting up."""
        self.hurried = True
        if self.child:
            with suppress(PermissionError):
                os.setpriority(os.PRIO_PGRP, self.child.pid, -15)

    def freeze(self, frozen: bool) -> None:
        self.frozen = frozen
        self.signal_all(signal.SIGSTOP if frozen else signal.SIGCONT)

    def pids(self) -> list[int]:
        return [self.child.pid, *descendants(self.child.pid)] if self.child else []

    def signal_all(self, number: int) -> None:
        for pid in self.pids():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill(self) -> None:
        self.signal_all(signal.SIGKILL)
        child, self.child, self.on_stopped = self.child, None, None
        if child:
            assert child.stdout
            asyncio.get_running_loop().remove_reader(child.stdout)
            self.dying.append(child)

    def reap(self) -> None:
        """Waits until what was killed has gone, and with it its ports and its hold on files."""
        while self.dying:
            with self.dying.pop():  # Closes the pipes and waits.
                pass

    def give_own_wall_clock(self) -> None:
        offset = self.folder / "wall-clock-offset"
        offset.write_bytes(struct.pack("q", 0))
        self.env |= {"LD_PRELOAD": str(tools.wall_clock_library()), "WALL_CLOCK_OFFSET": str(offset)}

    def step_wall_clock(self, by_s: float) -> None:
        self.clock_offset_s += by_s
        with open(self.env["WALL_CLOCK_OFFSET"], "r+b") as offset:
            offset.write(struct.pack("q", round(self.clock_offset_s * 1e9)))
