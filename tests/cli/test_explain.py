import re
import shlex
import tomllib

from support import ROOT, CommandTest

# What goes wrong in the built-in scenarios, model-labelled from their lessons.
MECHANISMS = {
    "abandoned_session": ["zookeeper-abandoned-session", "zookeeper-leader-latch"],
    "blocked_storage": ["etcd-defrag"],
    "cached_grant": ["service-down"],
    "client_clock": ["ntp-rollback-client", "redlock-hidden-pause"],
    "counter_overflow": ["zookeeper-sequence-overflow"],
    "deadlock": ["deadlock", "zookeeper-later-writer"],
    "deposed_leader": ["etcd-stalled-disk"],
    "disjoint_quorums": ["zookeeper-small-quorum"],
    "effect_without_mark": ["job-choices", "job-twice"],
    "evicted_claim": ["redis-eviction"],
    "forgotten_claim": ["lost-disk/redlock", "redis-quick-restart", "redis-restart", "redlock-contention",
                        "redlock-power-loss", "redlock-recreate", "redlock-textbook", "rolling-restart",
                        "redisson-token-repeats"],
    "holder_cut_off": ["etcd-cut-off-holder", "kubernetes-release-on-cancel", "partition",
                       "zookeeper-expiration-percent", "zookeeper-loss-on-lost"],
    "late_grant": ["etcd-expired-waiter", "redlock-no-final-check", "zookeeper-missing-node"],
    "late_release": ["etcd-retried-unlock", "redlock-value-reuse"],
    "late_write": ["late-write"],
    "long_work": ["etcd-unrenewed-lease", "redlock-unchecked-release"],
    "lost_disk": ["lost-disk", "old-backup"],
    "mark_without_effect": ["job-missed"],
    "missed_wake_up": ["redisson-missed-unlock"],
    "no_lock": ["baseline", "no-lock"],
    "no_quorum": ["redlock-delayed-restart", "zookeeper-observers"],
    "orphan_claim": ["etcd-orphan-key", "try-lock", "zookeeper-abandoned-wait", "zookeeper-late-create",
                     "zookeeper-lost-create"],
    "out_of_turn": ["zookeeper-downgrade"],
    "paused_holder": ["fence-writes", "fencing", "gc-pause", "kubernetes-paused-leader", "reentrant",
                      "queue-epoch", "queue-zombie", "zookeeper-pause"],
    "refreshed_lease": ["etcd-lease-checkpoints", "zookeeper-fresh-timeout"],
    "renewal_not_relayed": ["etcd-frozen-leader", "zookeeper-cut-follower"],
    "renewal_stopped": ["etcd-renewal-error", "redisson-renewal-error"],
    "renewed_without_work": ["etcd-deleted-key", "redlock-endless-renewal"],
    "rival_clock": ["kubernetes-clock-rate"],
    "server_clock": ["clock-jump", "redis-replica-clock", "redlock-drift", "redlock-one-server"],
    "server_unavailable": ["leader-freeze", "zookeeper-outage"],
    "shared_connection": ["postgres-pooler-shared"],
    "silent_server": ["etcd-silent-member"],
    "slow_server_clock": ["ntp-rollback"],
    "slow_service": ["redlock-budget", "redlock-node-timeout"],
    "slow_to_stop": ["etcd-slow-stop", "kubernetes-slow-stop"],
    "surplus_hold": ["redisson-double-count"],
    "unmarked_job": ["job-unmarked"],
    "stranded_claim": ["postgres-pooler-stranded"],
    "undone_write": ["postgres-lost-commit"],
    "unreplicated_claim": ["redis-failover", "redis-min-replicas", "redis-split-brain", "redis-wait"],
}
LABELS = {name: mechanism for mechanism, names in MECHANISMS.items() for name in names}

# How a library comes to give up a lock that the service still holds: a protocol, and a fault of the holder.
LOSSES = {
    "dropped_connection": ("postgres", "disconnect"),
    "quick_to_give_up": ("zookeeper", "disconnect"),
    "renewal_unanswered": ("zookeeper", "partition"),
}

# A protocol and its settings, under which the library renews a lease that a server's wall clock ends.
RENEWED_BY_WALL_CLOCK = [("redlock", "redlock.extend=true"), ("redis", "redis.extend=true"),
                         ("redis", "redis.client=redisson"), ("postgres", "postgres.lock=lease")]

TWO_CLIENTS = """
[[clients]]
start = "1s"
hold = "3s"
rounds = 1
[[clients]]
start = "2s"
hold = "3s"
rounds = 1
"""


