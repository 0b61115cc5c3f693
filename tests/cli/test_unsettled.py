"""A run that ends too soon proves nothing, in any command."""
from sweeping import SweepingTest

# The pause lasts until 6.1 s, and the stale write follows half a second of work.
SOON = ["pause.toml", "--protocol", "redlock", "--set", "duration=6s"]


class Unsettled(SweepingTest):
    def test_run_keeps_the_verdict_and_says_why_it_is_unsettled(self):
        run = self.json("run", *SOON)
        self.assertEqual(run["verdicts"]["data_integrity"], "held")
        self.assertRegex(run["unsettled"]["data_integrity"], r"pause\) is still in force.* violated at 6\.6")
        self.assertNotIn("mutual_exclusion", run["unsettled"])
        self.assertRegex(self.locksim("run", *SOON).stdout, r"data_integrity +unsettled")
        self.assertEqual(self.json("run", "pause.toml")["unsettled"], {})

    def test_compare_and_sweep_count_it_apart(self):
        self.assertRegex(self.locksim("compare", *SOON, "--seeds", 4).stdout,
                         r"data integrity +unsettled 4/4")
        sweep = ["sweep", *SOON, "--seeds", 4, "--vary", "faults.1.for=1s,6s"]
        self.assertIn("unsettled", self.locksim(*sweep).stdout)
        short, long = self.rows(*sweep)
        self.assertEqual((short["runs_unsettled"], short["data_integrity_unsettled"]), ("0", "0"))
        self.assertEqual([long[f"data_integrity_{part}"] for part in ("violated", "unsettled", "high")],
                         ["0", "4", "1"])
        for shard in (1, 2):
            self.locksim(*sweep, "--shard", f"{shard}/2", "--save", f"{shard}.json")
        self.assertEqual(self.rows("merge", "1.json", "2.json"), [short, long])

    def test_vary_can_leave_a_key_out(self):
        sweep = ["sweep", "pause.toml", "--protocol", "redlock", "--seeds", 1, "--vary",
                 "faults.1.for=unset,1s"]
        endless, short = self.json(*sweep)["rows"]
        self.assertEqual(endless["values"]["faults.1.for"], {"text": "unset", "number": None})
        ends = [self.replay(row["replay"])["faults"][0]["until_s"] for row in (endless, short)]
        self.assertEqual([end is None for end in ends], [True, False])
        self.assertEqual([row["runs_unsettled"] for row in (endless, short)], [1, 0])

    def test_check_does_not_pass_it(self):
        for expectation, status in [("data_integrity=held", 1), ("lost_updates=0", 1),
                                    ("availability=>1%", 1),
                                    ("lost_updates=overall <0.5", 1), ("grants=>=1", 0),
                                    ("mutual_exclusion=violated", 0)]:
            text = self.locksim("check", *SOON, "--seeds", 2, "--set", f"expect.all.{expectation}",
                                status=status)
            self.assertEqual("expected" in text.stdout and "too soon" in text.stdout, status == 1)

    def test_advise_does_not_pick_it(self):
        for condition in ["data_integrity<10%", "lost_updates<0.1", "longest_wait<1m"]:
            advice = self.json("advise", *SOON, "--vary", "lock.ttl=4s", "--require", condition, status=1)
            self.assertEqual(advice["candidates"][0]["standing"], "unsettled")

    def test_a_wait_that_never_ends_is_not_within_the_limit(self):
        self.write("ring.toml",
                   'duration = "3s"\nlock.max_stall = "2s"\nredlock.extend = true\nlock.ttl = "1s"\n'
                   'cluster.servers = 1\nclients = [{locks = ["a", "b"], between_locks = "1s"},\n'
                   '{locks = ["b", "a"], between_locks = "1s"}]')
        ring = ["ring.toml", "--protocol", "redlock"]
        for condition in ["acquire_p90<30s", "longest_wait<30s"]:
            advice = self.json("advise", *ring, "--vary", "lock.ttl=1s", "--require", condition, status=1)
            self.assertEqual(advice["candidates"][0]["standing"], "unsettled")
        for bound in ["<30s", "overall <30s"]:
            self.locksim("check", *ring, "--seeds", 2, "--set", f"expect.all.acquire_p99={bound}", status=1)

    def test_confidence_is_claimed_only_where_runs_can_give_it(self):
        advise = ["advise", "pause.toml", "--protocol", "redlock", "--vary", "lock.ttl=10s",
                  "--require", "data_integrity<10%", "--require", "lost_updates<1"]
        conditions = self.json(*advise)["pick"]["conditions"]
        self.assertEqual([each["confidence"] for each in conditions], [0.95, None])
        text = " ".join(self.locksim(*advise).stdout.split())
        self.assertIn("Required: data_integrity<10% with 95% confidence and lost_updates<1.", text)
        self.assertIn("No confidence is claimed for lost_updates<1", text)
