import json

from support import CommandTest

PROTOCOLS = ["redlock", "redis", "zookeeper", "etcd"]
TWO_CLIENTS = """
duration = "60s"
clients = [{start = "1s", hold = "20s", rounds = 1}, {start = "2s", hold = "1s", rounds = 1}]
lock = {ttl = "30s"}
"""


def sets(*changes):
    return [word for change in changes for word in ("--set", change)]


class Operations(CommandTest):
    def scenario(self, *faults):
        return self.write("a.toml", TWO_CLIENTS + f"faults = [{', '.join(faults)}]\n")

    def play(self, source, protocol, *changes):
        """The result, with the trace's records from time zero under "trace"."""
        result = self.json("run", source, "--protocol", protocol, "--trace", "t.jsonl", *sets(*changes))
        records = map(json.loads, self.read("t.jsonl").splitlines())
        return {**result, "trace": [record for record in records if record.get("at_s", -1) >= 0]}

    def times(self, result, what, node=None):
        return [record["at_s"] for record in result["trace"]
                if what in (record["kind"], record.get("type")) and node in (None, record["node"])]

    def exclusion(self, source, protocol, *changes):
        result = self.json("run", source, "--protocol", protocol, *sets(*changes))
        return result["verdicts"]["mutual_exclusion"]

    def test_a_deleted_lock_passes_on_at_once_and_its_holder_is_not_told(self):
        source = self.scenario('{kind = "delete-lock", target = "holder", at = "5s"}')
        for protocol in PROTOCOLS:
            with self.subTest(protocol):
                result = self.play(source, protocol)
                self.assertAlmostEqual(result["grants"][1]["granted_s"], 5.15, delta=0.15)
                self.assertEqual(self.times(result, "LossReported"), [])
                report = self.json("explain", source, "--protocol", protocol, "--no-reruns")
                self.assertEqual(report["mechanism"], "deleted_claim")
                self.assertTrue([line for line in report["chain"] if "an operator deletes" in line["text"]])

    def test_the_holder_of_a_revoked_lease_is_told_but_only_after_the_next_is_in(self):
        source = self.scenario('{kind = "delete-lock", target = "holder", at = "5s"}')
        changes = ("etcd.operator_deletes=lease", "clients.1.on_loss=stop")
        result = self.play(source, "etcd", *changes)
        [told] = self.times(result, "LossReported", "c1")
        self.assertTrue(5 < result["grants"][1]["granted_s"] < 5.1 < told < 15.6)
        self.assertEqual(self.times(result, "LeaseExpired"), [])
        report = self.json("explain", source, "--protocol", "etcd", "--no-reruns", *sets(*changes))
        self.assertEqual(report["mechanism"], "deleted_claim")

    def test_eviction_needs_a_quorum_of_redlock_servers_and_spares_a_replica(self):
        for protocol, target, verdict in [("redlock", "minority", "held"),
                                          ("redlock", "majority", "violated"),
                                          ("redis", "follower", "held"), ("redis", "leader", "violated")]:
            source = self.scenario(f'{{kind = "evict", target = "{target}", at = "5s"}}')
            self.assertEqual(self.exclusion(source, protocol), verdict)
            self.assertEqual(self.exclusion(source, protocol, f"{protocol}.noeviction=true"), "held")

    def test_the_cures_of_the_built_in_scenarios_work(self):
        self.assertEqual(self.exclusion("redis-eviction", "redis", "redis.noeviction=true"), "held")
        self.assertEqual(self.exclusion("etcd-defrag", "etcd", "lock.ttl=20s"), "held")
        self.assertEqual(self.exclusion("rolling-restart", "redlock", "redlock.persistence=rdb"), "held")
        fenced = self.json("run", "etcd-deleted-key", *sets("resource.guard=fence"))
        self.assertEqual(fenced["verdicts"]["data_integrity"], "held")

    def test_a_hung_holder_stalls_the_lock_until_its_key_is_deleted_and_then_overlaps(self):
        for name, mechanism in [("progress", "renewed_without_work"), ("mutual_exclusion", "deleted_claim")]:
            report = self.json("explain", "etcd-deleted-key", "--property", name, "--no-reruns")
            self.assertEqual(report["mechanism"], mechanism)
        killed = self.json("run", "etcd-deleted-key",
                           *sets("faults.3.kind=crash", "faults.3.target=c1", "faults.3.at=49.9s"))
        self.assertEqual(killed["verdicts"]["mutual_exclusion"], "held")

    def test_redis_saves_when_it_is_stopped_but_not_when_it_is_killed(self):
        for kind, verdict in [("stop", "held"), ("crash", "violated")]:
            source = self.scenario(f'{{kind = "{kind}", target = "servers", at = "5s", for = "1s"}}')
            self.assertEqual(self.exclusion(source, "redlock", "redlock.persistence=rdb"), verdict)

    def test_an_etcd_leader_hands_over_in_a_few_round_trips(self):
        for keys, earliest, latest in [('kind = "transfer-leader"', 5, 5.05),
                                       ('kind = "stop", for = "9s"', 5, 5.05),
                                       ('kind = "crash", for = "9s"', 5.8, 14)]:
            result = self.play(self.scenario(f'{{{keys}, target = "leader", at = "5s"}}'), "etcd")
            [elected] = self.times(result, "LeaderElected")
            self.assertTrue(earliest < elected < latest, (keys, elected))

    def test_a_forced_failover_asks_for_no_votes(self):
        source = self.scenario('{kind = "transfer-leader", target = "leader", at = "5s"}')
        result = self.play(source, "redis")
        self.assertLess(self.times(result, "LeaderElected", "s2")[0], 5.05)
        self.assertEqual(self.times(result, "ElectionStarted"), [])
        self.assertGreater(self.times(result, "LeaderSteppedDown", "s1")[0], 13)

    def test_a_forced_failover_makes_two_holders_unless_they_wait_for_a_replica(self):
        report = self.json("explain", "redis-forced-failover", "--no-reruns")
        self.assertEqual(report["mechanism"], "unreplicated_claim")
        self.assertIn("an operator asks for another leader", report["chain"][0]["text"])
        cured = self.json("run", "redis-forced-failover", *sets("redis.wait_replicas=1"))
        self.assertEqual((cured["verdicts"]["mutual_exclusion"], len(cured["grants"])), ("held", 2))

    def test_only_a_leader_hands_over(self):
        source = self.scenario('{kind = "transfer-leader", target = "follower", at = "5s"}')
        for protocol in ("etcd", "redis"):
            result = self.play(source, protocol)
            self.assertEqual(self.times(result, "OrderRefused"), [5])
            self.assertEqual(self.times(result, "LeaderElected"), [])

    def test_a_stopped_client_releases_first_unless_it_runs_out_of_time(self):
        result = self.play(self.scenario('{kind = "stop", target = "c1", at = "5s", for = "30s"}'), "etcd")
        self.assertAlmostEqual(self.times(result, "stop", "c1")[0], 21, delta=0.1)
        self.assertEqual(self.times(result, "start", "c1"), [35])
        self.assertAlmostEqual(result["grants"][1]["granted_s"], 21, delta=0.1)
        result = self.play(self.scenario('{kind = "stop", target = "c1", at = "5s", for = "2s"}'), "etcd")
        self.assertEqual(self.times(result, "stop", "c1"), [7])

    def test_the_end_of_another_fault_does_not_start_a_stopped_server(self):
        source = self.scenario('{kind = "stop", target = "s1", at = "5s", for = "10s"}',
                               '{kind = "crash", target = "s1", at = "7s", for = "1s"}')
        self.assertEqual(self.times(self.play(source, "redlock"), "start", "s1"), [15])

    def test_a_rolling_restart_costs_one_election_if_the_leader_goes_last(self):
        for protocol in ("zookeeper", "etcd"):
            last = self.play("rolling-restart", protocol)
            self.assertEqual([(stop["at_s"], stop["until_s"]) for stop in last["faults"]],
                             [(3, 4), (11, 12), (19, 20)])
            self.assertEqual([round(at) for at in self.times(last, "LeaderElected")], [19])
            first = self.play("rolling-restart", protocol, "faults.1.order=leader-first")
            self.assertEqual(first["faults"][0]["targets"], last["faults"][2]["targets"])

    def stops(self, protocol, keys, *other_faults):
        """When each turn of a rolling restart began."""
        source = self.scenario(f'{{kind = "rolling-restart", target = "servers", at = "3s", {keys}}}',
                               *other_faults)
        result = self.json("run", source, "--protocol", protocol, *sets("cluster.servers=3"))
        return [fault["at_s"] for fault in result["faults"] if fault["kind"] == "stop"]

    def test_a_gap_counts_from_a_servers_start_or_from_good_health(self):
        self.assertEqual(self.stops("etcd", 'by = "2s", gap = "5s"'), [3, 10, 17])
        self.assertEqual(self.stops("etcd", 'by = "2s"'), [3, 7, 11])
        for protocol in ("zookeeper", "etcd"):
            first, second, third = self.stops(protocol, 'by = "2s", gap = "5s", wait_for_health = true')
            self.assertEqual(first, 3)
            self.assertTrue(7 < second - first < 9 and 7 < third - second < 9, (protocol, second, third))

    def test_a_rolling_restart_that_waits_for_health_stops_nothing_while_a_server_is_away(self):
        for protocol in PROTOCOLS:
            for kind in ("crash", "pause"):
                with self.subTest(protocol=protocol, kind=kind):
                    away = f'{{kind = "{kind}", target = "s2", at = "2.5s", for = "10s"}}'
                    stops = self.stops(protocol, 'by = "1s", gap = "1s", wait_for_health = true', away)
                    self.assertGreaterEqual(len(stops), 3)
                    self.assertGreaterEqual(stops[0], 13.5)

    def test_a_rolling_restart_shrinks_to_the_stops_that_matter(self):
        self.locksim("shrink", "rolling-restart", "--protocol", "redlock", "--save", "small.toml")
        result = self.json("run", "small.toml")
        self.assertEqual(result["verdicts"]["mutual_exclusion"], "violated")
        self.assertEqual({fault["kind"] for fault in result["faults"]}, {"stop"})

    def test_a_run_that_ends_within_a_rolling_restart_settles_nothing(self):
        result = self.json("run", "rolling-restart", "--protocol", "redlock", *sets("duration=9s"))
        self.assertIn("mutual_exclusion", result["unsettled"])

    def test_risk_plays_a_long_rolling_restart_in_full(self):
        # Squeezed into a shorter time, these stops would overlap and leave no quorum.
        self.write("a.toml", """
clients = [{count = 2, hold = "200ms", think = "exp(5s)"}]
faults = [{kind = "rolling-restart", target = "servers", every = "exp(30d)", by = "2m", for = "10m"}]
""")
        for length, stalls in [("10m", False), ("3m", True)]:
            [row] = self.json("risk", "a.toml", "--protocol", "zookeeper", "--budget", 200,
                              *sets(f"faults.1.for={length}"))["rows"]
            self.assertEqual((row["incidents_per_year"]["progress"]["estimate"] or 0) > 6, stalls)

    def test_a_defragmentation_costs_leases_and_no_election(self):
        for target in ("holder-server", "leader"):
            result = self.play("etcd-defrag", "etcd", f"faults.1.target={target}",
                               "clients.1.background_rate=5")
            self.assertEqual(self.times(result, "ElectionStarted"), [])
            self.assertTrue(3 < self.times(result, "LeaseExpired")[0] < 9)

    def test_each_operation_of_the_soak_takes_effect(self):
        result = self.play("operations", "etcd", "duration=3m")
        self.assertLessEqual({"client-stop", "server-stop", "rolling-restart", "transfer", "delete", "evict",
                              "defrag"}, {fault["name"] for fault in result["faults"]})
        self.assertTrue(self.times(result, "HandingOver"))
        for protocol, why in [("etcd", "deleted by an operator"), ("zookeeper", "deleted by an operator"),
                              ("redlock", "evicted")]:
            trace = self.play("operations", protocol, "duration=3m")["trace"]
            self.assertIn(why, {record["fields"]["why"] for record in trace
                                if record.get("type") == "ClaimRemoved"})

    def test_an_operation_that_a_service_lacks_is_noted_and_a_wrong_target_refused(self):
        source = self.scenario('{kind = "defrag", target = "s1", at = "5s", for = "9s"}')
        notes = self.json("run", source, "--protocol", "zookeeper")["notes"]
        self.assertIn("faults.1 (defrag) has no effect", " ".join(notes))
        self.refused("run", source, *sets("faults.1.target=holder"), saying="only servers")
        self.refused("run", self.scenario('{kind = "delete-lock", target = "s1", at = "5s"}'),
                     saying="only a client")
