"""The same scenario, protocol and seed give the same events in every build. `./dev pin` records them."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

PINNED = Path(__file__).with_name("digests.json")
LIBRARY = Path(__file__).resolve().parents[2] / "scenarios" / "library"
PROTOCOLS = ["redlock", "zookeeper", "etcd", "redis", "none"]


def run(arguments, *flags):
    command = [os.environ["LOCKSIM"], "run", *arguments.split(), "--json", *flags]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def chaos_runs():
    return [f"chaos --protocol {protocol} --seed {seed}" for protocol in PROTOCOLS for seed in (2, 3, 4)]


def measure():
    runs = sorted(path.stem for path in LIBRARY.glob("*.toml")) + chaos_runs()
    return {"model": run("baseline")["model"], "digests": {each: run(each)["digest"] for each in runs}}


class Digests(unittest.TestCase):
    maxDiff = None

    def test_they_are_as_pinned(self):
        self.assertEqual(measure(), json.loads(PINNED.read_text()))

    def test_tracing_changes_nothing(self):
        for each in chaos_runs()[::3]:
            self.assertEqual(run(each, "--trace", os.devnull), run(each))

    def test_seeds_differ(self):
        self.assertEqual(len({run(each)["digest"] for each in chaos_runs()}), len(chaos_runs()))


if __name__ == "__main__":
    json.dump(measure(), sys.stdout, indent=1)
    print()
