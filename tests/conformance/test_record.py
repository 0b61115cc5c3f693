"""Holds the model to the recorded real trials. Needs the simulator (LOCKSIM), but no server."""

import os
import unittest
from collections import Counter
from pathlib import Path

from harness.model import Model
from harness.properties import longest_overlap, longest_stall
from harness.record import known_misses, recorded, suite
from harness.systems import DEFAULT_PROTOCOLS

CASES = {case.name: case for case in suite()}


def misses_of(model, case):
    return model.against(case, recorded(case)).misses()


class ModelAgainstRecord(unittest.TestCase):
    def test_the_model_misses_only_what_is_listed(self):
        model = Model(Path(os.environ["LOCKSIM"]))
        for case in suite():
            with self.subTest(case.name):
                unlisted = {
                    figure: problems
                    for figure, problems in misses_of(model, case).items()
                    if (case.name, figure) not in known_misses()
                }
                self.assertEqual(unlisted, {}, f"see: ./dev conformance --replay {case.name}")

    def test_an_etcd_whose_new_leader_does_not_refresh_leases_is_rejected(self):
        planted = Model(Path(os.environ["LOCKSIM_PLANTED"], "etcd-no-promotion-refresh"))
        for name in ("etcd/holder-then-leader-killed-1", "etcd/holder-then-leader-killed-2"):
            with self.subTest(name):
                self.assertNotIn((name, "handover"), known_misses())
                self.assertIn("handover", misses_of(planted, CASES[name]))

    def test_the_verdict_on_overlap_is_the_simulators_own(self):
        model = Model(Path(os.environ["LOCKSIM"]))
        case = CASES["etcd/holder-cut-off-1"]
        runs = model.histories(case, recorded(case).header["versions"], 30)
        verdicts = [run["verdicts"]["mutual_exclusion"] == "violated" for run in runs]
        self.assertEqual(set(verdicts), {True, False})
        self.assertEqual(
            verdicts, [longest_overlap(run["grants"], case.scenario().duration) > 0 for run in runs]
        )


class Record(unittest.TestCase):
    def test_each_system_has_eight_cases_with_ten_trials(self):
        self.assertEqual([case.name for case in suite() if len(recorded(case).trials) < 10], [])
        self.assertGreaterEqual(min(Counter(case.protocol for case in suite()).values()), 8)

    def test_the_first_three_systems_have_six_scenarios_at_two_settings(self):
        settings = Counter((case.protocol, case.file.stem) for case in suite())
        scenarios = Counter(protocol for (protocol, _), count in settings.items() if count >= 2)
        self.assertGreaterEqual(min(scenarios[protocol] for protocol in DEFAULT_PROTOCOLS), 6)

    def test_the_recorded_verdicts_follow_from_the_recorded_grants(self):
        for case in suite():
            scenario = case.scenario()
            for trial in recorded(case).trials:
                overlap = longest_overlap(trial["grants"], scenario.duration)
                stall = longest_stall(trial["grants"], trial["faults"], scenario.duration)
                self.assertEqual(trial["verdicts"]["mutual_exclusion"] == "violated", overlap > 0, case.name)
                self.assertEqual(
                    trial["verdicts"]["progress"] == "violated", stall > scenario.max_stall, case.name
                )

    def test_every_fault_fired_in_every_trial(self):
        for case in suite():
            scenario = case.scenario()
            firings = sum(
                len(scenario.servers) if fault.kind == "rolling-restart" else 1 for fault in scenario.faults
            )
            for trial in recorded(case).trials:
                self.assertEqual(len(trial["faults"]), firings, case.name)

    def test_known_misses_name_cases_of_the_suite(self):
        self.assertLessEqual({case for case, _ in known_misses()}, set(CASES))
