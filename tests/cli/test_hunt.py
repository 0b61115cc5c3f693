import json
import shlex
import tomllib

from support import CommandTest

# A pause now and then, of which few both hit a holder and outlast the TTL, among faults that do no harm.
NOISY = """
duration = "60s"
[lock]
ttl = "4s"
[[clients]]
count = 4
hold = "uniform(100ms, 400ms)"
[[faults]]
kind = "disconnect"
target = "any-server"
every = "exp(5s)"
[[faults]]
kind = "pause"
target = "any-client"
every = "exp(20s)"
for = "uniform(1s, 8s)"
[[faults]]
kind = "slow-disk"
target = "any-server"
every = "exp(10s)"
for = "1s"
by = "uniform(1ms, 20ms)"
"""


class FailureTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("noisy.toml", NOISY)

    def causes(self, *arguments):
        return {violation["cause"] for violation in self.json("run", *arguments)["violations"]}

    def find(self, *arguments):
        return self.json("hunt", "noisy.toml", "--find-only", *arguments)


class HuntTest(FailureTest):
    def test_the_lowest_failing_seed_is_found_whatever_the_jobs(self):
        passing = next(seed for seed in range(1, 50) if not self.causes("noisy.toml", "--seed", seed))
        failing = next(seed for seed in range(passing, 99) if self.causes("noisy.toml", "--seed", seed))
        reports = [self.find("--first-seed", passing, "--jobs", jobs) for jobs in (1, 7)]
        self.assertEqual(reports[0], reports[1])
        self.assertEqual((reports[0]["seed"], reports[0]["runs"]), (failing, failing - passing + 1))

    def test_finding_nothing_is_a_bound(self):
        text = self.locksim("hunt", "baseline", "--set", "duration=2s", "--seeds", 200).stdout
        # 1 - 0.025 ** (1 / 200) is 1.83%.
        self.assertIn("No violation in 200 runs on redlock: below 2% per run at 95%", text)
        self.assertNotIn("safe", text)

    def test_a_search_of_runs_that_end_too_soon_says_so(self):
        report = self.json("hunt", "gc-pause", "--set", "duration=8s", "--seeds", 5)
        self.assertFalse(report["found"])
        self.assertIn("Of the first 5 runs, 5 end too soon", " ".join(report["notes"]))

    def test_a_search_that_tested_nothing_says_so(self):
        report = self.find("--seeds", 3, "--set", "clients.1.rounds=0", "--set", "faults.2.target=holder")
        self.assertEqual((report["found"], report["runs_without_grant"]), (False, 3))
        self.assertIn("In no run did fault 2 (pause) fire.", report["notes"])

    def test_only_the_chosen_kind_counts(self):
        self.assertEqual(self.find("--property", "data_integrity")["violation"]["cause"], "lost_update")
        report = self.find("--cause", "double_grant", "--seeds", 30)
        self.assertFalse(report["found"])
        self.assertTrue(any("another kind" in note for note in report["notes"]))

    def test_a_swarm_find_is_reproduced_by_its_command(self):
        report = self.find("--swarm")
        self.assertTrue(report["set"])
        replay = self.json(*shlex.split(report["reproduce"])[1:])
        self.assertEqual(replay["violations"][0], report["violation"])

    def test_a_find_is_shrunk_saved_and_explained(self):
        report = self.json("hunt", "noisy.toml", "--save", "found.toml")
        self.assertEqual(report["explanation"]["mechanism"], "paused_holder")
        (self.folder / "noisy.toml").unlink()
        replay = self.json(*shlex.split(report["shrunk"]["reproduce"])[1:])
        self.assertTrue(replay["replayed"])
        self.assertEqual(replay["violations"][0], report["explanation"]["violation"])

    def test_bad_goals_are_refused(self):
        self.refused("hunt", "noisy.toml", "--property", "safety", saying="mutual_exclusion")
        self.refused("hunt", "noisy.toml", "--property", "progress", "--cause", "double_grant",
                     saying="deadlock")
        self.refused("hunt", "noisy.toml", "--property", "consensus", saying="does not apply to redlock")
        self.refused("hunt", "baseline", "--swarm", saying="has none")


