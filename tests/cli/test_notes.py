"""Nothing is ignored in silence."""

from support import CommandTest

BASE = """
duration = "6s"
lock.ttl = "2s"
zookeeper.tick = "500ms"

[[clients]]
count = 3
hold = "200ms"
think = "exp(100ms)"

[[faults]]
kind = "pause"
on = "read"
for = "3s"

[[faults]]
kind = "crash"
target = "servers"
at = "4.5s"
for = "1s"
"""

# A value other than the default for each key that all protocols share, but for names and sites.
COMMON = ["lock.ttl=3s", "lock.count=2", "lock.popularity=zipf", "lock.zipf_exponent=2",
          "lock.reentrant=node", "cluster.servers=4",
          "cluster.quorum=1", "cluster.service_time=1ms", "network.loss=10%",
          "disk.fsync=30ms", "resource.timeout=1us", "resource.service_time=1ms",
          *(f"clients.1.{each}" for each in [
              "start=1h", "ttl=3s", "via=s3", "on_loss=stop", "mode=read", "read_chance=50%",
              "lock_order=random", "between_locks=1s", "reenter=1", "acquire_timeout=10ms", "try_lock=true",
              "clean_up=false", "when_down=fail-fast", "retry_refused=true", "background_rate=5"])]


class Notes(CommandTest):
    def notes(self, scenario, protocol, *changes):
        sets = [word for change in changes for word in ("--set", change)]
        return " ".join(self.json("run", scenario, "--protocol", protocol, "--set", "duration=3s",
                                  *sets)["notes"])

    def test_a_common_key_changes_the_run_or_is_refused_or_has_a_note(self):
        self.write("base.toml", BASE)
        for protocol in ["redlock", "redis", "zookeeper", "etcd", "none"]:
            command = ["run", "base.toml", "--protocol", protocol]
            plain = self.json(*command)
            for change in COMMON:
                with self.subTest(protocol=protocol, change=change):
                    key = change.split("=")[0]
                    if "read" in change and protocol in ("redlock", "redis"):
                        self.refused(*command, "--set", change, saying="no read-write locks")
                        continue
                    run = self.json(*command, "--set", change)
                    noted = any(key in note and "no effect" in note for note in run["notes"])
                    same = [each["grants"] + [each["metrics"]["messages"]] for each in (run, plain)]
                    self.assertTrue(same[0] == same[1] if noted else run["digest"] != plain["digest"])

    def test_keys_that_a_protocol_does_not_read(self):
        for protocol, *changes in [("redis", "redlock.extend=true"), ("redis", "redis.max_extensions=2"),
                                   ("redis", "redis.sentinels=0", "redis.down_after=1s"),
                                   ("redlock", "redlock.recreate_on_extend=true"),
                                   ("etcd", "etcd.keepalive_timeout=1s"),
                                   ("zookeeper", "zookeeper.downgrade=requeue"),
                                   ("zookeeper", "zookeeper.recipe=herd", "zookeeper.check_owner=true")]:
            key = changes[-1].split("=")[0]
            self.assertIn(f"{key} has no effect", self.notes("baseline", protocol, *changes))
        self.assertEqual(self.json("run", "baseline", "--set", "duration=31s")["notes"], [])

    def test_a_passing_check_shows_the_note(self):
        text = self.locksim("check", "gc-pause", "--seeds", 1, "--set", "lock.reentrant=node").stdout
        self.assertEqual(text.count("lock.reentrant has no effect"), 1)

    def test_what_was_never_compared(self):
        fault = ["faults.1.target=s1", "faults.1.at=1s"]
        self.assertIn("never compared", self.notes("baseline", "queue"))
        for part, *changes in [("power-loss of a server", "faults.1.kind=power-loss", *fault),
                               ("slow-disk", "faults.1.kind=slow-disk", "faults.1.by=1s", *fault),
                               ("clock-drift", "faults.1.kind=clock-drift", "faults.1.rate=2", *fault),
                               ("packet loss", "network.loss=1%"),
                               ("zookeeper.client=java", "zookeeper.client=java")]:
            self.assertIn(f"Never compared with the real system: {part}.",
                          self.notes("baseline", "zookeeper", *changes))

    def test_every_report_of_a_run_says_what_was_never_compared(self):
        note = "Never compared with the real system: redis.client=redisson."
        scenario = ["gc-pause", "--protocol", "redis", "--set", "redis.client=redisson"]
        for command, *flags in [("run",), ("explain", "--no-reruns"), ("hunt", "--find-only"),
                                ("explain", "--property", "progress"), ("shrink",)]:
            self.assertIn(f"Note: {note}", self.locksim(command, *scenario, *flags).stdout)
            self.assertIn(note, self.json(command, *scenario, *flags)["notes"])

    def test_a_fault_without_a_target_is_named_with_whom_it_inherits(self):
        first = ["faults.1.kind=pause", "faults.1.at=1s", "faults.2.kind=power-loss", "faults.2.after=f1"]
        for target, whom in [("leader", "server"), ("holder", "client")]:
            self.assertIn(f"Never compared with the real system: power-loss of a {whom}.",
                          self.notes("baseline", "etcd", *first, f"faults.1.target={target}"))
        self.assertIn("Never compared with the real system: power-loss of a client.",
                      self.notes("baseline", "etcd", "faults.1.kind=power-loss", "faults.1.on=grant"))

    def test_a_recurring_fault_that_misses_the_run(self):
        changes = ["faults.1.kind=pause", "faults.1.target=c1", "faults.1.every=1h"]
        self.assertIn("never fired in this run: fault 1 (pause)", self.notes("baseline", "redlock", *changes))
        sets = [word for change in changes for word in ("--set", change)]
        for command, status in [(["compare"], 0), (["sweep"], 0), (["check"], 1),
                                (["advise", "--vary", "lock.ttl=5s", "--require", "progress<99%"], 1)]:
            text = self.locksim(*command, "baseline", "--protocol", "redlock", "--seeds", 2, *sets,
                                status=status)
            self.assertIn("On no seed did fault 1 (pause) fire", text.stdout)

    def test_a_fault_on_the_resources_site(self):
        self.write("sites.toml", 'sites = [{name = "a"}, {name = "b"}]\n'
                                 'links = [{between = ["a", "b"], latency = "1ms"}]\nclients = [{}]\n'
                                 'faults = [{kind = "crash", target = "a", at = "1s"}]')
        self.assertIn("The resource lives in a", self.notes("sites.toml", "redlock"))
        self.assertNotIn("The resource", self.notes("sites.toml", "redlock", "resource.site=b"))

    def test_everyday_words_for_faults(self):
        for word, kind in [("restart", '"crash", with `for`'), ("kill", '"crash"'), ("GC", '"pause"')]:
            self.refused("run", "gc-pause", "--set", f"faults.1.kind={word}", saying=kind)

    def test_a_scenarios_own_protocol(self):
        self.write("own.toml", 'protocol = "none"\nduration = "2s"\nclients = [{count = 2, think = "1ms"}]\n'
                               'expect.all.mutual_exclusion = "held"')
        results = self.json("check", "own.toml", "--seeds", 1, status=1)["results"]
        self.assertEqual([(each["protocol"], each["passed"]) for each in results],
                         [("redlock", True), ("zookeeper", True), ("etcd", True), ("none", False)])
        self.assertIn("--protocol none", self.locksim("compare", "own.toml", "--seeds", 1).stderr)
