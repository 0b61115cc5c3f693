import json
import os
import tempfile
import unittest
from datetime import timedelta
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from support import command, locksim


class Run(unittest.TestCase):
    def test_summary_is_the_commands_result(self):
        result = json.loads(command("run", "gc-pause", "--protocol=etcd", "--seed=7", "--json"))
        row = locksim.run("gc-pause", protocol="etcd", seed=7).iloc[0]
        self.assertEqual((row.digest, row.seed, row.mutual_exclusion), (result["digest"], 7, "violated"))
        self.assertEqual(row.grants, result["metrics"]["grants"])

    def test_tables(self):
        grants = locksim.run("redlock-one-server", table="grants")
        self.assertEqual(list(grants.client), ["c1", "c2"])
        self.assertLess(grants.granted_s[1], grants.ended_s[0])
        self.assertTrue(grants.token.isna().all())
        self.assertEqual(locksim.run("redlock-one-server", table="violations").cause[0], "double_grant")
        self.assertEqual(locksim.run("redlock-one-server", table="faults").by_s[0], 15)

    def test_a_table_without_rows_has_its_columns(self):
        violations = locksim.run("baseline", table="violations")
        self.assertEqual((len(violations), violations.at_s.dtype), (0, float))

    def test_settings_take_python_values(self):
        typed = {"lock.ttl": timedelta(seconds=2.5), "redlock.extend": True, "cluster.servers": np.int64(3)}
        written = {"lock.ttl": "2.5s", "redlock.extend": "true", "cluster.servers": "3"}
        typed, written, plain = (locksim.run("baseline", settings=each) for each in (typed, written, {}))
        self.assertEqual(typed.effective_ttl_s[0], 2.5)
        self.assertEqual(typed.digest[0], written.digest[0])
        self.assertNotEqual(typed.digest[0], plain.digest[0])

    def test_a_file_with_an_awkward_name(self):
        with tempfile.TemporaryDirectory() as folder:
            self.addCleanup(os.chdir, os.getcwd())
            os.chdir(folder)
            path = Path("-my plan; é.toml")
            path.write_bytes(command("show", "baseline"))
            self.assertEqual(locksim.run(path).digest[0], locksim.run("baseline").digest[0])

    def test_bad_input_raises_locksims_message(self):
        with self.assertRaisesRegex(locksim.Error, "lock.ttl"):
            locksim.run("baseline", settings={"lock.tll": "5s"})
        with self.assertRaisesRegex(locksim.Error, "unit"):
            locksim.run("baseline", settings={"lock.ttl": 5})
        with self.assertRaisesRegex(ValueError, "grants"):
            locksim.run("baseline", table="grant")

    def test_a_missing_program_is_named(self):
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, LOCKSIM=f"{folder}/absent"):
            with self.assertRaisesRegex(locksim.Error, "absent.*LOCKSIM"):
                locksim.run("baseline")


class Tables(unittest.TestCase):
    def test_compare_has_a_row_for_each_protocol(self):
        frame = locksim.compare("baseline", protocols=["redlock", "none"], seeds=5).set_index("protocol")
        self.assertEqual(frame.mutual_exclusion_violated.to_dict(), {"redlock": 0, "none": 5})
        self.assertTrue(frame.consensus_violated.isna().all())

    def test_sweep_saves_the_commands_csv(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "out.csv")
            saved = locksim.sweep("gc-pause", {"lock.ttl": ["5s", "40s"]}, seeds=3, csv=path)
            self.assertEqual(path.read_bytes(),
                             command("sweep", "gc-pause", "--vary=lock.ttl=5s,40s", "--seeds=3", "--csv=-"))
        pd.testing.assert_frame_equal(saved, locksim.sweep("gc-pause", {"lock.ttl": "5s,40s"}, seeds=3))
        self.assertEqual(list(saved["lock.ttl"]), [5, 40] * 3)

    def test_a_row_that_cannot_run_keeps_its_place(self):
        frame = locksim.sweep("baseline", {"cluster.quorum": range(5, 7)}, protocols="redlock", seeds=2)
        self.assertEqual([status == "ok" for status in frame.status], [True, False])
        self.assertTrue(pd.isna(frame.mutual_exclusion_violated[1]))

    def test_a_failing_seed_stays_exact_and_replays(self):
        frame = locksim.sweep("redlock-one-server", {"faults.1.by": ["-15s", "15s"]}, protocols="redlock",
                              seeds=1, first_seed=2**53 - 1)
        self.assertEqual(list(frame["faults.1.by"]), [-15, 15])
        self.assertTrue(pd.isna(frame.mutual_exclusion_seed[0]))
        self.assertEqual(frame.mutual_exclusion_seed[1], 2**53 - 1)
        replay = locksim.run("redlock-one-server", seed=frame.mutual_exclusion_seed[1])
        self.assertEqual(replay.mutual_exclusion[0], "violated")

    def test_advice_puts_its_pick_first(self):
        frame = locksim.advise("gc-pause", "data_integrity<20%", protocols="redlock",
                               vary={"lock.ttl": ["5s", "40s"]}, seeds=30)
        self.assertEqual(list(frame["lock.ttl"]), [40, 5])
        self.assertEqual(frame.data_integrity_violated[0], 0)

    def test_advice_that_nothing_qualifies_is_a_result(self):
        frame = locksim.advise("gc-pause", ["data_integrity<20%"], protocols="redlock",
                               vary={"lock.ttl": ["2s", "5s"]}, seeds=30)
        self.assertEqual(list(frame.alternative[:3]), [False, False, True])