class ShrinkTest(FailureTest):
    def test_only_what_the_failure_needs_is_left(self):
        for protocol in ("redlock", "zookeeper", "etcd"):
            with self.subTest(protocol):
                found = self.find("--protocol", protocol, "--cause", "stale_holder")
                report = self.json("shrink", "noisy.toml", "--protocol", protocol, "--seed", found["seed"],
                                   "--cause", "stale_holder", "--save", "small.toml")
                small = tomllib.loads(self.read("small.toml"))
                self.assertGreater(report["before"]["faults"], 5)
                self.assertEqual([fault["kind"] for fault in small["faults"]], ["pause"])
                self.assertEqual(report["after"]["clients"], 2)
                self.assertLess(report["after"]["duration_s"], 30)
                self.assertEqual(small["lock"], {"ttl": "4s"})
                self.assertIn("stale_holder", self.causes("small.toml"))
                self.assertEqual(self.causes("small.toml", "--set", "faults.1="), set())

    def test_of_six_clients_two_are_left(self):
        six = ("noisy.toml", "--set", "clients.1.count=6", "--set", "lock.ttl=5s", "--cause", "stale_holder",
               "--set", "faults.2.target=holder", "--set", "faults.2.for=uniform(6s, 12s)")
        for protocol in ("zookeeper", "etcd"):
            seed = 3
            for _ in range(2):
                seed = self.find(*six[1:], "--protocol", protocol, "--first-seed", seed + 1)["seed"]
                with self.subTest(protocol, seed=seed):
                    report = self.json("shrink", *six, "--protocol", protocol, "--seed", seed)
                    self.assertEqual(report["after"]["clients"], 2)
                    self.assertNotIn("rounds = 0", report["scenario"])

    def test_the_mechanism_stays_the_same(self):
        # A pause and a hang both make a stale holder. The later pause alone would keep the cause.
        self.write("both.toml", 'duration = "90s"\n[[clients]]\ncount = 2\nhold = "1s"\nthink = "1s"\n'
                   '[[faults]]\nkind = "hang"\non = "read"\nfor = "30s"\n'
                   '[[faults]]\nkind = "pause"\non = "read"\nnth = 2\nfor = "12s"\n')
        self.locksim("shrink", "both.toml", "--save", "small.toml")
        self.assertEqual(self.json("explain", "small.toml", "--no-reruns")["mechanism"], "long_work")

    def test_a_fault_on_a_step_stays_on_it(self):
        self.write("step.toml",
                   '[[clients]]\ncount = 2\n[[faults]]\nkind = "pause"\non = "write"\nfor = "40s"\n')
        fault = tomllib.loads(self.json("shrink", "step.toml")["scenario"])["faults"][0]
        self.assertEqual(fault["on"], "write")
        self.assertIn(fault["for"], ("20s", "22s"))

    def test_a_run_that_passes_writes_nothing(self):
        self.refused("shrink", "baseline", "--save", "small.toml", saying="nothing to shrink")
        self.assertFalse((self.folder / "small.toml").exists())


class TraceTest(CommandTest):
    def trace(self, name, *arguments):
        self.locksim("run", "gc-pause", "--trace", name, *arguments)
        return [json.loads(line) for line in self.read(name).splitlines()]

    def filtered(self, *arguments):
        return [json.loads(line) for line in self.locksim("trace", *arguments, "--json").stdout.splitlines()]

    def test_each_event_names_an_earlier_cause(self):
        events = {event["id"]: event for event in self.trace("a.jsonl")}
        deliveries = [event for event in events.values() if event["kind"] == "deliver"]
        self.assertTrue(deliveries)
        for event in deliveries:
            cause = events[event["cause"]]
            self.assertEqual((cause["kind"], cause["node"], cause["type"]),
                             ("send", event["peer"], event["type"]))

    def test_filters_combine(self):
        events = self.trace("a.jsonl")
        wanted = [
            event for event in events if event.get("type") in ("Granted", "Left") and event["node"] == "c2"
        ]
        self.assertEqual(len(wanted), 2)
        self.assertEqual(self.filtered("a.jsonl", "--node", "c2", "--kind", "granted,Left"), wanted)
        moment = f"{wanted[0]['at_s']:.9f}s"
        self.assertEqual(self.filtered("a.jsonl", "--kind", "Granted", "--from", moment, "--until", moment),
                         wanted[:1])
        self.assertIn("did you mean Granted?", self.locksim("trace", "a.jsonl", "--kind", "Grantd").stderr)

    def test_two_traces_are_compared_to_their_first_difference(self):
        first, second = self.trace("a.jsonl"), self.trace("b.jsonl", "--set", "faults.1.at=2.6s")
        place = next(place for place, pair in enumerate(zip(first, second)) if pair[0] != pair[1])
        self.assertEqual(self.json("trace", "a.jsonl", "b.jsonl"),
                         {"differ": True, "alike": place, "first": first[place], "second": second[place]})

    def test_a_trace_saved_on_windows_is_the_same_trace(self):
        self.trace("a.jsonl")
        self.write("b.jsonl", "\ufeff" + self.read("a.jsonl").replace("\n", "\r\n") + "\r\n")
        self.assertFalse(self.json("trace", "a.jsonl", "b.jsonl")["differ"])

    def test_other_files_are_refused(self):
        self.refused("trace", self.write("a.toml", 'title = "x"\n'), saying="a.toml:1")
        self.refused("trace", "missing.jsonl", saying="missing.jsonl")
        self.refused("trace", self.write("empty.jsonl", ""), "--from", "5", saying="--from")
