import xml.etree.ElementTree as ElementTree

import margins
from support import CommandTest

DESIGN = """title = "Two workers"
[[clients]]
count = 2
hold = "3s"
"""
PAUSE = ("--only", "pause:holder")
QUICK = ("--no-remedies", "--phases", 21)


def found(row):
    return {(each["attack"], each["property"]): each for each in row["findings"]}


def survived(row):
    return {(each["attack"], each["property"]): each["tried_up_to_s"] for each in row["survived"]}


class AuditTest(CommandTest):
    def audit(self, *flags, design=DESIGN, protocol="zookeeper", status=0):
        name = self.write("design.toml", design)
        return self.json("audit", name, "--protocol", protocol, *flags, status=status)["rows"][0]


class Margins(AuditTest):
    def test_each_replay_fails_and_a_sweep_below_it_does_not(self):
        for protocol, attacks in [("redlock", "pause:holder,clock-step:majority"),
                                  ("zookeeper", "pause:holder,hang:holder"), ("etcd", "pause:holder")]:
            row = self.audit("--only", attacks, *QUICK, "--save-findings", self.folder / "found",
                             protocol=protocol)
            self.assertEqual({each["attack"] for each in row["findings"]}, set(attacks.split(",")))
            for finding in row["findings"]:
                with self.subTest(protocol=protocol, text=finding["text"]):
                    self.assertTrue(margins.replay_fails(finding))
                    if finding["property"] != "data_integrity":
                        self.assertEqual(margins.sweep_below(row, finding, [0.85], 6), (0, 72))

    def test_without_renewal_the_margin_is_the_ttl_less_the_hold(self):
        for ttl, hold in [(10, 3), (600, 60)]:
            row = self.audit(*PAUSE, *QUICK, "--set", f"lock.ttl={ttl}s", "--set", f"clients.1.hold={hold}s",
                             "--set", "cluster.servers=1", "--set", f"redlock.retry={ttl * 10}ms",
                             protocol="redlock")
            finding = found(row)["pause:holder", "mutual_exclusion"]
            self.assertAlmostEqual(finding["shortest_s"] / (ttl - hold), 1.02, delta=0.025)
            self.assertEqual(finding["mechanism"], "paused_holder")

    def test_a_harm_that_only_a_short_fault_does_is_found(self):
        # The servers must be back, and empty, before the holder is done.
        row = self.audit("--only", "crash:majority", *QUICK, "--set", "clients.1.hold=500ms",
                         protocol="redlock")
        finding = found(row)["crash:majority", "mutual_exclusion"]
        self.assertEqual((finding["shortest_s"], finding["mechanism"]), (0, "forgotten_claim"))

    def test_the_margin_does_not_depend_on_how_seldom_the_clients_meet(self):
        busy = found(self.audit(*PAUSE, *QUICK))["pause:holder", "data_integrity"]["shortest_s"]
        for workload in ['rounds = 1', 'think = "5h"\nstart = "2h"', 'count = 50\nown_lock = true']:
            row = self.audit(*PAUSE, *QUICK, design=f'lock.count = 100\n[[clients]]\nhold = "3s"\n{workload}')
            self.assertEqual(found(row)["pause:holder", "data_integrity"]["shortest_s"], busy)

    def test_the_most_exposed_kind_of_client_sets_the_margin(self):
        row = self.audit(*PAUSE, *QUICK, design=DESIGN + '[[clients]]\nttl = "4s"\nhold = "1s"')
        self.assertLess(found(row)["pause:holder", "mutual_exclusion"]["shortest_s"], 4)

    def test_a_design_that_fails_by_itself_is_reported(self):
        row = self.audit("--only", "no-fault", *QUICK, "--set", "lock.ttl=2s", protocol="redlock")
        self.assertEqual(found(row)["no-fault", "mutual_exclusion"]["mechanism"], "long_work")
        row = self.json("audit", "deadlock", "--protocol", "zookeeper", "--only", "own-workload", *QUICK)
        self.assertEqual(found(row["rows"][0])["own-workload", "progress"]["mechanism"], "deadlock")

    def test_the_files_own_pauses_are_set_beside_the_margin(self):
        pauses = '[[faults]]\nkind = "pause"\ntarget = "each-client"\nevery = "1h"\n'
        row = self.audit(*PAUSE, *QUICK, design=DESIGN + pauses + 'for = "samples([5ms, 2100ms])"')
        finding = found(row)["pause:holder", "mutual_exclusion"]
        self.assertEqual(finding["longest_in_file_s"], 2.1)
        self.assertRegex(finding["text"], r"holder for 7\.\d s lets a second client in; .* measured is 2.1 s")

    def test_needless_losses_and_recovery(self):
        row = self.audit("--only", "crash:holder,disconnect:holder,crash:majority", *QUICK)
        recovery = {each["attack"]: each for each in row["recovery"]}
        # Curator reports the lock lost as soon as its connection breaks.
        self.assertEqual(recovery["disconnect:holder"]["needless_loss_s"], 0)
        self.assertIsNone(recovery["crash:holder"]["needless_loss_s"])
        self.assertAlmostEqual(recovery["crash:holder"]["longest_outage_s"], 11, delta=2)
        self.assertFalse(recovery["crash:holder"]["lasts_as_fault"])
        self.assertTrue(recovery["crash:majority"]["lasts_as_fault"])
        self.assertEqual(survived(row)["crash:holder", "mutual_exclusion"], 60)

    def test_remedies_show_their_gain_and_their_cost_under_other_attacks(self):
        row = self.audit("--only", "pause:holder,crash:holder", "--phases", 21)
        remedies = {each["set"][0].split("=")[0]: each for each in reversed(row["remedies"])}
        gains = remedies["resource.guard"]["gains"]
        self.assertEqual([(gain["property"], gain["after_s"]) for gain in gains], [("data_integrity", None)])
        longer = remedies["lock.ttl"]
        self.assertTrue(longer["gains"] and all(gain["after_s"] > 15 for gain in longer["gains"]))
        self.assertIn("crash:holder", " ".join(longer["costs"]))
        # A pause between the last check and the write defeats it.
        self.assertEqual(remedies["clients.1.on_loss"]["gains"], [])

    def test_jobs_change_nothing(self):
        flags = ("--only", "pause:holder,pause:leader,crash:holder", *QUICK)
        self.assertEqual(self.audit(*flags, "--jobs", 1), self.audit(*flags, "--jobs", 3))