def failing_built_ins():
    for path in sorted((ROOT / "scenarios" / "library").glob("*.toml")):
        text = path.read_text(encoding="utf-8")
        tables = tomllib.loads(text).get("expect", {})
        shared = tables.pop("all", {})
        for protocol in ("redlock", "zookeeper", "etcd"):
            tables[protocol] = shared | tables.get(protocol, {})
        for protocol, lines in tables.items():
            if {"violated", "sometimes"} & set(lines.values()):
                yield path.stem, protocol, text, lines


def fault(**keys):
    return "[[faults]]\n" + "".join(f'{key.rstrip("_")} = "{value}"\n' for key, value in keys.items())


class ExplainTest(CommandTest):
    def chain(self, *arguments):
        return "\n".join(line["text"] for line in self.json("explain", *arguments, "--no-reruns")["chain"])

    def test_every_failing_built_in_is_explained_whatever_it_is_called(self):
        for name, protocol, text, expected in failing_built_ins():
            with self.subTest(scenario=name, protocol=protocol):
                seed = self.json("hunt", name, "--protocol", protocol, "--find-only", "--jobs", 1)["seed"]
                self.write("a.toml",
                           re.sub(r'^(title|lesson) = (""".*?"""|".*?")$', "", text, flags=re.M | re.S))
                named, nameless = (self.json("explain", source, "--protocol", protocol, "--seed", seed,
                                             "--no-reruns") for source in (name, "a.toml"))
                self.assertEqual({**named, "reproduce": ""}, {**nameless, "reproduce": ""})
                violation = named["violation"]
                if violation["property"] + "_cause" in expected:
                    self.assertIn(violation["cause"], expected[violation["property"] + "_cause"].split("|"))
                if label := LABELS.get(f"{name}/{protocol}", LABELS.get(name)):
                    self.assertEqual(named["mechanism"], label)

    def test_a_lock_that_its_library_gives_up_is_explained(self):
        for mechanism, (protocol, kind) in LOSSES.items():
            self.write("a.toml", 'postgres.watch = true\nclients = [{hold = "20s", rounds = 1}]\n'
                       + fault(kind=kind, target="holder", at="3s"))
            report = self.json("explain", "a.toml", "--protocol", protocol, "--no-reruns")
            self.assertEqual((report["violation"]["cause"], report["mechanism"]), ("given_up", mechanism))

    def test_the_chain_names_what_kept_the_renewal_away(self):
        self.assertRegex(self.chain("etcd-frozen-leader"), r"sends RenewRelay to (s\d), but \1 is paused")
        self.assertRegex(self.chain("zookeeper-cut-follower"),
                         r"sends PING to s\d, but the partition holds it up")

    def test_a_clock_is_quoted_where_it_is_the_point(self):
        self.assertRegex(self.chain("etcd-silent-member"), r"c1 sends DeleteRange to s1, but ")
        self.assertRegex(self.chain("clock-jump"),
                         r"after only 2(\.\d+)? s of its 10 s: by its wall clock, 32")
        self.assertIn("that clock has fallen 30 s behind", self.chain("ntp-rollback-client"))

    def test_each_line_points_at_its_event(self):
        self.locksim("run", "gc-pause", "--protocol", "etcd", "--trace", "t.jsonl")
        for line in self.json("explain", "gc-pause", "--protocol", "etcd", "--no-reruns")["chain"]:
            self.assertIn(f'{{"id":{line["event"]},', self.read("t.jsonl"))

    def test_a_fault_that_plays_no_part_is_left_out(self):
        self.write("a.toml", TWO_CLIENTS + fault(kind="pause", target="holder", at="2.5s", for_="20s")
                   + fault(kind="clock-step", target="s1", at="5s", by="1h"))
        report = self.json("explain", "a.toml", "--protocol", "etcd", "--seeds", 0)
        self.assertEqual([(needed["kind"], needed["violation_without"])
                          for needed in report["faults"]["needed"]], [("pause", None)])
        self.assertEqual([spare["kind"] for spare in report["faults"]["spare"]], ["clock-step"])
        self.assertFalse([line for line in report["chain"] if "stepped" in line["text"]])

    def test_a_holder_past_its_validity_is_to_blame_however_its_keys_went(self):
        self.write("a.toml", TWO_CLIENTS + fault(kind="pause", target="holder", at="2.5s", for_="20s")
                   + fault(kind="crash", target="servers", at="5s", for_="10s"))
        self.assertEqual(self.json("explain", "a.toml", "--no-reruns")["mechanism"], "paused_holder")

    def mechanism(self, scenario, protocol, *changes, seed=1):
        flags = "--no-reruns", "--property", "mutual_exclusion", *(f"--set={each}" for each in changes)
        return self.json("explain", scenario, "--protocol", protocol, "--seed", seed, *flags)["mechanism"]

    def test_a_grant_is_late_even_if_a_fast_clock_ended_its_claim(self):
        self.assertEqual(self.mechanism("chaos", "postgres", "postgres.lock=lease", "cluster.servers=3",
                                        "postgres.failover_after=2s", seed=7), "late_grant")
        self.write("a.toml", TWO_CLIENTS + fault(kind="hang", target="c1", on="applied", for_="15s")
                   + fault(kind="clock-step", target="servers", at="1.5s", by="30s"))
        for service in RENEWED_BY_WALL_CLOCK:
            # Redisson's watchdog would have kept the key through the hang, but for the clock.
            expected = "server_clock" if "redis.client=redisson" in service else "late_grant"
            self.assertEqual(self.mechanism("a.toml", *service, "clients.2.hold=30s"), expected, service)

    def test_a_lease_that_ends_before_a_renewal_is_due_has_missed_none(self):
        step = fault(kind="clock-step", target="servers", at="1.5s", by="30s")
        self.write("running.toml", TWO_CLIENTS + step)
        late = "clients.1.hold=30s", "clients.2.start=15s"
        self.assertEqual(self.mechanism("chaos", "redlock", "redlock.extend=true", seed=292), "paused_holder")
        # PostgreSQL's holder renews an expired row that nobody has taken, so it loses nothing here.
        for service in RENEWED_BY_WALL_CLOCK[:-1]:
            self.assertEqual(self.mechanism("running.toml", *service, *late), "server_clock", service)

    def test_a_holder_is_not_cut_off_by_servers_that_are_paused(self):
        self.write("a.toml", TWO_CLIENTS + fault(kind="pause", target="servers", at="2.5s", for_="20s"))
        blip = "faults.2.kind=partition", "faults.2.target=c1", "faults.2.at=3s", "faults.2.for=3s"
        for service in RENEWED_BY_WALL_CLOCK:
            with self.subTest(service):
                run = "a.toml", *service, "clients.1.hold=40s"
                self.assertEqual(self.mechanism(*run), "server_unavailable")
                self.assertEqual(self.mechanism(*run, *blip), "server_unavailable")
                self.assertEqual(self.mechanism(*run, "faults.1.kind=partition", "faults.1.target=c1"),
                                 "holder_cut_off")

    def test_a_brief_pause_does_not_take_the_blame_from_a_long_delay(self):
        delayed = TWO_CLIENTS + fault(kind="delay", target="c1", at="2.5s", by="20s", for_="20s")
        for target in "servers", "c1":
            self.write("a.toml", delayed + fault(kind="pause", target=target, at="8s", for_="10ms"))
            for service in RENEWED_BY_WALL_CLOCK:
                self.assertEqual(self.mechanism("a.toml", *service, "clients.1.hold=40s"), "holder_cut_off",
                                 (target, service))

    def test_a_protocol_that_the_fault_passes_by_is_no_remedy(self):
        for name, why in ("etcd-silent-member", "never fires"), ("redis-forced-failover", "has no effect"):
            remedies = self.json("explain", name, "--seeds", 5)["remedies"]
            [postgres] = [remedy for remedy in remedies if remedy["protocol"] == "postgres"]
            self.assertFalse(postgres["helps"])
            self.assertIn(why, postgres["refusal"])

    def test_a_takeover_overwrites_the_record(self):
        chain = self.chain("kubernetes-paused-leader")
        self.assertIn("overwrites c1's record at the request of c2", chain)
        self.assertNotIn("deletes", chain)

    def test_remedies_are_reported_as_they_come_out(self):
        report = self.json("explain", "gc-pause", "--protocol", "redlock", "--seeds", 5)
        remedies = {(remedy["protocol"], *remedy["set"]): remedy for remedy in report["remedies"]}
        for (protocol, *changes), remedy in remedies.items():
            flags = [word for change in changes for word in ("--set", change)]
            verdicts = self.json("run", "gc-pause", "--protocol", protocol, *flags)["verdicts"]
            self.assertEqual({name: remedy[name]["this_seed"] for name in verdicts}, verdicts)
        self.assertFalse(remedies["redlock", "resource.guard=fence"]["helps"])
        self.assertFalse(remedies["etcd", ]["helps"])
        self.assertNotIn(("queue", ), remedies)
        self.assertNotIn(("redis", ), remedies)
        self.assertTrue(remedies["postgres", ]["helps"])
        self.assertIn("no deadline", remedies["postgres", ]["caveat"])
        self.assertTrue(remedies["redlock", "resource.guard=version"]["helps"])
        self.assertEqual(
            remedies["redlock", "resource.guard=version"]["mutual_exclusion"]["other_seeds_violated"], 5)
        self.assertIn("longest stall 20 s", remedies["redlock", "lock.ttl=22s"]["costs"][0])

    def remedies(self, *arguments):
        report = self.json("explain", *arguments, "--seeds", 10)
        return {" ".join(remedy["set"]): remedy for remedy in report["remedies"] if remedy["set"]}

    def test_a_policy_that_is_to_blame_gets_its_remedy(self):
        for name, change in [("etcd-retried-unlock", "clients.1.unlock=guarded"),
                             ("etcd-unrenewed-lease", "clients.1.renew=true"),
                             ("etcd-renewal-error", "clients.1.renew_after_error=true"),
                             ("etcd-slow-stop", "clients.1.stop_takes=0s"),
                             ("zookeeper-expiration-percent", "zookeeper.expiration_percent=30"),
                             ("zookeeper-leader-latch", "zookeeper.check_owner=true"),
                             ("zookeeper-sequence-overflow", "zookeeper.first_sequence=0")]:
            self.assertTrue(self.remedies(name)[change]["helps"], name)

    def test_each_harm_to_a_job_has_a_cure_and_no_other_lock_is_one(self):
        for name, cures in [("job-twice", ["unique", "version jobs.mark=together"]),
                            ("job-missed", ["unique jobs.mark=after", "version jobs.mark=together"]),
                            ("job-unmarked", ["unique jobs.mark=after", "version jobs.mark=together"])]:
            remedies = self.json("explain", name, "--seeds", 5)["remedies"]
            # A queue's offsets are the marks that the clients do not keep.
            queue = ["queue"] if name == "job-unmarked" else []
            helpful = [" ".join(each["set"]) or each["protocol"] for each in remedies if each["helps"]]
            self.assertEqual(helpful, [f"resource.guard={cure}" for cure in cures] + queue, name)

    def test_a_zombie_consumer_is_cured_by_its_epoch_or_a_unique_key(self):
        remedies = self.remedies("queue-zombie", "--cause", "duplicate_job")
        for change in "resource.guard=fence jobs.mark=together", "resource.guard=unique":
            self.assertTrue(remedies[change]["helps"], change)
        self.assertFalse(remedies["clients.1.on_loss=stop"]["helps"])

    def test_each_failure_of_redisson_or_of_a_full_server_gets_its_remedy(self):
        for name, change in [("redisson-renewal-error", "redis.redisson_version=4.7"),
                             ("redisson-double-count", "lock.ttl=5s"),
                             ("redisson-missed-unlock", "lock.ttl=5s"),
                             ("redis-eviction", "redis.noeviction=true")]:
            self.assertTrue(self.remedies(name)[change]["helps"], name)

    def test_a_longer_ttl_is_the_least_that_helps_and_only_moves_the_threshold(self):
        arguments = ("gc-pause", "--protocol", "etcd")
        (change, remedy), = ((change, remedy) for change, remedy in self.remedies(*arguments).items()
                             if change.startswith("lock.ttl"))
        self.assertTrue(remedy["helps"])
        self.assertIn("only moves the threshold: any longer pause", remedy["caveat"])

        def fails(*changes):
            flags = [word for change in changes for word in ("--set", change)]
            return self.json("hunt", *arguments, "--seeds", 11, "--find-only", *flags)["found"]
        self.assertFalse(fails(change))
        self.assertTrue(fails(f"lock.ttl={int(change.removeprefix('lock.ttl=')[:-1]) - 1}s"))
        self.assertTrue(fails(change, "faults.1.for=25s"))

    def test_no_remedy_passes_by_pushing_the_failure_past_the_end(self):
        for change in ("faults.1.for=20s", "faults.1.for="):
            arguments = ("gc-pause", "--protocol", "etcd", "--set", "duration=15s", "--set", change)
            remedy = self.remedies(*arguments)["lock.ttl=20s"]
            self.assertEqual(remedy["mutual_exclusion"]["other_seeds_violated"], 0)
            self.assertEqual(remedy["mutual_exclusion"]["runs_unsettled"], 11)
            self.assertFalse(remedy["helps"])
            self.assertFalse([cost for cost in remedy["costs"] if "stall" in cost or "rounds" in cost])
        text = " ".join(self.locksim("explain", *arguments, "--seeds", 10).stdout.split())
        self.assertIn("lock.ttl=20s (0 to 11 of 11 runs fail)", text)
        self.assertIn("end too soon to tell", text)

    def test_a_second_expiry_is_told_too(self):
        self.assertRegex(self.chain("gc-pause", "--set", "clients.2.hold=15s"),
                         r"(?s)expires c1's key.*each of s1, .* expires c2's key too")
        self.write("a.toml", TWO_CLIENTS + fault(kind="pause", target="c1", at="2.5s", for_="40s")
                   + fault(kind="pause", target="c2", at="13s", for_="20s"))
        for protocol, lease in (("redlock", "key"), ("zookeeper", "session"), ("etcd", "lease")):
            self.assertRegex(self.chain("a.toml", "--protocol", protocol),
                             rf"(?s)expires c1's {lease}.*c2 is paused.*expires c2's {lease} too")

    def test_the_words_say_what_happened_and_what_still_fails(self):
        done = self.locksim("explain", "gc-pause", "--protocol", "zookeeper", "--seeds", 10)
        text = " ".join(done.stdout.split())
        self.assertIn("What went wrong: The holder was frozen when its session ended. That breaks the "
                      "assumption that no pause outlasts the session.", text)
        self.assertRegex(text, r"Not shown to help: .*--protocol etcd, [^(]*\(11 of 11 runs fail\)")
        self.assertNotRegex(text, r"\byes\b")

    def test_every_mechanism_has_a_test_and_is_in_the_manual(self):
        def named(pattern, path):
            return set(re.findall(pattern, (ROOT / path).read_text(encoding="utf-8")))
        declared = named(r"constexpr Mechanism (\w+)", "analysis/debug/explain/mechanism.hpp")
        explained = {key for name, protocol, _, _ in failing_built_ins()
                     for key in (name, f"{name}/{protocol}")}
        tested = {LABELS[key] for key in explained & LABELS.keys()}
        tested |= LOSSES.keys()
        tested |= named(r'fails_by\(\s*"(\w+)"', "tests/semantics/mechanisms_test.cpp")
        self.assertEqual(tested, declared)
        self.assertEqual(declared - named(r"`(\w+)`", "docs/debugging.md"), set())
        self.assertEqual(declared - named(r"(\w+)[,}]", "analysis/debug/explain/mechanism.cpp"), set())

    def test_a_run_that_passes_has_nothing_to_explain(self):
        self.assertIsNone(self.json("explain", "baseline")["violation"])
        text = self.locksim("explain", "gc-pause", "--property", "progress").stdout
        self.assertIn("It has a violation of mutual_exclusion", " ".join(text.split()))


