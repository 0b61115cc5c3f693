import xml.etree.ElementTree as ElementTree

from sweeping import OUTLAST, PAUSE, SweepingTest


class Check(SweepingTest):
    def findings(self, expect, status, scenario=OUTLAST, seeds=20):
        self.write("file.toml", scenario + expect)
        report = self.json("check", "file.toml", "--seeds", seeds, status=status)
        self.assertEqual(report["passed"], status == 0)
        return {(result["protocol"], found["key"]): found
                for result in report["results"] for found in result["findings"]}

    def redlock(self, key, value, status):
        return self.findings(f'[expect.redlock]\n{key} = "{value}"', status)["redlock", key]

    def test_verdicts(self):
        self.redlock("mutual_exclusion", "sometimes", 0)
        self.redlock("progress", "sometimes", 1)
        self.redlock("consensus", "n/a", 0)
        self.redlock("consensus", "held", 1)
        for expected, found in ("held", "violated"), ("violated", "held"):
            run = self.replay(self.redlock("mutual_exclusion", expected, 1)["replay"])
            self.assertEqual(run["verdicts"]["mutual_exclusion"], found)

    def test_causes(self):
        self.redlock("mutual_exclusion_cause", "stale_holder", 0)
        self.redlock("mutual_exclusion_cause", "double_grant | stale_holder", 0)
        self.assertIn("stale_holder", self.redlock("mutual_exclusion_cause", "double_grant", 1)["found"])
        self.assertEqual(self.redlock("progress_cause", "deadlock", 1)["found"], "no violation")

    def test_a_bound_holds_on_every_seed_unless_it_is_overall(self):
        self.redlock("grants", "2", 0)
        self.redlock("grants", ">2", 1)
        self.redlock("overlaps", "<=1", 0)
        self.assertEqual(self.replay(self.redlock("overlaps", ">=1", 1)["replay"])["metrics"]["overlaps"], 0)
        self.redlock("overlaps", "overall >0.1, <0.9", 0)
        self.redlock("overlaps", "overall >=1", 1)
        self.redlock("longest_wait", "<210ms", 0)
        self.redlock("longest_wait_s", "<0.21", 0)
        self.redlock("longest_wait_s", "<100ms", 1)
        self.redlock("availability", ">99%", 0)

    def test_a_protocol_overrides_all_key_by_key(self):
        found = self.findings("""
            [resource]
            guard = "fence"
            [expect.all]
            mutual_exclusion = "violated"
            data_integrity = "held"
            consensus = "held"
            longest_wait_s = "<1ms"
            [expect.redlock]
            data_integrity = "violated"
            longest_wait = "<5s"
            """, 1, PAUSE, 2)
        unmet = sorted(key for key, finding in found.items() if not finding["met"])
        self.assertEqual(unmet, [("etcd", "longest_wait_s"), ("zookeeper", "longest_wait_s")])
        self.assertEqual(len(found), 12)

    def test_runs_that_show_nothing_do_not_pass(self):
        expect = '[expect.redlock]\nprogress = "held"\n'
        idle = OUTLAST + '[[faults]]\nkind = "crash"\ntarget = "servers"\nat = "0s"\n'
        self.assertFalse(self.findings(expect, 1, idle)["redlock", "exercised"]["met"])
        skipped = OUTLAST + '[[faults]]\nkind = "pause"\ntarget = "waiter"\nat = "900ms"\n'
        self.assertFalse(self.findings(expect, 1, skipped)["redlock", "fault 1 (pause)"]["met"])

    def test_a_chance_is_judged_by_its_interval(self):
        # No violation in 20 runs leaves a chance of up to 16.8%.
        self.redlock("progress", "<17%", 0)
        self.assertIn("more --seeds", self.redlock("progress", "<16%", 1)["found"])
        self.redlock("mutual_exclusion", ">0.1%, <99.9%", 0)
        seed = self.redlock("mutual_exclusion", "<1%", 1)["seed"]
        run = self.json("run", "file.toml", "--seed", seed)
        self.assertEqual(run["verdicts"]["mutual_exclusion"], "violated")
        self.redlock("consensus", "<50%", 1)

    def test_a_chance_is_not_shown_by_runs_that_end_too_soon(self):
        words = ("check", "gc-pause", "--protocol", "etcd", "--seeds", 20, "--set", "duration=5s",
                 "--set", "expect.etcd.data_integrity=<50%")
        findings = self.json(*words, status=1)["results"][0]["findings"]
        self.assertFalse(next(each["met"] for each in findings if each["key"] == "data_integrity"))

    def test_junit(self):
        name = self.write('a "<&>.toml', OUTLAST + '[expect.redlock]\nprogress = "held"\ngrants = "<1"')
        text = self.locksim("check", name, "--seeds", 3, "--junit", "-", status=1).stdout
        suite = ElementTree.fromstring(text).find("testsuite")
        self.assertEqual([suite.get(key) for key in ("name", "tests", "failures")],
                         [f"{name} on redlock", "2", "1"])
        self.assertIn("expected <1", suite.find("testcase[@name='grants']/failure").get("message"))

    def test_one_failing_file_fails_the_whole(self):
        self.write("good.toml", OUTLAST + '[expect.redlock]\nprogress = "held"')
        self.write("bad.toml", OUTLAST + '[expect.redlock]\nmutual_exclusion = "held"')
        text = self.locksim("check", "bad.toml", "good.toml", "--seeds", 10, status=1).stdout
        self.assertRegex(text, r"FAIL +bad.toml(.|\n)*expected held(.|\n)*ok +good.toml")
        self.assertEqual(self.replay(self.commands_in(text)[0])["verdicts"]["mutual_exclusion"], "violated")

    def test_bad_expectations(self):
        self.refused("check", "outlast.toml", saying="nothing to check")
        self.refused("check", saying="--built-in")
        for line, saying in [('mutual_exclusoin = "held"', "did you mean mutual_exclusion?"),
                             ('progress = "fine"', "sometimes"),
                             ('progress = "1%"', "needs a bound"),
                             ('progress = "<0%"', "no number of seeds"),
                             ('mutual_exclusion_cause = "bad_luck"', "stale_holder"),
                             ('longest_wait = "<5"', "unit"),
                             ('grants = "<1,000"', "comma"),
                             ('grants = "<many"', "many")]:
            self.write("file.toml", f"{OUTLAST}[expect.all]\n{line}")
            self.refused("check", "file.toml", saying=["file.toml", line.split()[0], saying])
