import logging
import os
import signal
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from distributed import Client, LocalCluster

from support import PROGRAM, command, locksim

SCENARIO = """
duration = "20s"

[[clients]]
count = 3

[[faults]]
kind = "pause"
target = "each-client"
every = "exp(5s)"
for = "samples(pauses.txt)"
"""

# Notes each shard that starts, and holds shard 4 up the first time, so that the kill surely comes midway.
GATE = """#!/bin/sh
cd "$(dirname "$0")"
echo "$*" >> started
case "$*" in *--shard=4/*)
  if mkdir gate 2> /dev/null; then
    echo "$PPID" > pid && mv pid worker
    while kill -0 "$PPID" 2> /dev/null && [ -e gate ]; do sleep 0.1; done
    exit 9
  fi
esac
exec "$LOCKSIM" "$@"
"""

# Dies by a signal the first time.
KILLED_ONCE = """#!/bin/sh
mkdir "$0.killed" 2> /dev/null && kill -9 $$
exec "$LOCKSIM" "$@"
"""

# Shard 1 would run for a minute, and shard 2 fails once that has begun.
ONE_FAILS = """#!/bin/sh
case "$*" in *--shard=1/*) echo $$ > "$0.pid" && exec sleep 60; esac
until [ -s "$0.pid" ]; do sleep 0.1; done
echo refused >&2
exit 2
"""


class Cluster(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.cluster = cls.enterClassContext(LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0", local_directory=str(cls.folder),
            silence_logs=logging.CRITICAL))
        cls.client = cls.enterClassContext(Client(cls.cluster, set_as_default=False))
        cls.scenario = cls.folder / "scenario.toml"
        cls.scenario.write_text(SCENARIO)
        (cls.folder / "pauses.txt").write_text("10ms\n200ms\n3s\n")

    def script(self, name, text):
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o755)
        return str(path)

    def test_the_csv_is_the_same_though_a_worker_is_killed_midway(self):
        gate, csv, victim = self.script("gate.sh", GATE), self.folder / "out.csv", self.folder / "worker"
        workers = set(self.client.run(os.getpid).values())
        with ThreadPoolExecutor(1) as thread:
            sweep = thread.submit(locksim.sweep, self.scenario, {"lock.ttl": "2s..6s:2s"}, seeds=20, csv=csv,
                                  settings={"clients.1.hold": "300ms"}, client=self.client, shards=7,
                                  worker_program=gate)
            while not victim.exists() and not sweep.done():
                time.sleep(0.05)
            self.assertIn(int(victim.read_text()), workers)
            os.kill(int(victim.read_text()), signal.SIGKILL)
            frame = sweep.result()
        # Its nanny starts another.
        self.client.wait_for_workers(2)

        self.assertEqual((self.folder / "started").read_text().count("--shard=4/7"), 2)
        self.assertGreater(frame.mutual_exclusion_violated.sum(), 0)
        self.assertEqual(csv.read_bytes(), command("sweep", self.scenario, "--vary=lock.ttl=2s..6s:2s",
                                                   "--seeds=20", "--set=clients.1.hold=300ms", "--csv=-"))

    def test_a_sweep_that_stops_early_is_the_same_too(self):
        options = {"vary": {"lock.ttl": ["2s", "5s"]}, "protocols": "redlock", "seeds": 300, "precision": 0.2}
        here = locksim.sweep(self.scenario, **options)
        self.assertTrue(locksim.sweep(self.scenario, client=self.client, **options).equals(here))
        self.assertLess(here.runs.max(), 300)

    def test_a_workers_refusal_reaches_the_caller(self):
        with self.assertRaisesRegex(locksim.Error, "lock.ttl"):
            locksim.sweep("baseline", {"lock.tll": "1s,2s"}, client=self.client)
        with self.assertRaisesRegex(locksim.Error, "worker_program"):
            locksim.sweep("baseline", {"lock.ttl": "1s"}, client=self.client,
                          worker_program=PROGRAM + ".absent")

    def test_a_shard_whose_process_is_killed_is_run_again_but_not_for_ever(self):
        options = {"vary": {"lock.ttl": "2s"}, "protocols": "redlock", "seeds": 4, "shards": 2}
        frame = locksim.sweep(self.scenario, client=self.client, **options,
                              worker_program=self.script("once.sh", KILLED_ONCE))
        self.assertTrue((self.folder / "once.sh.killed").exists())
        self.assertEqual(list(frame.runs), [4])
        with self.assertRaisesRegex(locksim.Error, "-9"):
            locksim.sweep(self.scenario, client=self.client, **options,
                          worker_program=self.script("always.sh", "#!/bin/sh\nkill -9 $$\n"))

    def test_a_sweep_that_ends_early_kills_the_shards_that_are_running(self):
        with self.assertRaisesRegex(locksim.Error, "refused"):
            locksim.sweep(self.scenario, {"lock.ttl": "2s"}, client=self.client, shards=2,
                          worker_program=self.script("fails.sh", ONE_FAILS))
        shard = Path("/proc", (self.folder / "fails.sh.pid").read_text().strip())
        deadline = time.monotonic() + 30
        while shard.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertFalse(shard.exists())
