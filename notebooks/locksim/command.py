"""Builds locksim's command lines, and runs them."""

import os
import subprocess
from collections.abc import Container, Iterable, Mapping
from datetime import timedelta

Path = str | os.PathLike[str]
Value = str | bool | int | float | timedelta
Settings = Mapping[str, Value]
# For each key: a list of values, or one text such as "2s..20s:2s".
Variations = Mapping[str, Value | Iterable[Value]]


class Error(Exception):
    """locksim could not be started, refused its input or failed. The message is its own."""


def program() -> str:
    return os.environ.get("LOCKSIM") or "locksim"


def anchored_program() -> str:
    """For a process with another working folder."""
    return os.path.abspath(program()) if os.path.dirname(program()) else program()


def text(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    return str(value).lower() if isinstance(value, bool) else str(value)


def listed(values: object) -> str:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return ",".join(map(text, values))
    return text(values)


def flags(**values: object) -> list[str]:
    """--name=value for each value that is not None; for a mapping, --name=KEY=VALUE for each key."""
    words = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            words += [f"{flag}={key}={listed(each)}" for key, each in value.items()]
        elif value is not None:
            words.append(f"{flag}={listed(value)}")
    return words


def operand(scenario: Path) -> str:
    """A built-in name or a path, in a form that cannot be taken for a flag."""
    name = os.fspath(scenario)
    return os.path.join(os.curdir, name) if name.startswith("-") else name


def output(done: subprocess.CompletedProcess[bytes], good: Container[int] = (0,)) -> bytes:
    if done.returncode not in good:
        raise Error(done.stderr.decode(errors="replace").strip() or f"locksim ended with {done.returncode}")
    return done.stdout


def call(*words: str, good: Container[int] = (0,)) -> bytes:
    """What the command prints. Raises Error unless its exit status is among `good`."""
    try:
        done = subprocess.run([program(), *words], stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise Error(f"cannot start {program()}: {error.strerror}; set LOCKSIM to its path") from None
    return output(done, good)
