import math
import shlex

from sweeping import SweepingTest

# Each server has crashed by 3 s with a chance of 0.3. With no quorum, the client stalls from 3 s to 5.
CRASHES = """
duration = "5s"
lock.max_stall = "1s"
redlock.retry = "500ms"

[[clients]]
start = "3s"
hold = "1ms"
rounds = 1

[[faults]]
kind = "crash"
target = "each-server"
at = "uniform(0s, 10s)"
"""
REDLOCK = "sweep", "outlast.toml", "--protocol", "redlock"


class ClosedForms(SweepingTest):
    def assert_within(self, row, name, truth):
        self.assertLessEqual(float(row[name + "_low"]), truth, row)
        self.assertGreaterEqual(float(row[name + "_high"]), truth, row)

    def test_an_exponential_hold_outlasts_the_ttl(self):
        rows = self.rows(*REDLOCK, "--vary", "lock.ttl=100ms..500ms:200ms", "--seeds", 1000)
        self.assertEqual([row["lock.ttl"] for row in rows], ["0.1", "0.3", "0.5"])
        for row in rows:
            chance = math.exp(-float(row["lock.ttl"]) / 0.2)
            self.assert_within(row, "mutual_exclusion", chance)
            self.assert_within(row, "overlaps_per_acquire", chance / 2)
            self.assert_within(row, "overlaps_per_month", chance * 30 * 86400)
            self.assertLess(float(row["mutual_exclusion_high"]) - float(row["mutual_exclusion_low"]), 0.065)

    def test_the_availability_of_a_quorum_is_binomial(self):
        self.write("crashes.toml", CRASHES)
        rows = self.rows("sweep", "crashes.toml", "--protocol", "redlock", "--seeds", 1000,
                         "--vary", "cluster.servers=3,5", "--vary", "cluster.quorum=3..4")
        self.assertEqual([row["status"] == "ok" for row in rows], [True, False, True, True])
        for row in rows[:1] + rows[2:]:
            servers, quorum = int(row["cluster.servers"]), int(row["cluster.quorum"])
            down = sum(math.comb(servers, up) * 0.7 ** up * 0.3 ** (servers - up) for up in range(quorum))
            self.assert_within(row, "progress", down)
            self.assert_within(row, "availability", 1 - down * 2 / 5)
        self.assertIn("quorum", rows[1]["status"])
        self.assertEqual(
            {rows[1][key]
             for key in ("runs", "progress_violated", "grants", "availability_low")}, {""})

    def test_no_failure_gives_an_upper_bound(self):
        row = self.rows(*REDLOCK, "--set", "lock.ttl=1h")[0]
        self.assertEqual((row["mutual_exclusion_violated"], row["mutual_exclusion_seed"]), ("0", ""))
        self.assertAlmostEqual(float(row["mutual_exclusion_high"]), 1 - 0.025 ** 0.01)
        self.assertAlmostEqual(
            float(row["lost_updates_per_month_high"]) / (30 * 86400), 3.689 / 100, delta=0.001)
        text = self.locksim(*REDLOCK, "--set", "lock.ttl=1h").stdout
        self.assertIn("<3.62%", text)
        self.assertNotRegex(text, r"\b0%")