class Gate(AuditTest):
    def test_a_requirement_is_met_below_the_margin_and_not_above(self):
        self.audit(*PAUSE, *QUICK, "--require", "pause:holder>6s")
        self.audit(*PAUSE, *QUICK, "--require", "pause:holder>6s", "--require", "pause:holder > 8s",
                   "--junit", "audit.xml", status=1)
        cases = ElementTree.fromstring(self.read("audit.xml")).iter("testcase")
        self.assertEqual({case.get("name"): case.find("failure") is not None for case in cases},
                         {"pause:holder>6s": False, "pause:holder > 8s": True})

    def test_a_requirement_extends_the_search(self):
        row = self.audit("--only", "crash:holder", *QUICK, "--require", "crash:holder>2m")
        self.assertEqual(survived(row)["crash:holder", "data_integrity"], 120)

    def test_what_was_not_played_or_did_not_end_never_passes(self):
        battery = self.write("more.toml", 'faults = [{name = "for-good", kind = "pause", target = "holder"}]')
        for attack, bound, flags, where in [
                ("partition:zone", ">1s", (), "not_played"),
                ("pause:minority", ">1s", ("--set", "cluster.servers=1"), "not_played"),
                ("for-good", "", ("--battery", battery, "--set", "lock.ttl=2s", "--set", "clients.1.hold=1s",
                                  "--set", "lock.max_stall=5s"), "undecided")]:
            row = self.audit("--only", attack, "--require", attack + bound, *QUICK, *flags, status=1,
                             protocol="redlock")
            self.assertNotIn((attack, "data_integrity"), survived(row))
            self.assertIn(attack, [each["attack"] for each in row[where]])

    def test_a_protocol_that_refuses_the_design_fails_the_gate(self):
        rows = self.json("audit", "read-write", "--protocol", "redlock,zookeeper", *QUICK,
                         "--only", "disconnect:holder", "--require", "disconnect:holder", status=1)["rows"]
        self.assertEqual([(row["status"] == "ok", row["requirements"][0]["met"]) for row in rows],
                         [(False, False), (True, True)])

    def test_bad_input(self):
        for flags, phrase in [(("--require", "pause:holdr>5s"), "did you mean pause:holder"),
                              (("--require", "pause:holder"), "in quotes"),
                              (("--require", "pause:holder<5s"), "lower bound"),
                              (("--require", "pause:holder>5"), "unit"),
                              (("--set", "lock.ttl=30d", "--protocol", "etcd"), "--only")]:
            self.refused("audit", "baseline", *flags, saying=phrase)


