"""Holds docs/kubernetes.md's remedies, and those of `explain`, to their word."""

import re

from support import ROOT, CommandTest

PAGE = (ROOT / "docs" / "kubernetes.md").read_text(encoding="utf-8")
REMEDIES = {name: re.findall(r"`(.*?)`", cell)
            for name, cell in re.findall(r"^\| `kubernetes-(.*?)` \|.*\| (.*) \|$", PAGE, re.MULTILINE)}

# What fails, by which mechanism, and a remedy that `explain` must find.
FAILURES = {
    "paused-leader": ("data_integrity", "paused_holder", "resource.guard=version"),
    "slow-stop": ("mutual_exclusion", "slow_to_stop", "kubernetes.exit=at-once"),
    "release-on-cancel": ("mutual_exclusion", "holder_cut_off", "kubernetes.release=when-done"),
    "clock-rate": ("mutual_exclusion", "rival_clock", "kubernetes.renew_deadline=5s"),
    "graceful-stop": ("progress", "long_lease", "kubernetes.release=when-done"),
    "slow-api-server": ("lost_locks", "renewal_unanswered", "kubernetes.renew_deadline=40s"),
    "defrag": ("lost_locks", "blocked_storage", "kubernetes.renew_deadline=40s"),
}


class Kubernetes(CommandTest):
    def hunt(self, name, seeds, *changes):
        flags = [f"--set={change}" for change in changes]
        return self.json("hunt", f"kubernetes-{name}", "--property", FAILURES[name][0], "--seeds", seeds,
                         "--find-only", "--jobs", 1, *flags)

    def test_the_manuals_remedies_are_the_lessons_and_cure_the_failures(self):
        self.assertEqual(REMEDIES.keys(), FAILURES.keys())
        for name, changes in REMEDIES.items():
            with self.subTest(name):
                lesson = self.json("show", f"kubernetes-{name}")["lesson"]
                self.assertIn(" ".join(f"--set {change}" for change in changes), lesson)
                seeds = self.hunt(name, 100)["seed"] + 10
                self.assertFalse(self.hunt(name, seeds, *changes)["found"])

    def test_explain_names_the_cause_and_finds_a_remedy(self):
        for name, (failed, mechanism, change) in FAILURES.items():
            with self.subTest(name):
                seed = self.hunt(name, 100)["seed"]
                # A failure in one run of six needs more seeds to tell its remedy from luck.
                report = self.json("explain", f"kubernetes-{name}", "--property", failed, "--seed", seed,
                                   "--seeds", 7 if seed == 1 else 60)
                self.assertEqual(report["mechanism"], mechanism)
                self.assertTrue(any(each["helps"] for each in report["remedies"] if change in each["set"]))

    def test_the_chain_says_why_a_leader_outlasts_its_deadline(self):
        seed = self.hunt("release-on-cancel", 100)["seed"]
        chain = self.json("explain", "kubernetes-release-on-cancel", "--seed", seed, "--no-reruns")["chain"]
        self.assertIn("lets its work go on while it tries to release", str(chain))