class Sweep(SweepingTest):
    def test_columns_and_seeds(self):
        rows = self.rows(*REDLOCK, "--vary", "lock.ttl=200ms,0.4s", "--vary",
                         "redlock.retry=2ms,uniform(1ms, 3ms)")
        self.assertEqual(
            list(rows[0])[:11], [
                "protocol", "lock.ttl", "redlock.retry", "status", "effective_ttl_s", "runs",
                "runs_without_grant", "mutual_exclusion_violated", "mutual_exclusion_low",
                "mutual_exclusion_high", "mutual_exclusion_seed"
            ])
        self.assertEqual(list(rows[0])[-1], "notes")
        self.assertEqual([row["redlock.retry"] for row in rows], ["0.002", "uniform(1ms, 3ms)"] * 2)
        self.assertEqual(rows[0]["consensus_violated"], "")
        for row in rows[::2]:
            run = self.json("run", "outlast.toml", "--set", f"lock.ttl={row['lock.ttl']}s",
                            "--seed", row["mutual_exclusion_seed"])
            self.assertEqual(run["verdicts"]["mutual_exclusion"], "violated")

    def test_the_granted_ttl_is_shown(self):
        arguments = ("sweep", "pause.toml", "--protocol", "zookeeper", "--seeds", 1,
                     "--vary", "lock.ttl=500ms,2s,1m")
        rows = self.rows(*arguments)
        self.assertEqual([row["effective_ttl_s"] for row in rows], ["1", "2", "10"])
        self.assertIn("grants a TTL of 1s", rows[0]["notes"])
        self.assertRegex(self.locksim(*arguments).stdout, r"granted TTL(.|\n)*500ms +1s")

    def test_text_stays_text(self):
        row, = self.rows(*REDLOCK, "--seeds", 1, "--vary", 'title==SUM(1,"锁")')
        self.assertEqual(row["title"], '\'=SUM(1,"锁")')

    def test_values(self):
        def numbers(vary):
            axis, = self.json(*REDLOCK, "--seeds", 1, "--vary", vary)["varied"]
            return [value["number"] for value in axis["values"]]

        self.assertEqual(numbers("network.loss=0..0.3:0.1"), [0, 0.1, 0.2, 0.3])
        self.assertEqual(numbers("network.loss=1%..3%:1%"), [0.01, 0.02, 0.03])
        self.assertEqual(numbers("lock.ttl = 1s, 1000ms, 2s..7s:2s"), [1, 2, 4, 6])
        self.assertEqual(numbers("cluster.quorum=1,majority"), [1, None])

    def test_bad_input(self):
        for vary, saying in [("lock.ttl", "KEY=VALUES"),
                             ("lock.tll=1s", "lock.ttl"), ("lock.ttl=1s,2", "unit"),
                             ("lock.ttl=1s..5s", "needs a step"), ("lock.ttl=5s..1s:1s", "upwards"),
                             ("lock.ttl=1s..5s:0s", "above 0"), ("lock.ttl=1s,,2s", "empty"),
                             ("lock.ttl=", "no values"), ("seed=1..5", "--seeds"),
                             ("protocol=etcd", "--protocol"), ("lock.ttl=1ms..1d:1ns", "--max-rows"),
                             ("cluster.quorum=7,8", "quorum")]:
            self.refused(*REDLOCK, "--vary", vary, saying=saying)
        self.refused(*REDLOCK, "--vary", "lock.ttl=1s", "--vary", "lock.ttl=2s", saying="twice")
        self.refused(*REDLOCK, "--vary", "lock.count=1..3", "--vary", "lock.ttl=1s,2s", "--max-rows", 5,
                     saying="5 rows")
        self.refused(*REDLOCK, "--precision", 0, saying="--precision")

    def test_a_limit_costs_only_its_row(self):
        limited, fine = self.json(*REDLOCK, "--vary", "redlock.retry=100us,100ms", "--max-events",
                                  300)["rows"]
        self.assertIn("--max-events", limited["status"])
        self.assertIsNone(limited["metrics"])
        self.assertEqual(fine["runs"], 100)
        self.refused(*shlex.split(limited["replay"])[1:], saying="--max-events")

    def test_rows_stop_once_they_are_precise(self):
        rows = self.rows(*REDLOCK, "--vary", "lock.ttl=100ms,1h", "--set", "redlock.retry=50ms",
                         "--precision", "5%")
        self.assertEqual([row["runs"] for row in rows], ["800", "100"])
        self.assertLessEqual(
            float(rows[0]["mutual_exclusion_high"]) - float(rows[0]["mutual_exclusion_low"]), 0.1)
        # Four looks were allowed, so each has a quarter of the chance to miss.
        self.assertAlmostEqual(float(rows[1]["mutual_exclusion_high"]), 1 - (0.025 / 4) ** 0.01)

    def test_pages_hold_the_command_that_makes_them(self):
        for command in "sweep", "compare":
            self.locksim(command, "pause.toml", "--vary", "lock.ttl=2s..4s:2s", "--seeds", 2, "--html",
                         "page.html")
            self.assertIn(
                f"{command} pause.toml --vary lock.ttl=2s,4s --protocol redlock,zookeeper,etcd --seeds 2",
                self.read("page.html"))
