"""Every challenge has a solution and a wrong answer, and `check --challenge` holds an answer to the rules."""
import re

from support import ROOT, CommandTest


def faults(*tables, first=1):
    return [f"faults.{number}.{pair}" for number, table in enumerate(tables, first) for pair in table.split()]


def on_two_servers(table, first=1):
    return faults(f"{table} target=s1", f"{table} target=s2", first=first)


FREEZE = faults("kind=pause target=c1 at=4s for=15s")
KEEP_ALIVE = ["postgres.keepalive_idle=3s", "postgres.keepalive_interval=1s"]

# The solution that the hints lead to, and then a tempting answer that is wrong.
ANSWERS = {
    "01-two-holders": (FREEZE, faults("kind=crash target=c1 at=4s for=15s")),
    "02-save-the-counter": (["protocol=etcd", "resource.guard=fence"], ["resource.guard=fence"]),
    "03-the-right-ttl": (["lock.ttl=4s"], ["lock.ttl=2200ms"]),
    "04-wrong-clocks": (on_two_servers("kind=clock-step at=4s by=30s for=15s"),
                        on_two_servers("kind=clock-step at=4s by=-30s for=15s")),
    "05-locked-out": (on_two_servers("kind=clock-step at=4s by=-30s", first=2),
                      on_two_servers("kind=clock-step at=4s by=30s", first=2)),
    "06-forgetful-servers": (on_two_servers("kind=crash at=4s for=1s"),
                             on_two_servers("kind=crash at=4s for=15s")),
    "07-power-cut": (["redlock.persistence=aof-always"], ["redlock.persistence=aof-everysec"]),
    "08-the-leader": (faults("kind=pause target=leader at=4s for=15s"),
                      faults("kind=crash target=leader at=4s for=15s")),
    "09-the-late-write": (faults("kind=delay target=c1 from=resource by=2s at=4s for=15s"),
                          faults("kind=pause target=c1 at=4s for=15s")),
    "10-under-siege": (["protocol=etcd", "lock.ttl=3s", "resource.guard=fence"],
                       ["lock.ttl=3s", "resource.guard=version"]),
    "11-ride-it-out": (["lock.ttl=25s", "kubernetes.renew_deadline=18s"], ["lock.ttl=25s"]),
    "12-no-ttl": (KEEP_ALIVE + ["postgres.resource=database"], KEEP_ALIVE),
    "13-once-and-only-once": (["resource.guard=unique"], ["resource.guard=fence"]),
    "14-the-zombie": (["resource.guard=fence"], ["lock.ttl=30s"]),
}


class Challenges(CommandTest):
    def answer(self, challenge, changes, name="answer.toml"):
        flags = [word for change in changes for word in ("--set", change)]
        return self.write(name, self.locksim("show", challenge, *flags).stdout)

    def unmet(self, challenge, changes):
        report = self.json("check", "--challenge", challenge, self.answer(challenge, changes), status=1)
        return [finding["key"] for finding in report["results"][0]["findings"] if not finding["met"]]

    def test_each_has_a_solution_and_is_failed_by_a_wrong_answer_and_by_doing_nothing(self):
        self.assertEqual(sorted(path.stem for path in (ROOT / "challenges").glob("*.toml")), list(ANSWERS))
        for challenge, (right, wrong) in ANSWERS.items():
            with self.subTest(challenge):
                self.locksim("check", "--challenge", challenge, self.answer(challenge, right))
                # They fail by the goal, and not by a rule.
                [goal] = self.json("show", challenge)["expect"].values()
                self.assertLessEqual({*self.unmet(challenge, wrong), *self.unmet(challenge, [])}, set(goal))

    def test_an_answer_must_keep_to_the_rules(self):
        for challenge, changes, key in [
            ("01-two-holders", FREEZE + ["lock.ttl=3s"], "lock.ttl"),
            ("01-two-holders", FREEZE + ["protocol=none"], "protocol"),
            ("01-two-holders", FREEZE + ["clients.3.rounds=0"], "[[clients]]"),
            ("01-two-holders", FREEZE + faults("kind=crash target=s1 at=30s", first=2), "added faults"),
            ("01-two-holders", FREEZE + ["faults.1.every=20s"], "fault 1 (pause)"),
            ("02-save-the-counter", ["faults.1="], "[[faults]]"),
            ("02-save-the-counter", ["protocol=none", "resource.guard=version"], "protocol"),
            ("02-save-the-counter", ["duration=15s", "resource.guard=version"], "duration"),
            ("04-wrong-clocks", faults("kind=clock-step target=s1,s2 at=4s by=30s"), "fault 1 (clock-step)"),
            ("04-wrong-clocks", faults("kind=crash target=s1 at=4s for=1s"), "fault 1 (crash)"),
            ("08-the-leader", faults("kind=pause target=holder at=4s for=15s"), "fault 1 (pause)"),
        ]:
            with self.subTest(changes):
                self.assertIn(key, self.unmet(challenge, changes))

    def test_the_goal_and_rules_are_the_teachers(self):
        lenient = ["expect.all.mutual_exclusion=held", "challenge.may_change=lock.ttl", "lock.ttl=3s"]
        self.assertEqual(self.unmet("01-two-holders", lenient), ["lock.ttl", "mutual_exclusion"])
        self.refused("check", "answer.toml", saying="--challenge")

    def test_a_class_is_graded_at_once_on_the_challenges_seeds(self):
        challenge = self.answer("01-two-holders", ["challenge.seeds=3"], "challenge.toml")
        self.locksim("run", self.answer(challenge, FREEZE), "--seed", 77, "--save", "ada.toml")
        report = self.json("check", "--challenge", challenge, "ada.toml", challenge, status=1)
        self.assertEqual([(each["scenario"], each["passed"], each["runs"]) for each in report["results"]],
                         [("ada.toml", True, 3), (challenge, False, 3)])

    def test_a_slip_in_a_challenge_is_named(self):
        for change, saying in [("challenge.may_change=lock.tll", "did you mean lock.ttl"),
                               ("challenge.kinds=explode", "challenge.kinds"),
                               ("challenge.task=", "no challenge"),
                               ("expect.all.mutual_exclusion=", "no goal")]:
            self.refused("check", "--challenge", self.answer("01-two-holders", [change]), "01-two-holders",
                         saying=["answer.toml", saying])

    def test_the_manuals_challenge_can_be_solved(self):
        manual = (ROOT / "docs" / "playground.md").read_text(encoding="utf-8")
        challenge = self.write("mine.toml", re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
        self.assertEqual(self.unmet(challenge, []), ["longest_stall_s"])
        self.locksim("check", "--challenge", challenge, self.answer(challenge, ["lock.ttl=4s"]))
