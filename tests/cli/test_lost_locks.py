import csv
import io

from support import ROOT, CommandTest

# Curator gives a lock up when its connection breaks, though its session lives on.
BLIP = """
protocol = "zookeeper"
clients = [{start = "1s", hold = "8s", rounds = 1, on_loss = "stop"}]
faults = [{kind = "disconnect", target = "holder", at = "3s"}]
"""


class LostLocks(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("blip.toml", BLIP)

    def text(self, *arguments, **options):
        return " ".join(self.locksim(*arguments, **options).stdout.split())

    def test_a_run_tells_of_it_and_keeps_its_verdicts(self):
        run = self.json("run", "blip.toml")
        self.assertEqual((set(run["verdicts"].values()), run["violations"]), ({"held"}, []))
        [loss] = run["lost_locks"]
        self.assertEqual((loss["cause"], loss["clients"], run["metrics"]["lost_locks"]),
                         ("given_up", ["c1"], 1))
        self.assertAlmostEqual(loss["at_s"], 3, delta=0.2)
        self.assertRegex(self.text("run", "blip.toml"),
                         r"X c1 loses the lock .* lost_locks FOUND 1 grant .*\(given_up\).* See why: ")
        self.assertNotIn("lost_locks", self.text("run", "blip.toml", "--protocol", "etcd"))
        self.locksim("run", "blip.toml", "--svg", "a.svg")
        self.assertIn("<title>c1 loses the lock", self.read("a.svg"))

    def test_a_leader_that_exits_for_it_is_counted_unless_it_was_frozen(self):
        self.write("a.toml", 'protocol = "kubernetes"\nkubernetes.exit = "at-once"\nduration = "40s"\n'
                   'clients = [{hold = "1h"}]\nfaults = [{kind = "pause", at = "3s", for = "20s"}]')
        for target, causes in ("servers", ["given_up"]), ("c1", []):
            run = self.json("run", "a.toml", "--set", f"faults.1.target={target}")
            self.assertEqual([loss["cause"] for loss in run["lost_locks"]], causes)

    def test_it_is_explained_with_its_fault_and_its_remedy(self):
        report = self.json("explain", "blip.toml", "--seeds", 10)
        self.assertEqual(report["mechanism"], "quick_to_give_up")
        self.assertEqual([fault["kind"] for fault in report["faults"]["needed"]], ["disconnect"])
        helpful = [remedy["set"] or remedy["protocol"] for remedy in report["remedies"] if remedy["helps"]]
        self.assertIn(["zookeeper.loss_on=lost"], helpful)
        self.assertIn("etcd", helpful)
        self.assertFalse([each for each in helpful if "lock.ttl" in each[0]])

    def test_hunt_and_shrink_take_it_only_when_asked(self):
        self.assertFalse(self.json("hunt", "blip.toml", "--seeds", 3)["found"])
        self.assertIn("In 3 runs a healthy holder lost", self.text("hunt", "blip.toml", "--seeds", 3))
        self.assertTrue(self.json("hunt", "blip.toml", "--cause", "given_up", "--find-only")["found"])
        self.refused("shrink", "blip.toml", saying="--property lost_locks")
        shrunk = self.json("shrink", "blip.toml", "--property", "lost_locks")
        self.assertEqual((shrunk["violation"]["cause"], shrunk["after"]["faults"]), ("given_up", 1))

    def test_it_can_be_expected(self):
        for lines, status in [("lost_locks = 1\nlost_locks_cause = 'given_up'", 0), ("lost_locks = 0", 1),
                              ("lost_locks_cause = 'lease_expired'", 1), ("lost_locks = 'held'", 2),
                              ("lost_locks_cause = 'deadlock'", 2)]:
            self.write("a.toml", f"{BLIP}[expect.zookeeper]\n{lines}\n")
            self.locksim("check", "a.toml", "--seeds", 2, status=status)
        # A protocol that is to lose none inherits no cause.
        self.write("a.toml", BLIP + "[expect.all]\nlost_locks_cause = 'given_up'\n"
                   "[expect.etcd]\nlost_locks = 0\n[expect.redlock]\nlost_locks = 0\n")
        self.locksim("check", "a.toml", "--seeds", 2)

    def test_a_comparison_counts_it_with_its_cause(self):
        arguments = ("compare", "blip.toml", "--protocol", "zookeeper,etcd", "--seeds", 4)
        self.assertIn("lost locks LOST 4/4 none cause given_up", self.text(*arguments))
        rows = csv.DictReader(io.StringIO(self.locksim(*arguments, "--csv", "-").stdout))
        self.assertEqual([(row["lost_locks"], row["lost_locks_cause"]) for row in rows],
                         [("4", "given_up"), ("0", "")])
        losses = self.json(*arguments)["rows"][0]["lost_locks"]
        self.assertEqual(losses["causes"], {"given_up": {"runs": 4, "seed": 1}})

    def test_shards_keep_the_count_and_older_ones_give_none(self):
        arguments = ("sweep", "blip.toml", "--protocol", "zookeeper", "--seeds", 4)
        for number in 1, 2:
            self.locksim(*arguments, "--shard", f"{number}/2", "--save", f"{number}.json")
        [row] = self.json("merge", "1.json", "2.json")["rows"]
        self.assertEqual((row["metrics"]["lost_locks"], row["lost_locks"]["violated"]), (4, 4))
        [row] = self.json("merge", *(ROOT / "tests/cli/fixtures").glob("shard-*.format-1.json"))["rows"]
        self.assertEqual((row["metrics"]["lost_locks"], row["lost_locks"]), (None, None))
        self.assertIn("did not count lost locks", " ".join(row["notes"]))

    def test_an_audit_finds_that_a_rolling_restart_costs_the_lock(self):
        [row] = self.json("audit", "blip.toml", "--only", "rolling-restart:servers", "--no-remedies",
                          "--phases", 21, "--set", "clients.1.hold=2s", "--save-findings", "found")["rows"]
        [loss] = row["lost_locks"]
        self.assertEqual((row["findings"], row["undecided"]), ([], []))
        self.assertEqual((loss["shortest_s"], loss["mechanism"]), (0, "quick_to_give_up"))
        self.assertTrue(self.json("run", loss["file"])["lost_locks"])

    def test_risk_gives_the_rate_of_a_closed_form(self):
        # Each of 12 resets a year finds the lock held half of the time.
        self.write("a.toml", 'clients = [{hold = "1s", think = "1s"}]\nfaults = [{name = "reset", '
                   'kind = "disconnect", target = "c1", every = "exp(730h)"}]\n')
        [row] = self.json("risk", "a.toml", "--protocol", "zookeeper", "--budget", 300)["rows"]
        figure = row["lost_locks_per_year"]
        self.assertTrue(4 < figure["low"] < 6 < figure["high"] < 9, figure)
        cause = row["lost_lock_causes"][0]
        self.assertEqual((cause["mechanism"], cause["faults"]), ("quick_to_give_up", ["reset"]))


class Resource(CommandTest):
    def test_its_pause_costs_nobody_a_lock(self):
        self.write("a.toml", 'clients = [{ rounds = 3 }]\n'
                   'faults = [{ kind = "pause", target = "resource", on = "read", for = "1s" }]')
        metrics = self.json("run", "a.toml")["metrics"]
        self.assertEqual((metrics["grants"], metrics["lost_locks"]), (3, 0))
