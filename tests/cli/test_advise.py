from sweeping import SweepingTest

PAUSE = "advise", "pause.toml", "--protocol", "redlock"
OUTLAST = "advise", "outlast.toml", "--protocol", "redlock", "--set", "redlock.retry=20ms"


def standings(rows):
    return {" ".join(value["text"] for value in row["values"].values()): row["standing"] for row in rows}


class Advise(SweepingTest):
    def test_the_pick_follows_the_scenario(self):
        for pause, ttl in ("6s", "10s"), ("1s", "2s"):
            advice = self.json(*PAUSE, "--require", "data_integrity<5%", "--set", f"faults.1.for={pause}")
            self.assertEqual(advice["pick"]["values"]["lock.ttl"]["text"], ttl)
            self.assertLess(advice["pick"]["conditions"][0]["high"], 0.05)
            self.assertGreater(advice["pick"]["first_seed"], max(row["runs"] for row in advice["candidates"]))
            self.assertTrue(all(row["reason"] for row in advice["candidates"]))

    def test_a_loser_comes_with_its_reason_and_a_command(self):
        text = self.locksim(*PAUSE, "--require", "data_integrity<5%", "--vary", "lock.ttl=2s,10s").stdout
        self.assertIn("Pick: redlock with lock.ttl=10s", text)
        self.assertRegex(text, r"lock.ttl=2s: data_integrity is 100% \(96.4-100\), not <5%")
        self.assertEqual(self.replay(self.commands_in(text)[0])["verdicts"]["data_integrity"], "violated")

    def test_no_failure_seen_is_not_enough(self):
        arguments = *PAUSE, "--vary", "lock.ttl=10s", "--require"
        row, = self.json(*arguments, "data_integrity<1%", "--seeds", 100, status=1)["candidates"]
        self.assertEqual((row["standing"], row["properties"]["data_integrity"]["violated"]), ("unproven", 0))
        self.assertIn("--seeds 368", row["reason"])
        self.assertEqual(self.json(*arguments, "data_integrity<1%")["candidates"][0]["runs"], 400)
        row, = self.json(*arguments, "lost_updates_per_month<1", status=1)["candidates"]
        self.assertEqual((row["standing"], row["runs"]), ("unproven", 100))

    def test_luck_in_the_search_is_caught_on_fresh_seeds(self):
        arguments = *OUTLAST, "--vary", "lock.ttl=1h", "--set", "duration=10s", "--seeds", 5
        worst = self.json("compare", *arguments[1:])["rows"][0]["metrics"]["longest_wait_s"]
        advice = self.json(*arguments, "--require", f"longest_wait<={worst + 1e-6:.6f}s", status=1)
        self.assertEqual(standings(advice["candidates"]), {"1h": "unconfirmed"})
        self.assertGreater(self.replay(advice["candidates"][0]["replay"])["metrics"]["longest_wait_s"], worst)

    def test_a_percentile(self):
        advice = self.json(*OUTLAST, "--vary", "lock.ttl=100ms,500ms", "--require", "acquire_p99<150ms")
        self.assertEqual(standings(advice["candidates"]), {"100ms": "pick", "500ms": "fails"})

    def test_when_nothing_qualifies_it_tries_guards_and_no_lock(self):
        advice = self.json("advise", "pause.toml", "--protocol", "redlock,etcd", "--vary", "lock.ttl=2s",
                           "--seeds", 20, "--require", "data_integrity<20%", status=1)
        self.assertEqual((advice["qualifies"], advice["pick"]), (False, None))
        tried = {(row["protocol"], row["values"]["resource.guard"]["text"]) for row in advice["alternatives"]}
        self.assertLessEqual({("etcd", "fence"), ("redlock", "owner"), ("none", "version")}, tried)
        self.assertNotIn(("redlock", "fence"), tried)
        self.assertEqual(advice["alternative"]["properties"]["data_integrity"]["verdict"], "held")

    def test_without_a_lock_no_server_has_to_fail(self):
        crash = '[[faults]]\nkind = "crash"\ntarget = "any-server"\nat = "1s"'
        self.write("crash.toml", self.read("pause.toml") + crash)
        advice = self.json("advise", "crash.toml", "--protocol", "redlock", "--vary", "lock.ttl=2s",
                           "--require", "data_integrity<5%", "--require", "longest_wait<1s", status=1)
        self.assertEqual(advice["alternative"]["protocol"], "none")
        self.assertEqual(advice["alternative"]["never_fired"], ["fault 2 (crash)"])

    def test_runs_that_show_nothing_do_not_qualify(self):
        arguments = *PAUSE, "--vary", "lock.ttl=10s", "--require", "data_integrity<10%", "--set"
        for change in "duration=50ms", "faults.1.nth=9":
            advice = self.json(*arguments, change, status=1)
            self.assertEqual(standings(advice["candidates"]), {"10s": "unexercised"})
            self.assertIsNone(advice["alternative"])

    def test_jobs_change_nothing(self):
        arguments = *OUTLAST, "--vary", "lock.ttl=100ms,500ms,900ms", "--require", "mutual_exclusion<10%"
        self.assertEqual(self.json(*arguments, "--jobs", 1), self.json(*arguments, "--jobs", 3))

    def test_bad_conditions(self):
        for condition, saying in [("availability", "quotes"), ("data_integrty<1%", "data_integrity"),
                                  ("acquire_p99<50", "unit"), ("lost_updates=0", "exactly"),
                                  ("data_integrity<=0", "never"), ("availability>=100%", "never")]:
            self.refused(*PAUSE, "--require", condition, saying=saying)
