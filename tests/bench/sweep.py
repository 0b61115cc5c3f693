"""Times a sweep of TTL against quorum on all cores, and replays each row's lowest failing seeds."""
import json
import os
import resource
import shlex
import subprocess
import sys
import time
from typing import Any

SWEEP = "sweep chaos --vary lock.ttl=2s..20s:2s --vary cluster.quorum=2..5 --set cluster.servers=5"


def locksim(arguments: list[str]) -> Any:
    words = [os.environ["LOCKSIM"], *arguments, "--json"]
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


def main() -> int:
    start = time.monotonic()
    rows = locksim([*SWEEP.split(), "--no-checkpoint"])["rows"]
    wall = time.monotonic() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = [row for row in rows if row["status"] == "ok"]
    print(f"locksim {SWEEP}")
    print(f"{len(done)} of {len(rows)} rows, {sum(row['runs'] for row in done):,} runs, "
          f"{sum(row['metrics']['events'] for row in done):,} events")
    print(f"{wall:.1f} s on {os.cpu_count()} cores, {usage.ru_utime + usage.ru_stime:.1f} CPU-seconds")

    failures = [(name, found["replay"]) for row in done for name, found in row["properties"].items()
                if found["replay"]]
    wrong = [
        command for name, command in failures
        if locksim(shlex.split(command)[1:])["verdicts"][name] != "violated"
    ]
    print(f"{len(failures) - len(wrong)} of {len(failures)} lowest failing seeds reproduce under `run`")
    for command in wrong:
        print(f"does not reproduce: {command}")
    return 1 if wrong or len(done) < len(rows) else 0


if __name__ == "__main__":
    sys.exit(main())
