"""The harness reads what locksim reads, and refuses by name what it cannot make real."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from random import Random
from statistics import quantiles

from harness.errors import Refused
from harness.model import Model
from harness.quantities import distribution, duration
from harness.reading import read_scenario, with_settings

DOCUMENT = {"clients": [{"count": 2}], "faults": [{"kind": "pause", "target": "holder", "at": "1s"}]}


def read(protocol, *settings):
    return read_scenario(with_settings(DOCUMENT, settings), protocol)


class Reading(unittest.TestCase):
    def test_settings_reach_tables_counted_from_one(self):
        scenario = read(
            "etcd",
            "lock.ttl=1.5m",
            "clients.1.count=3",
            "faults.1.for=250ms",
            "etcd.version=3.4",
            "clients.1.name=worker",
            "faults.1.target=s2",
        )
        self.assertEqual(
            [(client.name, client.ttl) for client in scenario.clients],
            [("worker1", 90), ("worker2", 90), ("worker3", 90)],
        )
        self.assertEqual((scenario.faults[0].target, scenario.faults[0].lasts(Random())), (("s2",), 0.25))
        self.assertEqual(scenario.system.version, "3.4")

    def test_durations(self):
        self.assertEqual([duration(text) for text in (0, "-30s", "2 h")], [0, -30, 7200])
        self.assertRaises(Refused, duration, 5)

    def test_samples_are_drawn_as_listed(self):
        draw, random = distribution("samples([1ms, 2s])"), Random(1)
        self.assertEqual({draw(random) for _ in range(50)}, {0.001, 2})

    def test_a_lognormal_is_given_by_its_median_and_99th_percentile(self):
        draw, random = distribution("lognormal(1s, 4s)"), Random(1)
        percentiles = quantiles([draw(random) for _ in range(20000)], n=100)
        self.assertAlmostEqual(percentiles[49], 1, delta=0.03)
        self.assertAlmostEqual(percentiles[98], 4, delta=0.2)

    def test_what_cannot_be_made_real_is_refused_by_name(self):
        for protocol, setting in [
            ("redlock", "faults.1.kind=power-loss"),
            ("zookeeper", "faults.1.kind=clock-drift"),
            ("etcd", "faults.1.kind=slow-disk"),
            ("etcd", "faults.1.kind=clock-step"),
            ("etcd", "faults.1.target=resource"),
            ("etcd", "faults.1.on=request"),
            ("etcd", "faults.1.rate=2"),
            ("etcd", "network.loss=0.1"),
            ("etcd", "network.latency=5ms"),
            ("etcd", "disk.fsync=1s"),
            ("etcd", "cluster.quorum=all"),
            ("etcd", "cluster.servers=51"),
            ("etcd", "clients.1.mode=read"),
            ("etcd", "clients.1.count=1000"),
            ("etcd", "lock.count=2"),
            ("etcd", "duration=2d"),
            ("redlock", "redlock.client=textbook"),
            ("redlock", "redlock.drift_factor=0.5"),
            ("zookeeper", "zookeeper.client=java"),
            ("zookeeper", "cluster.servers=1"),
        ]:
            with self.subTest(setting), self.assertRaises(Refused) as refusal:
                read(protocol, setting)
            key, _, value = setting.partition("=")
            self.assertIn(f'{key} = "{value}" cannot be made real', str(refusal.exception))

    def test_another_protocols_table_does_not_matter(self):
        self.assertEqual(read("etcd", "redlock.client=textbook").system, read("etcd").system)


class Command(unittest.TestCase):
    def refusal(self, *arguments):
        done = subprocess.run(
            [sys.executable, "-B", "-m", "harness", *arguments],
            capture_output=True,
            text=True,
            env={**os.environ, "PYTHONPATH": str(Path(__file__).resolve().parent)},
        )
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        return done.stderr

    def test_a_built_in_scenario_with_a_power_loss_is_refused(self):
        self.assertIn(
            'faults.1.kind = "power-loss" cannot be made real',
            self.refusal("gc-pause", "--protocol", "redlock", "--set", "faults.1.kind=power-loss"),
        )

    def test_bad_input_gets_locksims_own_message(self):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "typo.toml")
            file.write_text('[lock]\ntll = "5s"\n[[clients]]\n')
            self.assertRegex(self.refusal(str(file)), r"(?s)typo\.toml.*tll.*ttl")

    def test_loose_spelling_is_read_as_locksim_reads_it(self):
        model = Model(Path(os.environ["LOCKSIM"]))
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "loose.toml")
            file.write_text(
                '[redlock]\nextend = "no"\n[[clients]]\ncount = "2"\nhold = "samples(holds.txt)"\n'
            )
            Path(folder, "holds.txt").write_text("1.5s\n")
            scenario = model.restated(
                str(file), "redlock", ["lock.ttl=4 s"], Path(folder, "plain.toml")
            ).scenario()
        self.assertIs(scenario.system.extend, False)
        self.assertEqual([(client.ttl, client.hold(Random())) for client in scenario.clients], [(4, 1.5)] * 2)

    def test_only_the_suite_as_it_stands_is_recorded(self):
        self.assertIn("no --set", self.refusal("etcd/holder-killed-1", "--record", "--set", "lock.ttl=3s"))
