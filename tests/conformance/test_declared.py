"""A result says that a part was never compared with the real system exactly if no recorded case has it."""

import json
import os
import re
import unittest
from functools import cache
from pathlib import Path

from harness.errors import Refused
from harness.model import Model
from harness.reading import with_settings
from harness.record import TWO_SIDED, faults_played, recorded, suite
from harness.systems import SYSTEMS

MODEL = Model(Path(os.environ["LOCKSIM"]))
SETTINGS = {each["key"]: each for each in json.loads(MODEL.output_of("settings", "--json"))}
NOTE = "Never compared with the real system: "

NEEDS = {"clock-drift": "rate=2", "restore": "backup_at=0s"}
NEEDS |= dict.fromkeys(("delay", "slow-disk", "clock-step", "rolling-restart"), "by=100ms")
POLICIES = ("renew=false", "renew_every=1s", "renew_after_error=false", "lease_per_acquire=true",
            "give_up_after=5s", "unlock=once", "retries=1")


def settings_of(case):
    return [*case.settings, *SYSTEMS[case.protocol].model_settings(recorded(case).header["versions"])]


def documents(protocol):
    cases = [case for case in suite() if case.protocol == protocol]
    return [with_settings(case.document(), settings_of(case)) for case in cases]


@cache
def notes(source, protocol, *settings):
    sets = [f"--set={setting}" for setting in settings]
    return json.loads(MODEL.output_of("run", source, f"--protocol={protocol}", *sets, "--json"))["notes"]


def never_compared(protocol, *settings):
    """The parts that a run with these settings names, or None if the protocol has no use for them."""
    try:
        found = notes("baseline", protocol, "duration=1s", *settings)
    except Refused:
        return None
    if any("no effect" in note for note in set(found) - set(notes("baseline", protocol, "duration=1s"))):
        return None
    lists = [note[len(NOTE):-1] for note in found if note.startswith(NOTE)]
    return [part for each in lists for part in re.split(", | and ", each)]


def variants(setting):
    if setting["type"] == "choice":
        return setting["range"].split("|")
    if setting["type"] == "boolean":
        return ["true", "false"]
    return ["1", "1s"] if setting["default"] is None else []


class Declarations(unittest.TestCase):
    protocols = sorted({case.protocol for case in suite()})

    def test_no_recorded_case_has_the_note(self):
        for case in suite():
            with self.subTest(case.name):
                found = notes(case.file, case.protocol, *settings_of(case))
                self.assertEqual([note for note in found if "never compared" in note.lower()], [])

    def test_a_protocol_without_a_case_says_so(self):
        with_settings_of_their_own = {key.partition(".")[0] for key in SETTINGS}
        listed = re.search(r"The protocols are ([^.]*)\.", MODEL.output_of("--help"))[1]
        for protocol in with_settings_of_their_own & set(re.findall(r"\w+", listed)) - set(self.protocols):
            self.assertIn(f"The `{protocol}` model was never compared with the real system.",
                          notes("baseline", protocol, "duration=1s"))

    def test_every_other_fault_has_it(self):
        for protocol in self.protocols:
            played = faults_played(protocol)
            # A long hold only changes the work.
            for kind in set(SETTINGS["faults.N.kind"]["range"].split("|")) - {"long-hold"}:
                for target, whom in ("s1", "server"), ("c1", "client"):
                    part = f"{kind} of a {whom}" if kind in TWO_SIDED else kind
                    keys = [f"kind={kind}", f"target={target}", "at=100ms", *NEEDS.get(kind, "").split()]
                    parts = never_compared(protocol, *(f"faults.1.{key}" for key in keys))
                    if parts is not None:
                        self.assertEqual(part in parts, part not in played, (protocol, part))

    def test_every_other_variant_has_it(self):
        for protocol in self.protocols:
            played = {f"{protocol}.{key}={str(value).lower()}"
                      for document in documents(protocol)
                      for key, value in document.get(protocol, {}).items()}
            for key, setting in SETTINGS.items():
                for value in variants(setting) if key.startswith(f"{protocol}.") else ():
                    if value != setting["default"] and f"{key}={value}" not in played:
                        parts = never_compared(protocol, f"{key}={value}")
                        if parts is not None:
                            self.assertIn(key, [part.partition("=")[0] for part in parts], value)

    def test_every_other_policy_has_it(self):
        for protocol in self.protocols:
            played = {key for document in documents(protocol) for each in document["clients"] for key in each}
            for policy in POLICIES:
                key = policy.partition("=")[0]
                parts = None if key in played else never_compared(protocol, f"clients.1.{policy}")
                if parts is not None:
                    self.assertIn(f"clients.{key}", parts, protocol)

    def test_the_probes_can_fail(self):
        self.assertEqual(never_compared("zookeeper", "zookeeper.observers=1"), ["observers"])
        self.assertEqual(never_compared("zookeeper", "zookeeper.client=java"), ["zookeeper.client=java"])
        self.assertEqual(never_compared("redlock", "redlock.client=node-redlock"), [])
        self.assertEqual(never_compared("etcd", "clients.1.renew=false"), ["clients.renew"])
        for kind, needs in NEEDS.items():
            keys = [f"kind={kind}", "target=s1", "at=100ms", needs]
            self.assertIsNotNone(never_compared("etcd", *(f"faults.1.{key}" for key in keys)), kind)
