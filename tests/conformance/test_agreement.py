"""The figures, the verdicts and the rules of agreement, on made-up runs."""

import unittest
from math import inf

from harness.agreement import compare, median_interval, rates_differ
from harness.figures import figures_of
from harness.properties import Resource, longest_overlap, longest_stall
from harness.reading import read_scenario

SCENARIO = read_scenario({"clients": [{"on_loss": "stop"}, {}]}, "etcd")


def grant(client, requested, granted, ended):
    return {"client": client, "requested_s": requested, "granted_s": granted, "ended_s": ended, "token": None}


def fault(kind, target, at, until=None):
    return {"kind": kind, "targets": [target], "at_s": at, "until_s": until}


def history(grants, faults, **changes):
    return {
        "effective_ttl_s": 10.0,
        "grants": grants,
        "faults": faults,
        "leaders_s": [],
        "acquire_requests": 5,
        "verdicts": {"mutual_exclusion": "held", "data_integrity": "held", "progress": "held"},
        "unfinished_waits": 0,
        **changes,
    }


def killed(handover, **changes):
    """The holder is killed at 2 s."""
    second = [grant("c2", 1, 2 + handover, None)] if handover else []
    return history([grant("c1", 0, 0.1, 2), *second], [fault("crash", "c1", 2)], **changes)


def misses(real, simulated):
    return compare(SCENARIO, real, simulated).misses()


class Figures(unittest.TestCase):
    def figures(self, run):
        return {figure.name: value for figure, value in figures_of(run, SCENARIO).items()}

    def test_a_holder_that_is_cut_off(self):
        run = history([grant("c1", 0, 0.5, 9), grant("c2", 1, 8, None)], [fault("partition", "c1", 3)])
        self.assertEqual(
            self.figures(run),
            {"handover": 5, "holder stops": 6, "overlap": 1, "TTL granted": 10, "requests per acquire": 2.5},
        )

    def test_a_killed_holder_does_not_count_as_stopping(self):
        self.assertNotIn("holder stops", self.figures(killed(4)))

    def test_a_leader_killed_while_the_lock_is_free(self):
        figures = self.figures(
            history([grant("c2", 2, 9, 10)], [fault("crash", "s2", 1)], leaders_s=[2.5, 6])
        )
        self.assertEqual((figures["election"], figures["outage"]), (1.5, 8))
        self.assertNotIn("handover", figures)


class Verdicts(unittest.TestCase):
    def test_sections_that_touch_do_not_overlap(self):
        self.assertEqual(longest_overlap([grant("c1", 0, 1, 2), grant("c2", 0, 2, 3)], 60), 0)

    def test_an_open_section_lasts_to_the_end(self):
        self.assertEqual(longest_overlap([grant("c1", 0, 1, None), grant("c2", 0, 50, None)], 60), 10)

    def test_a_stall_needs_a_running_waiter_and_no_working_holder(self):
        grants = [grant("c1", 0, 0, 20), grant("c2", 1, None, None)]
        self.assertEqual(longest_stall(grants, [], 20), 0)
        self.assertEqual(longest_stall(grants, [], 25), 5)
        self.assertEqual(longest_stall(grants, [fault("pause", "c1", 4, 12)], 20), 8)
        self.assertEqual(longest_stall(grants, [fault("pause", "c1", 4, 12), fault("pause", "c2", 7)], 20), 3)

    def test_guards_against_a_stale_write_that_comes_first(self):
        # Whether the old holder's and the new holder's writes are accepted, and the updates lost.
        expected = {
            "none": (True, True, 1),
            "fence": (False, True, 0),
            "fence-writes": (True, True, 1),
            "owner": (False, True, 0),
            "version": (True, False, 0),
        }
        for guard, outcome in expected.items():
            resource = Resource(guard)
            old, new = resource.read("c1", 1), resource.read("c2", 2)
            accepted = resource.write("c1", 1, old), resource.write("c2", 2, new)
            self.assertEqual((*accepted, resource.lost_updates), outcome, guard)


class Agreement(unittest.TestCase):
    def test_the_interval_of_a_median_is_the_tabulated_one(self):
        for count, ranks in {5: (-inf, inf), 6: (1, 6), 10: (2, 9), 12: (3, 10), 20: (6, 15)}.items():
            self.assertEqual(median_interval(range(1, count + 1)), ranks)

    def test_rates(self):
        self.assertFalse(rates_differ(3, 12, 50, 100))
        self.assertFalse(rates_differ(12, 12, 100, 100))
        self.assertTrue(rates_differ(0, 12, 60, 100))

    def test_a_median_may_be_off_by_a_tenth(self):
        real = [killed(10)] * 12
        self.assertEqual(misses(real, [killed(10), killed(10.9), killed(12)]), {})
        self.assertEqual(
            misses(real, [killed(10), killed(11.1), killed(12)]), {"handover": ["the median is off by +1.10"]}
        )

    def test_a_median_may_lie_anywhere_in_the_real_interval(self):
        real = [killed(time) for time in range(1, 13)]
        self.assertEqual(misses(real, [killed(1), killed(9.9), killed(12)]), {})
        self.assertIn("handover", misses(real, [killed(1), killed(10.1), killed(12)]))

    def test_nine_trials_in_ten_lie_in_the_simulated_range(self):
        simulated = [killed(5)] * 100
        self.assertEqual(misses([killed(5.25)] * 9 + [killed(9)], simulated), {})
        self.assertEqual(
            misses([killed(5)] * 8 + [killed(5.35), killed(4.65)], simulated),
            {"handover": ["2 of 10 trials are outside the simulated range"]},
        )

    def test_one_real_verdict_that_the_model_never_gives_is_a_miss(self):
        stalled = killed(
            5, verdicts={"mutual_exclusion": "held", "data_integrity": "held", "progress": "violated"}
        )
        self.assertEqual(
            misses([killed(5)] * 11 + [stalled], [killed(5)] * 100),
            {"verdicts": ["the model never gives: progress"]},
        )
        self.assertIn("verdicts", misses([killed(5)] * 12, [killed(5)] + [stalled] * 99))

    def test_an_event_that_only_one_side_has_is_a_miss(self):
        self.assertIn("handover", misses([killed(5)] + [killed(None)] * 11, [killed(None)] * 100))
        self.assertIn("handover", misses([killed(None)] * 12, [killed(5)] * 100))

    def test_the_ttl_must_match_exactly(self):
        self.assertIn("TTL granted", misses([killed(5)] * 12, [killed(5, effective_ttl_s=10.1)] * 100))