class Battery(AuditTest):
    def test_the_whole_battery_is_played_and_the_risk_is_added(self):
        zones = "".join(f'[[sites]]\nname = "{name}"\n' for name in "abc")
        zones += '[[links]]\nbetween = ["a", "b", "c"]\nlatency = "1ms"\n'
        yearly = '[[faults]]\nkind = "pause"\ntarget = "each-client"\nevery = "exp(365d)"\nfor = "20s"\n'
        row = self.audit(*QUICK, design=DESIGN + zones + yearly)
        self.assertTrue(0.5 < row["risk"]["incidents_per_year"]["mutual_exclusion"]["estimate"] < 2.5)
        self.assertRegex(" ".join(row["notes"]), "Never compared[^.]*power-loss[^.]*slow-disk")
        self.assertEqual(row["not_played"], [])
        self.assertIn("partition:zone", {each["attack"] for each in row["recovery"]})

    def test_a_user_adds_a_pair(self):
        text = ('[[faults]]\nname = "cut-then-pause"\nkind = "disconnect"\ntarget = "holder"\n'
                '[[faults]]\nafter = "cut-then-pause"\nkind = "pause"\nfor = "?"\n')
        self.write("more.toml", "\ufeff" + text.replace("\n", "\r\n"))
        row = self.audit("--battery", "more.toml", "--only", "cut-then-pause", *QUICK)
        self.assertAlmostEqual(found(row)["cut-then-pause", "mutual_exclusion"]["shortest_s"], 7.5, delta=1)

    def test_a_slip_is_named_with_its_line(self):
        for keys, phrase in [('knd = "pause"', "more.toml:3: "), ('kind = "pause"\nat = "2s"', "the moment"),
                             ('kind = "pause"\nafter = "x"', "no earlier fault"),
                             ('kind = "clock-drift"\nrate = "?"', "more.toml:4: rate")]:
            self.write("more.toml", f'[[faults]]\ntarget = "holder"\n{keys}')
            self.refused("audit", "baseline", "--battery", "more.toml", saying=phrase)


class Reports(AuditTest):
    def test_markdown_keeps_the_users_text_and_says_what_is_not_modelled(self):
        flags = ("audit", "gc-pause", *PAUSE, *QUICK, "--protocol", "zookeeper", "--set", "title=<b>*a*|b")
        text = self.locksim(*flags, "--markdown").stdout
        self.assertTrue(text.startswith(r"# Design review: \<b\>\*a\*\|b"))
        for phrase in ("TCP keep-alive", "Reconfiguration"):
            self.assertIn(phrase, text)
        self.assertNotIn("maxmemory", text)
        self.locksim(*flags, "--markdown", "review.md")
        self.assertEqual(self.read("review.md"), text)

    def test_the_files_own_protocol_is_the_default(self):
        name = self.write("design.toml", 'protocol = "redis"\n' + DESIGN)
        rows = self.json("audit", name, *PAUSE, *QUICK)["rows"]
        self.assertEqual([row["protocol"] for row in rows], ["redis"])
        self.assertIn("Redis Cluster", " ".join(rows[0]["not_modelled"]))
