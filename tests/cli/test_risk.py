import csv
import io
import re

from support import CommandTest

PAUSES = """
protocol = "redlock"

[[clients]]
count = 2
hold = "200ms"

[[faults]]
name = "gc <b>"
kind = "pause"
target = "each-client"
every = "exp(10s)"
for = "pareto(10ms, 3)"
"""
QUICK = ["risk", "pauses.toml", "--protocol", "redlock", "--budget", 450]
LOG = "samples([" + ", ".join(f"{round(10 / (1 - i / 1000) ** (1 / 3), 2)}ms" for i in range(1000)) + "]"


class Risk(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("pauses.toml", PAUSES)

    def row(self, *arguments):
        (row,) = self.json(*QUICK, *arguments)["rows"]
        return row

    def test_each_cause_replays_and_is_explained(self):
        row = self.row("--save-causes", "causes")
        figure = row["incidents_per_year"]["data_integrity"]
        self.assertLess(figure["low"], figure["estimate"])
        self.assertLess(figure["estimate"], figure["high"])
        self.assertIsNone(row["incidents_per_year"]["consensus"])
        self.assertIn("data_integrity", [cause["property"] for cause in row["causes"]])
        for cause in row["causes"]:
            self.assertEqual(cause["faults"], ["gc <b>"])
            run = self.json("run", cause["file"])
            self.assertTrue(run["replayed"])
            self.assertEqual(run["verdicts"][cause["property"]], "violated")
        first = row["causes"][0]
        self.assertIn(first["mechanism"], self.locksim("explain", first["file"], "--json").stdout)

    def test_the_figures_depend_on_the_seed_but_not_on_threads_or_duration(self):
        row = self.row("--jobs", 1)
        self.assertEqual(row, self.row("--jobs", 3, "--set", "duration=1s"))
        self.assertNotEqual(row, self.row("--seed", 2))

    def test_nothing_found_is_a_bound(self):
        row = self.row("--set", "resource.guard=owner")
        figure = row["incidents_per_year"]["data_integrity"]
        self.assertIsNone(figure["estimate"])
        self.assertGreater(figure["high"], 0)
        self.assertIsNotNone(row["incidents_per_year"]["mutual_exclusion"]["estimate"])

    def test_a_frequent_crash_is_not_assumed_harmless(self):
        row = self.row("--set", "faults.2.kind=crash", "--set", "faults.2.target=s1",
                       "--set", "faults.2.every=exp(1m)", "--set", "faults.2.for=1s")
        self.assertGreater(row["incidents_per_year"]["progress"]["high"], 100)

    def test_the_production_scenario_has_figures_for_each_lock(self):
        rows = self.json("risk", "production", "--budget", 300)["rows"]
        self.assertEqual([row["status"] for row in rows], ["ok"] * 3)
        # Redlock does not renew, so its key runs out while the holder waits for a resource that is cut off.
        self.assertEqual([row["causes"][0]["faults"] for row in rows],
                         [["east outage"], ["frozen worker"], ["frozen worker"]])

    def test_too_few_episodes_to_try_each_fault_give_no_narrow_interval(self):
        (row,) = self.json("risk", "production", "--protocol", "zookeeper", "--budget", 150)["rows"]
        self.assertIn("may be far too low", " ".join(row["notes"]))
        self.assertGreater(row["incidents_per_year"]["mutual_exclusion"]["high"], 1)

    def test_it_says_why_it_stopped(self):
        self.assertEqual(self.row("--precision", "1%")["stopped_at"], "budget")
        self.assertRegex(self.locksim(*QUICK, "--precision", "1%").stdout, "450 episodes, until the budget")
        self.assertRegex(self.locksim(*QUICK, "--precision", "90%").stdout, r"about once in [\d,]+ years")

    def test_samples_do_not_prove_that_nothing_longer_comes(self):
        row = self.row("--set", f"faults.1.for={LOG})")
        figure = row["incidents_per_year"]["mutual_exclusion"]
        self.assertIsNone(figure["estimate"])
        self.assertGreater(figure["high"], 100)
        breaks = re.search(r"never draw above 100 ms.*One of ([\d.]+) s breaks", " ".join(row["notes"]))
        self.assertAlmostEqual(float(breaks[1]), 10, delta=0.6)

    def test_a_fitted_tail_is_called_an_assumption(self):
        change = ["--set", f"faults.1.for={LOG}, tail=20ms)"]
        row = self.row(*change)
        self.assertIsNotNone(row["incidents_per_year"]["mutual_exclusion"]["estimate"])
        for notes in row["notes"], self.json("run", "pauses.toml", *change, "--save", "f.toml")["notes"]:
            self.assertRegex(" ".join(notes), r"assumption.*shape 3\.\d")
        self.assertTrue(self.json("run", "f.toml")["replayed"])
        self.refused(*QUICK, "--set", f"faults.1.for={LOG}, tail=90ms)", saying="only 1 of the samples")

    def test_what_has_no_yearly_figure_is_refused_by_name(self):
        self.refused(*QUICK, "--set", "faults.1.every=", "--set", "faults.1.at=5s",
                     saying=['"gc <b>"', "staged", 'every = "exp(30d)"'])
        self.refused(*QUICK, "--set", "faults.1.for=", saying="never ends")
        self.refused(*QUICK, "--set", "faults.1.until=1m", saying="until")
        self.refused(*QUICK, "--set", "clients.1.rounds=3", saying="clients.1.rounds")

    def test_gaps_reach_a_thousand_years(self):
        row = self.row("--set", "faults.1.every=exp(1000y)", "--set", "faults.1.for=20s",
                       "--set", "faults.1.target=clients", "--set", "faults.1.kind=crash")
        self.assertLess(row["downtime_s_per_year"]["high"], 0.02)
        for gap in "exp(1000y)", "uniform(1d, 2y100d)":
            shown = self.locksim("show", "pauses.toml", "--set", f"faults.1.every={gap}").stdout
            self.assertIn(f'every = "{gap}"', shown)
        self.refused(*QUICK, "--set", "faults.1.every=exp(1001y)", saying="limit of 1000y")
        self.refused(*QUICK, "--set", "faults.1.for=2y", saying="limit of 365d")

    def test_shards_merge_to_the_whole(self):
        study = [*QUICK[:-1], 90, "--vary", "lock.ttl=5s,10s,20s"]
        for number in 1, 2:
            self.locksim(*study, "--shard", f"{number}/2", "--save", f"{number}.json")
        whole = self.locksim(*study, "--csv", "-").stdout
        self.assertEqual(self.locksim("merge", "2.json", "1.json", "--csv", "-").stdout, whole)
        self.assertEqual([row["lock.ttl"] for row in csv.DictReader(io.StringIO(whole))], ["5", "10", "20"])
        self.refused("merge", "1.json", saying="missing: 2/2")
        self.locksim(*study, "--seed", 2, "--shard", "2/2", "--save", "2.json")
        self.refused("merge", "1.json", "2.json", saying="`seed`")

    def test_the_page_has_a_chart_and_keeps_text_as_text(self):
        self.locksim(*QUICK[:-1], 150, "--html", "risk.html")
        page = self.read("risk.html")
        self.assertIn("Downtime: seconds a year", page)
        self.assertIn("gc &lt;b&gt;", page)
        self.assertNotIn("<b>", page)

    def test_advise_judges_a_yearly_condition(self):
        # Two holders come about once in 2 years with a TTL of 1 s, and once in 500 years with 10 s.
        advise = ["advise", "pauses.toml", "--protocol", "redlock", "--vary", "lock.ttl=1s,10s"]
        advice = self.json(*advise, "--require", "data_integrity<1/100y")
        self.assertEqual([each["standing"] for each in advice["candidates"]], ["fails", "pick"])
        self.refused(*advise, "--require", "acquire_p99<1/y", saying="no yearly figure")
        self.refused(*advise, "--require", "progress<0/y", saying="never happens")
        self.refused(*advise, "--require", "progress/y<1", saying="neither a property nor a metric")
