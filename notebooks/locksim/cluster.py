"""`sweep` or `risk` on a Dask cluster: each task is one `--shard`, and `locksim merge` joins them."""

from __future__ import annotations

import subprocess
import tempfile
import uuid
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TYPE_CHECKING

from locksim.command import Error, call, flags, output

if TYPE_CHECKING:
    from distributed import Client, Future

# Enough for the threads to finish together, and for a lost worker to cost little.
SHARDS_PER_THREAD = 4
# Of a shard whose process is killed by a signal, as for lack of memory.
TRIES = 3
POLL_S = 0.5


def sweep(client: Client, program: str, scenario: bytes, options: list[str], shards: int | None,
          merge_options: list[str]) -> bytes:
    return spread(client, [program, "sweep", *options, "--no-checkpoint"], scenario, shards, merge_options)


def spread(client: Client, words: list[str], scenario: bytes, shards: int | None,
           merge_options: list[str]) -> bytes:
    """Returns what `locksim merge` prints. `scenario` is a self-contained file's content."""
    from distributed import Event, as_completed, get_client

    if shards is None:
        shards = SHARDS_PER_THREAD * max(1, sum(client.nthreads().values()))
    if shards < 1:
        raise ValueError("shards must be at least 1")

    command = [*words, "/dev/stdin", "--jobs=1"]
    stop_name = f"locksim-stop-{uuid.uuid4()}"

    # Dask sends a nested function by value, so a worker needs neither this package nor the scenario file.
    def run_shard(shard: list[str]) -> subprocess.CompletedProcess[bytes]:
        stop = Event(stop_name, get_client())
        for _ in range(TRIES):
            with subprocess.Popen(command + shard, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE) as process, ThreadPoolExecutor(1) as thread:
                printed = thread.submit(process.communicate, scenario)
                try:
                    # Dask cannot cancel a task that has begun, so the task looks for itself.
                    while not wait([printed], POLL_S).done:
                        if stop.is_set():
                            raise CancelledError
                finally:
                    process.kill()
            if process.returncode >= 0:
                break
        return subprocess.CompletedProcess(process.args, process.returncode, *printed.result())

    futures = [client.submit(run_shard, flags(shard=f"{i + 1}/{shards}"), pure=False) for i in range(shards)]
    with tempfile.TemporaryDirectory() as folder:
        files = {future: Path(folder, f"{i + 1}.json") for i, future in enumerate(futures)}
        try:
            for future in as_completed(futures, loop=client.loop):
                files[future].write_bytes(output(_result(future, words[0])))
        except BaseException:
            Event(stop_name, client).set()
            raise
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
