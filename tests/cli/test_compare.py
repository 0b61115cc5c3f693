import json

from sweeping import SweepingTest


class Compare(SweepingTest):
    def test_it_agrees_with_single_runs(self):
        row = self.json("compare", "outlast.toml", "--protocol", "redlock", "--seeds", 8, "--first-seed",
                        5)["rows"][0]
        runs = [self.json("run", "outlast.toml", "--seed", seed) for seed in range(5, 13)]
        failing = [run["seed"] for run in runs if run["verdicts"]["mutual_exclusion"] == "violated"]
        found = row["properties"]["mutual_exclusion"]
        self.assertEqual((found["verdict"], found["violated"], found["seed"]),
                         ("sometimes", len(failing), failing[0]))
        self.assertEqual(row["metrics"]["events"], sum(run["metrics"]["events"] for run in runs))
        self.assertEqual(row["metrics"]["longest_wait_s"],
                         max(run["metrics"]["longest_wait_s"] for run in runs))
        self.assertEqual(row["properties"]["consensus"]["verdict"], "n/a")

    def test_a_scenario_about_one_service_plays_that_one(self):
        def played(*arguments):
            done = self.locksim(*arguments, "--seeds", 1, "--json")
            return [row["protocol"] for row in json.loads(done.stdout)["rows"]], done.stderr
        for command in "compare", "sweep":
            for name in "postgres-failover", "kubernetes-paused-leader", "queue-zombie":
                self.assertEqual(played(command, name), ([name.split("-")[0]], ""))
        usual = ["redlock", "zookeeper", "etcd"]
        for table, others in ("etcd", ["etcd"]), ("all", usual):
            self.assertEqual(played("compare", "postgres-failover", f"--set=expect.{table}.progress=held"),
                             (["postgres", *others], ""))
        self.assertEqual(played("compare", "postgres-failover", "--protocol", "etcd"), (["etcd"], ""))
        # These are as in release 0.1.0.
        for name in "redis-failover", "no-lock", "zookeeper-pause":
            self.assertEqual(played("compare", name)[0], usual)

    def test_each_violation_comes_with_a_command_that_shows_it(self):
        self.write("it's a pause.toml", self.read("pause.toml"))
        text = self.locksim("compare", "it's a pause.toml", "--seeds", 3, "--set", "faults.1.for=7s").stdout
        self.assertRegex(text, r"mutual exclusion +VIOLATED 3/3 +VIOLATED 3/3 +VIOLATED 3/3")
        runs = [self.replay(command) for command in self.commands_in(text)]
        self.assertEqual([run["protocol"] for run in runs], ["redlock", "zookeeper", "etcd"])
        for run in runs:
            self.assertEqual(run["verdicts"]["data_integrity"], "violated")
            self.assertAlmostEqual(run["faults"][0]["until_s"] - run["faults"][0]["at_s"], 7)

    def test_differences_follow_the_settings(self):
        def differences(*more):
            return " ".join(self.json("compare", "pause.toml", "--seeds", 1, *more)["differences"])

        self.assertIn("Redlock has no leader, no consensus, no fencing token and no renewal", differences())
        self.assertIn("5 for Redlock", differences())
        self.assertNotIn("renewal", differences("--set", "redlock.extend=true"))
        self.assertEqual(differences("--protocol", "zookeeper,etcd"), "")

    def test_a_refusal_leaves_the_other_protocols(self):
        arguments = "compare", "pause.toml", "--seeds", 2, "--set", "clients.2.mode=read"
        rows = self.json(*arguments)["rows"]
        self.assertEqual([row["runs"] for row in rows], [None, 2, 2])
        self.assertIn("read", rows[0]["status"])
        self.assertIn("redlock: No figures", self.locksim(*arguments).stdout)
        self.refused(*arguments, "--protocol", "redlock", saying="read")

    def test_a_varied_guard(self):
        rows = self.json("compare", "pause.toml", "--seeds", 2, "--vary", "resource.guard=none,fence")["rows"]
        verdicts = [row["properties"]["data_integrity"]["verdict"] for row in rows]
        self.assertEqual(verdicts, ["violated", "violated", "violated", "held", "violated", "held"])

    def test_doing_nothing_is_not_shown_as_safe(self):
        text = self.locksim("compare", "pause.toml", "--seeds", 2, "--set", "duration=50ms").stdout
        self.assertRegex(text, r"mutual exclusion +no grant +no grant +no grant")
