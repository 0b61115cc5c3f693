"""The studies put unlike services under the same faults, and flatter none of them."""
from support import CommandTest

# c1 and c2 take turns, so each holds the lock half of the time.
BUSY = 'clients = [{count = 2, hold = "1s", think = "0s"}]\n'
QUICK = ("--no-remedies", "--phases", 21)


class ChoicesTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("busy.toml", BUSY)

    def text(self, *arguments):
        return " ".join(self.locksim(*arguments).stdout.split())


class Comparisons(ChoicesTest):
    def test_a_lock_without_a_ttl_is_given_none(self):
        arguments = "compare", "gc-pause", "--protocol", "etcd,postgres,queue", "--seeds", 2
        comparison = self.json(*arguments)
        self.assertEqual([(row["effective_ttl_s"], row["properties"]["mutual_exclusion"]["violated"])
                          for row in comparison["rows"]], [(10, 2), (None, 0), (10, 2)])
        self.assertIn("As set up here, PostgreSQL has no consensus, no fencing token and no TTL.",
                      comparison["differences"])
        self.assertIsNone(self.json("run", "gc-pause", "--protocol", "postgres")["effective_ttl_s"])

    def test_faults_that_did_nothing_stand_beside_the_verdicts(self):
        self.write("a.toml", BUSY + 'duration = "8s"\nfaults = ['
                   '{kind = "defrag", target = "leader", at = "1s", for = "1s"}, '
                   '{kind = "crash", target = "follower", at = "1s"}]')
        self.assertIn("faults without effect none 1 of 2 2 of 2",
                      self.text("compare", "a.toml", "--protocol", "etcd,zookeeper,postgres", "--seeds", 1))

    def test_a_fault_on_the_resource_strikes_the_service_that_keeps_it(self):
        self.write("a.toml", BUSY + 'faults = [{kind = "crash", target = "resource", at = "2s", '
                   'for = "40s"}]\npostgres = {lock = "transaction", resource = "database"}')
        run = self.json("run", "a.toml", "--protocol", "postgres")
        self.assertEqual((run["faults"][0]["targets"], run["verdicts"]["progress"]), (["s1"], "violated"))
        self.assertIn("`resource` stands for them", " ".join(run["notes"]))

    def test_advice_offers_no_ttl_for_a_lock_without_one(self):
        advice = self.json("advise", "gc-pause", "--protocol", "postgres", "--vary", "lock.ttl=2s,5s",
                           "--vary", "postgres.lock=session,lease", "--require", "data_integrity<30%",
                           "--seeds", 12)
        self.assertEqual([(*(value["text"] for value in row["values"].values()), row["standing"])
                          for row in advice["candidates"]],
                         [("", "session", "pick"), ("2s", "lease", "fails"), ("5s", "lease", "fails")])


class Audits(ChoicesTest):
    def audit(self, protocol, attacks, *flags):
        return self.json("audit", "busy.toml", "--protocol", protocol, "--only", attacks, *QUICK,
                         *flags)["rows"][0]

    def test_the_search_outlasts_what_the_service_waits_out(self):
        for protocol, attack, key in [("postgres", "pause:holder", "postgres.idle_session_timeout"),
                                      ("queue", "hang:holder", "queue.max_poll_interval")]:
            row = self.audit(protocol, attack, "--set", f"{key}=70s")
            margins = {finding["property"]: finding["shortest_s"] for finding in row["findings"]}
            self.assertTrue(68 < margins["mutual_exclusion"] < 82, margins)

    def test_a_lock_without_a_ttl_stays_with_a_vanished_holder(self):
        row = self.audit("postgres", "power-loss:holder,crash:holder")
        self.assertEqual({each["attack"]: each["endless"] for each in row["recovery"]},
                         {"crash:holder": False, "power-loss:holder": True})
        self.assertIsNone(row["effective_ttl_s"])
        self.assertIn("for a silent peer", " ".join(row["notes"]))

    def test_an_attack_that_cannot_strike_is_not_survived(self):
        self.write("more.toml", 'faults = [{kind = "defrag", target = "leader", for = "?"}]')
        row = self.audit("postgres", "defrag:leader,crash:minority", "--battery", "more.toml")
        self.assertEqual(({each["attack"] for each in row["not_played"]}, row["survived"]),
                         ({"defrag:leader", "crash:minority"}, []))


class Risks(ChoicesTest):
    def risk(self, faults, *flags):
        self.write("a.toml", f'{BUSY}faults = [{faults}]')
        return self.json("risk", "a.toml", "--protocol", "postgres", "--budget", 200, *flags)["rows"][0]

    def test_the_downtime_behind_a_vanished_holder_is_counted_in_full(self):
        # Half of the time c1 holds the lock, which then stays until the first probe, 30 minutes later. The
        # pauses come many times within that.
        row = self.risk('{kind = "power-loss", target = "c1", every = "exp(1y)", for = "1s"}, '
                        '{kind = "pause", target = "c2", every = "exp(10m)", for = "6s"}',
                        "--set", "postgres.keepalive_idle=30m", "--set", "postgres.client_keepalive=true",
                        "--set", "lock.outage_after=10s")
        figure = row["downtime_s_per_year"]
        self.assertTrue(300 < figure["low"] < 900 < figure["high"], figure)
        self.assertIsNone(row["unrecovered_per_year"]["estimate"])

    def test_a_long_pause_is_played_past_the_servers_timeout(self):
        row = self.risk('{kind = "pause", target = "c1", every = "exp(1y)", for = "6m"}',
                        "--set", "postgres.idle_session_timeout=5m")
        figure = row["incidents_per_year"]["mutual_exclusion"]
        self.assertTrue(0.2 < figure["low"] < 1 and figure["high"] > 0.5, figure)

    def test_a_fault_that_a_single_server_is_spared_is_named(self):
        row = self.risk('{name = "x", kind = "crash", target = "follower", every = "exp(1y)", for = "1s"}')
        self.assertIn('"x" never fires', " ".join(row["notes"]))
