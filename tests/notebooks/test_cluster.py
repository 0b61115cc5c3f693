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


class Cluster(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.cluster = cls.enterClassContext(LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0", local_directory=str(cls.folder),
            silence_logs=logging.CRITICAL))
        cls.client = cls.enterClassContext(Client(cls.cluster))
        cls.scenario = cls.folder / "scenario.toml"
        cls.scenario.write_text(SCENARIO)
        (cls.folder / "pauses.txt").write_text("10ms\n200ms\n3s\n")

    def test_the_csv_is_the_same_though_a_worker_is_killed_midway(self):
        gate, csv, victim = self.folder / "gate.sh", self.folder / "out.csv", self.folder / "worker"
        gate.write_text(GATE)
        gate.chmod(0o755)
        workers = set(self.client.run(os.getpid).values())
        with ThreadPoolExecutor(1) as thread:
            sweep = thread.submit(locksim.sweep, self.scenario, {"lock.ttl": "2s..6s:2s"}, seeds=20, csv=csv,
                                  settings={"clients.1.hold": "300ms"}, client=self.client, shards=7,
                                  worker_program=str(gate))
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
