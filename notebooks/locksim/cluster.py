"""A sweep on a Dask cluster: each task is one `locksim sweep --shard`, and `locksim merge` joins them."""

from __future__ import annotations

import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from locksim.command import Error, call, flags, output

if TYPE_CHECKING:
    from distributed import Client, Future

# Enough for the threads to finish together, and for a lost worker to cost little.
SHARDS_PER_THREAD = 4


def sweep(client: Client, program: str, scenario: bytes, options: list[str], shards: int | None,
          merge_options: list[str]) -> bytes:
    """Returns what `locksim merge` prints. `scenario` is a self-contained file's content."""
    from distributed import as_completed

    if shards is None:
        shards = SHARDS_PER_THREAD * max(1, sum(client.nthreads().values()))
    if shards < 1:
        raise ValueError("shards must be at least 1")

    # A task is a call of the standard library, so a worker needs neither this package nor the scenario file.
    command = [program, "sweep", "/dev/stdin", *options, "--jobs=1", "--no-checkpoint"]
    tasks = [partial(subprocess.run, command + flags(shard=f"{i + 1}/{shards}"), input=scenario,
                     capture_output=True) for i in range(shards)]
    futures = [client.submit(task, pure=False) for task in tasks]
    with tempfile.TemporaryDirectory() as folder:
        files = {future: Path(folder, f"{i + 1}.json") for i, future in enumerate(futures)}
        try:
            for future in as_completed(futures):
                files[future].write_bytes(output(_result(future, program)))
        finally:
            client.cancel(futures)
        return call("merge", *map(str, files.values()), *merge_options)


def _result(future: Future, program: str) -> subprocess.CompletedProcess[bytes]:
    try:
        done: subprocess.CompletedProcess[bytes] = future.result()
    except (FileNotFoundError, PermissionError) as error:
        raise Error(f"a worker cannot start {program}: {error.strerror}; "
                    "give its path there as worker_program") from None
    return done
