"""PostgreSQL's scenarios: what `explain` makes of each, and that the cure in its lesson works."""
import re

from support import CommandTest

# The mechanism, and a change that `explain` must find to help.
FAILURES = {
    "paused-holder": ("open_connection", "postgres.lock=lease"),
    "vanished-holder": ("vanished_holder", "postgres.keepalive_idle=5s"),
    "keep-alive": ("connection_lost", "postgres.heartbeat=1s"),
    "idle-timeout": ("paused_holder", "postgres.resource=database"),
    "failover": ("unreplicated_claim", "postgres.lock=lease"),
    "lost-commit": ("undone_write", "postgres.synchronous=true"),
    "pooler-shared": ("shared_connection", "postgres.lock=transaction"),
    "pooler-stranded": ("stranded_claim", None),
    "lease-row": ("paused_holder", "resource.guard=fence"),
}


class Postgres(CommandTest):
    def test_each_failure_has_its_mechanism_and_a_remedy(self):
        for name, (mechanism, change) in FAILURES.items():
            with self.subTest(name):
                reruns = ("--seeds", 8) if change else ("--no-reruns",)
                report = self.json("explain", f"postgres-{name}", *reruns)
                self.assertEqual(report["mechanism"], mechanism)
                if change:
                    helpful = [each for row in report["remedies"] if row["helps"] for each in row["set"]]
                    self.assertIn(change, helpful)

    def as_the_lesson_says(self, name):
        lesson = self.json("show", f"postgres-{name}")["lesson"]
        return self.json("run", f"postgres-{name}", *re.search("`(--set .*?)`", lesson)[1].split())

    def test_the_change_in_each_lesson_does_what_it_says(self):
        everything = ["mutual_exclusion", "data_integrity", "progress"]
        for name, kept in [("vanished-holder", everything), ("keep-alive", everything),
                           ("failover", everything), ("lost-commit", everything),
                           ("pooler-shared", everything), ("pooler-stranded", everything),
                           ("idle-timeout", ["data_integrity"]), ("lease-row", ["data_integrity"])]:
            with self.subTest(name):
                result = self.as_the_lesson_says(name)
                self.assertEqual({result["verdicts"][each] for each in kept}, {"held"})
                self.assertEqual(result["metrics"]["grants"], 2)
        self.assertEqual(self.as_the_lesson_says("deadlock")["metrics"]["failed_acquires"], 0)
        self.assertEqual(self.as_the_lesson_says("same-transaction")["metrics"]["lost_updates"], 1)
