"""The studies on a scenario with jobs, whose harm is a duplicate or missed job."""
from support import CommandTest

DESIGN = 'jobs.every = "10s"\nclients = [{count = 2, hold = "2s"}]\n'


class JobsTest(CommandTest):
    def test_an_audit_meets_the_gap_between_an_effect_and_its_mark(self):
        def broken(*flags):
            row, = self.json("audit", self.write("design.toml", DESIGN), "--protocol", "redlock", "--only",
                             "crash:holder", "--no-remedies", "--phases", 21, *flags)["rows"]
            return [each["mechanism"] for each in row["findings"] if each["property"] == "data_integrity"]
        self.assertEqual(broken("--set", "resource.guard=version"), ["effect_without_mark"])
        self.assertEqual(broken("--set", "resource.guard=unique"), [])

    def test_advice_finds_the_unique_key(self):
        advice = self.json("advise", "job-twice", "--protocol", "redlock", "--vary", "lock.ttl=10s",
                           "--seeds", 20, "--require", "data_integrity<20%", status=1)
        self.assertEqual(advice["alternative"]["values"]["resource.guard"]["text"], "unique")

    def test_a_year_has_as_many_incidents_as_pauses_that_fall_within_a_job(self):
        pauses = 'faults = [{kind = "pause", target = "each-client", every = "exponential(1d)", for = "15s"}]'
        row, = self.json("risk", self.write("design.toml", DESIGN + pauses), "--protocol", "redlock",
                         "--budget", 150)["rows"]
        # A client is at a job for 2 s in every 10.
        figure = row["incidents_per_year"]["data_integrity"]
        self.assertTrue(figure["low"] < 365 * 2 / 10 < figure["high"], figure)
        self.assertIsNone(row["lost_updates_per_year"])

    def test_a_client_may_repeat_a_job_whose_effect_is_still_on_its_way(self):
        faults = """faults = [
  {kind = "delay", on = "write", from = "resource", one_way = true, by = "11s", for = "1ms"},
  {kind = "crash", on = "write", at = "2ms", for = "1s"}]"""
        self.write("late.toml", DESIGN.replace("count = 2, ", "") + faults)
        report = self.json("explain", "late.toml", "--set", "lock.ttl=9s", "--set", "clients.1.hold=6s",
                           "--no-reruns")
        self.assertEqual(report["violation"]["clients"], ["c1", "c1"])
        self.assertEqual(report["mechanism"], "late_write")