class StoryTest(CommandTest):
    def test_a_long_chaotic_run_fits_on_one_screen(self):
        for protocol in ("redlock", "zookeeper", "etcd"):
            arguments = ("run", "chaos", "--protocol", protocol, "--set", "duration=30m")
            lines = self.locksim(*arguments).stdout.splitlines()
            self.assertLessEqual(len(lines), 40)
            self.assertLessEqual(max(len(line) for line in lines if "chaos" not in line), 100)
            first = self.json(*arguments)["violations"][0]
            self.assertIn(f"{first['at_s']:.3f} s X", "\n".join(lines))

    def test_a_violation_late_in_a_long_run_is_told_with_its_cause(self):
        self.write("late.toml", 'duration = "330s"\n[[clients]]\ncount = 2\nhold = "10ms"\nthink = "50ms"\n'
                   + fault(kind="pause", on="read", for_="15s") + "nth = 3000\n")
        text = self.locksim("run", "late.toml").stdout
        self.assertRegex(text, r"(?s)\.\.\. +2,99\d grants.*is paused for 15 s.*expires")

    def test_the_printed_commands_work(self):
        text = self.locksim("run", "gc-pause", "--seed", 4, "--set", "lock.ttl=5 s").stdout
        reproduce, explain = (shlex.split(line.split(":", 1)[1])[1:] for line in text.splitlines()[-2:])
        self.assertEqual(self.locksim(*reproduce).stdout, text)
        self.assertIn("its 5 s are up", self.locksim(*explain, "--no-reruns").stdout)
