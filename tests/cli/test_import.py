"""import: each format's values, the files that it refuses, and the scenario that it writes."""
import resource
import subprocess
import tomllib

from support import CommandTest

ZOO = """# ours
tickTime : 500
syncLimit=4  # two seconds
minSessionTimeout=-1
maxSessionTimeout 60000
forceSync=no
ssl.keyStore.password=hunter2
server.11=secret-a:2888:3888
server.12=secret-b:2888:3888:participant;2181
server.13=secret-c:2888:3888
server.20=secret-d:2888:3888:observer;2181
"""
ETCD = """data-dir: /var/lib/etcd
heartbeat-interval: 200
election-timeout: 3000  # fifteen beats
initial-cluster: a=http://secret-a:1,a=http://secret-b:1,b=http://secret-c:1,c=http://secret-d:1
"""
KUBERNETES = """kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: /etc/secret}
leaderElection:
  leaseDuration: 2m17s
  renewDeadline: "107s"
  retryPeriod: 1.5s  # eager
  resourceName: secret
"""
REDIS = "requirepass hunter2\nbind secret-a\nsave 60 1\nAppendOnly yes\nmaxmemory-policy allkeys-lru\n"
SENTINEL = """sentinel monitor secret secret-a 6379 2
sentinel auth-pass secret hunter2
sentinel down-after-milliseconds secret 4000
sentinel known-slave secret secret-b 6379
sentinel known-sentinel secret secret-c 26379 aa
sentinel known-sentinel secret secret-d 26379 bb
sentinel monitor other secret-e 6379 1
sentinel down-after-milliseconds other 9000
sentinel known-replica other secret-f 6379
"""
REDISSON = """---
sentinelServersConfig:
  password: hunter2
  timeout: 1200
  retryAttempts: 6
  retryInterval: 700  # as it always was
  loadBalancer: !<org.redisson.connection.balancer.RandomLoadBalancer> {}
  sentinelAddresses:
  - "redis://secret-a:26379"
#  - "redis://secret-b:26379"
  - "redis://secret-c:26379"
  - "redis://secret-d:26379"
  - "redis://secret-e:26379"
"lockWatchdogTimeout": 18000
checkLockSyncedSlaves: false
"""
UNIFIED = """[0.000s][info][gc] Using Serial
[10.000s][info][gc,start] GC(0) Pause Young (Allocation Failure)
[10.020s][info][gc] GC(0) Pause Young (Allocation Failure) 9M->2M(30M) 20.000ms
[20.900s][info][gc] GC(2) Pause Full (Allocation Failure) 29M->9M(30M) 900.000ms
[20.901s][info][gc] GC(1) Pause Young (Allocation Failure) 29M->9M(30M) 901.000ms
[25.000s][info][gc] GC(3) Concurrent Mark 4000.000ms
[25.000s][info][gc,stats] Pause Init Mark 5.000ms
[30.000s][info][gc,phases] GC(4) y: Pause Mark End 0,500ms
"""
GO = """gc 1 @1.000s 0%: 0.5+70+1.5 ms clock, 1+2/3/4+5 ms cpu, 4->4->1 MB, 5 MB goal, 4 P
calling secret-a
gc 2 @41.000s 0%: 0+900+12 ms clock, 1+2/3/4+5 ms cpu, 4->4->1 MB, 5 MB goal, 4 P
"""
PING = """PING secret-a (192.0.2.1) 56(84) bytes of data.
64 bytes from secret-a: icmp_seq=1 ttl=60 time=2.00 ms
64 bytes from secret-a: icmp_seq=1 ttl=60 time=9.00 ms (DUP!)
92 bytes from secret-b: Destination Host Unreachable
64 bytes from secret-a: icmp_seq=8 ttl=60 time=80 ms
"""
METRICS = """# TYPE sync_seconds histogram
sync_seconds_bucket{host="secret-a",le="0.01"} 900
sync_seconds_bucket{host="secret-a",le="0.5"} 1e+03
sync_seconds_bucket{host="secret-a",le="4"} 1000
sync_seconds_bucket{host="secret-a",le="+Inf"} 1000
sync_seconds_sum{host="secret-a"} 25
"""
HGRM = """ Value Percentile TotalCount 1/(1-Percentile)

 2.000 0.000000 1 1.00
 5.000 0.900000 9 10.00
 70.000 1.000000 10
#[Mean    =   10.000, StdDeviation   =  20.000]
"""
CSV = '"Time","p99{host=""secret-a""}"\n2024-01-01 00:00:00,250 \u00b5s\n2024-01-01 00:01:00,NaN\nx,2 s\n'

INTO = ["--into", "disk.fsync"]
# Each flag's file, its options, and some of the settings that it gives.
FORMATS = {
    "--zoo-cfg": (ZOO, [], {"protocol": "zookeeper", "zookeeper.tick": "500ms", "zookeeper.sync_limit": 4,
                            "zookeeper.max_session_timeout": "60s", "zookeeper.observers": 1,
                            "cluster.servers": 3}),
    "--etcd": (ETCD, [], {"protocol": "etcd", "etcd.heartbeat": "200ms", "etcd.election_timeout": "3s",
                          "cluster.servers": 3}),
    "--kubernetes": (KUBERNETES, [], {"protocol": "kubernetes", "lock.ttl": "137s",
                                      "kubernetes.renew_deadline": "107s", "kubernetes.release": "on-cancel",
                                      "kubernetes.retry_period": "1.5s"}),
    "--redis-conf": (REDIS, [], {"protocol": "redlock", "redlock.persistence": "aof-everysec"}),
    "--sentinel-conf": (SENTINEL, [], {"protocol": "redis", "redis.down_after": "4s", "redis.sentinels": 3,
                                       "cluster.servers": 2}),
    "--redisson": (REDISSON, [], {"protocol": "redis", "redis.client": "redisson", "lock.ttl": "18s",
                                  "redis.timeout": "1.2s", "redis.retry_attempts": 6, "redis.sentinels": 4,
                                  "redis.retry_interval": "700ms", "redis.check_synced_replicas": False}),
    "--jvm-gc": (UNIFIED, [], {"faults.1.target": "each-client", "faults.1.every": "exp(10s)",
                               "faults.1.for": "samples([500us, 20ms, 901ms])"}),
    "--go-gc": (GO, [], {"faults.1.every": "exp(10s)", "faults.1.for": "samples([0s, 500us, 1500us, 12ms])"}),
    "--ping": (PING, [], {"network.latency": "samples([1ms, 40ms])", "network.loss": 0.5}),
    "--prometheus": (METRICS, INTO, {"disk.fsync": "samples([10ms x 900, 500ms x 100])"}),
    "--hgrm": (HGRM, [*INTO, "--unit", "ms"], {"disk.fsync": "samples([2ms, 5ms x 8, 70ms])"}),
    "--csv": (CSV, INTO, {"disk.fsync": "samples([250us, 2s])"}),
}


class ImportTest(CommandTest):
    def imported(self, flag, content, *options):
        return self.json("import", flag, self.write("f", content), *options)

    def assert_gives(self, result, settings):
        self.assertEqual({key: result["settings"].get(key) for key in settings}, settings)

    def assert_warns(self, result, phrase):
        self.assertIn(phrase, "\n".join(result["warnings"]))

    def figures(self, *arguments):
        found = self.imported(*arguments)["measurements"][0]
        return found["count"], found["max_s"], round(found["sum_s"], 9)


class EveryFormat(ImportTest):
    def test_gives_its_values_however_it_was_saved(self):
        for flag, (text, options, settings) in FORMATS.items():
            windows = text.replace("\n", "\r\n")
            pasted = text.rstrip().replace(" ", "\u00a0")
            for content in text, windows.encode("utf-8-sig"), windows.encode("utf-16"), pasted:
                with self.subTest(flag=flag, content=content):
                    self.assert_gives(self.imported(flag, content, *options), settings)

    def test_gives_the_same_result_with_any_line_ends(self):
        for flag, (text, options, _) in FORMATS.items():
            clean = self.imported(flag, text, *options)
            for end in "\r", "\r\n":
                with self.subTest(flag=flag, end=end):
                    self.assertEqual(self.imported(flag, text.replace("\n", end), *options), clean)

    def test_writes_a_scenario_that_runs_and_keeps_secrets(self):
        for flag, (text, options, _) in FORMATS.items():
            with self.subTest(flag=flag):
                done = self.locksim("import", flag, self.write("f", text), *options)
                self.assertNotRegex(done.stdout + done.stderr, "secret|hunter2|192")
                run = self.json("run", self.write("design.toml", done.stdout), "--set", "duration=20s")
                self.assertGreater(run["metrics"]["grants"], 0)

    def test_refuses_the_others_files_and_names_their_flag(self):
        for flag, (_, options, _) in FORMATS.items():
            for other, (text, _, _) in FORMATS.items():
                if other != flag:
                    with self.subTest(flag=flag, other=other):
                        message = self.refused("import", flag, self.write("f", text), *options,
                                               saying=f"a file for {other}")
                        self.assertNotRegex(message, "secret|hunter2")

    def test_all_at_once(self):
        words = [word for flag, (text, options, _) in FORMATS.items()
                 for word in (flag, self.write(flag[2:], text), *options)]
        result = self.json("import", *words)
        self.assert_gives(result, {"protocol": "zookeeper", "etcd.heartbeat": "200ms"})
        self.assert_warns(result, "several systems")
        self.assert_gives(self.json("import", *words, "--protocol", "redis"), {"cluster.servers": 2})


class Configuration(ImportTest):
    def test_a_value_has_its_place_and_a_guess_its_mark(self):
        result = self.imported("--zoo-cfg", ZOO)
        self.assertIn('tick = "500ms"  # f:2 tickTime', result["scenario"])
        self.assertIn('ttl = "10s"  # GUESS', result["scenario"])
        self.assertEqual(tomllib.loads(result["scenario"])["lock"]["ttl"], result["guesses"]["lock.ttl"])

    def test_what_is_not_modelled_is_a_warning(self):
        self.assert_warns(self.imported("--zoo-cfg", ZOO), "f:6: `forceSync no` is not modelled")
        self.assert_warns(self.imported("--redis-conf", REDIS), "may evict a lock's key")
        self.assert_warns(self.imported("--etcd", "etcd --data-dir d --unsafe-no-fsync"), "power loss")
        eager = SENTINEL.replace("6379 2", "6379 1")
        self.assert_warns(self.imported("--sentinel-conf", eager), "quorum of 1 in 3")

    def test_zookeepers_own_defaults_and_its_dynamic_file(self):
        self.assert_gives(self.imported("--zoo-cfg", "dataDir=d"),
                          {"zookeeper.tick": "3s", "cluster.servers": 1})
        self.assertIn("cluster.servers", self.imported("--zoo-cfg", "dynamicConfigFile=d")["guesses"])
        both = self.imported("--zoo-cfg", "tickTime=9\ndynamicConfigFile=d",
                             "--zoo-cfg", self.write("d", ZOO))
        self.assert_gives(both, {"cluster.servers": 3, "zookeeper.tick": "500ms"})
        self.assert_warns(both, "f:1 and d:2 differ")

    def test_etcd_in_each_of_its_forms(self):
        for text in [
            "[Service]\nExecStart=/bin/etcd \\\n  --pre-vote --heartbeat-interval 50 # --pre-vote=0\n",
            'ETCD_NAME=""\nETCD_PRE_VOTE="true"\nexport ETCD_HEARTBEAT_INTERVAL="50"\n#ETCD_PRE_VOTE=false\n',
            'kind: Service\n---\ncontainers:\n- args: ["--pre-vote=true", "--heartbeat-interval", "50"]\n',
            "env:\n- name: ETCD_HEARTBEAT_INTERVAL\n  value: '50'\n- {name: ETCD_PRE_VOTE, value: 'true'}\n",
            "etcd:\n  local:\n    extraArgs:\n      heartbeat-interval: '50'\n      pre-vote: !!bool true\n",
        ]:
            with self.subTest(text=text):
                self.assert_gives(self.imported("--etcd", text),
                                  {"etcd.heartbeat": "50ms", "etcd.pre_vote": True})
        self.assert_gives(self.imported("--etcd", "- image: a:50/etcd:v3.4.9-1"), {"etcd.version": "3.4"})
        for value in "${WAIT}", "{{ wait }}":
            self.assert_warns(self.imported("--etcd", f"election-timeout: {value}"), "is a placeholder")

    def test_etcd_lease_checkpoints_as_flags_and_as_feature_gates(self):
        flag = "experimental-enable-lease-checkpoint"
        for text, version, checkpoints in [
            (f"etcd --{flag} --data-dir d", "3.5", "on"),
            (f"data-dir: d\n{flag}: true\n{flag}-persist: true\n", "3.5", "persisted"),
            ("etcd --data-dir d --feature-gates=CompactHashCheck=false,LeaseCheckpoint=true", "3.6", "on"),
            ("image: etcd:3.6.4\nfeature-gates: LeaseCheckpoint=true\n", "3.6", "on"),
        ]:
            with self.subTest(text=text):
                result = self.imported("--etcd", text)
                self.assert_gives(result, {"etcd.lease_checkpoints": checkpoints})
                known = "image" in text
                self.assertEqual(result["settings" if known else "guesses"]["etcd.version"], version)
        alone = self.imported("--etcd", f"etcd --data-dir d --{flag}=false --{flag}-persist")
        self.assertNotIn("etcd.lease_checkpoints", alone["settings"])
        self.assert_warns(alone, "refuses to start")
        self.assert_warns(self.imported("--etcd", "image: etcd:v3.7.1"), "3.6 stands in")

    def test_leader_election_in_each_of_its_forms(self):
        for text in [
            "ExecStart=/bin/manager --leader-elect \\\n  --leader-elect-lease-duration 1m -v 2\n",
            "kind: Service\n---\ncommand:\n- --leader-elect=true\n- --leader-elect-lease-duration=60s\n",
            'args: ["--leader-election", "--leader-election-lease-duration", "1m0s"]',
            "args: [--leader-elect,--leader-elect-lease-duration=1m,--v=2]",
            "scheduler:\n  extraArgs:\n    leader-elect-lease-duration: 1m\n",
            "extraArgs:\n- {name: leader-elect-lease-duration, value: 1m}\n",
            '{"leaderElection": {"leaseDuration": "1m", "retryPeriod": "0s"}}',
            "kind: ConfigMap\ndata:\n  a.yaml: |\n    leaderElection:\n      leaseDuration: 1m\n",
            "env:\n- {name: LEADER_ELECTION_LEASE_DURATION, value: 1m}\n",
            "export LEADER_ELECT=true\nLEADER_ELECT_LEASE_DURATION='1m'\n",
            'I0101 flags.go:64] FLAG: --leader-elect-lease-duration="1m0s"\n',
            'global:\n  leaderElection: {enabled: true, leaseDuration: 1m, renewDeadline: ""}\n',
            "leaderElection: true\nleaderElectionLeaseDuration: 1m\n",
            "args:\n{{- if .Values.ha }}\n- --leader_elect_lease_duration=1m\n{{- end }}\n",
            "args: [--leader-elect-lease-duration=1m]\nleaderElection: {leaseDuration: 20s}\n",
        ]:
            with self.subTest(text=text):
                result = self.imported("--kubernetes", text)
                self.assert_gives(result, {"lock.ttl": "60s", "kubernetes.renew_deadline": "10s",
                                           "kubernetes.retry_period": "2s"})
                self.assertEqual(result["guesses"]["kubernetes.release"], "never")
                self.assertEqual(len(result["warnings"]), int("20s" in text))
                if "ConfigMap" in text:
                    self.assertIn("f:5 leaseDuration", result["scenario"])

    def test_the_scheduler_releases_on_cancel_unless_it_is_only_mentioned(self):
        for text in "/bin/kube-scheduler --leader-elect", "image: a/kube-scheduler:v1\nleaderElect: t":
            self.assert_gives(self.imported("--kubernetes", text), {"kubernetes.release": "on-cancel"})
        other = self.imported("--kubernetes", "x --leader-elect  # like kube-scheduler")
        self.assertEqual(other["guesses"]["kubernetes.release"], "never")

    def test_a_timing_under_another_name_is_not_passed_over(self):
        for text in ("x --leader-elect\n --leader-lease-duration=1m", "LEADER_ELECT=1\nMY_LEASE_DURATION=1m",
                     "leaderElection:\n  leaseDurationSeconds: 60"):
            self.assert_warns(self.imported("--kubernetes", text), "f:2 looks like leaseDuration")

    def test_a_leader_election_that_is_off_unknown_or_refused(self):
        for text in "x --leader-elect=false", "leaderElection: false", "leaderElection: {enabled: no}":
            self.assert_warns(self.imported("--kubernetes", text), "no lock at all")
        for text in "x --leader-elect-retry-period=$(WAIT)", "leaderElection:\n  retryPeriod: {{ .wait }}":
            self.assert_warns(self.imported("--kubernetes", text), "is a placeholder")
        for text, saying in [("leaderElection: {leaseDuration: 15}", "f:1 leaseDuration is not a duration"),
                             ("leaderElection: {leaseDuration: 8s}", "below the lease duration"),
                             ("args: [--leader-elect]\nleaderElection: [", "not valid YAML")]:
            self.refused("import", "--kubernetes", self.write("f", text), saying=saying)

    def test_redis_persistence(self):
        for text, persistence in [('save ""\nappendfsync always', "none"), ("port 1", "rdb"),
                                  ('save ""\nsave 60 1', "rdb"),
                                  ("appendonly yes\nappendfsync always", "aof-always")]:
            self.assert_gives(self.imported("--redis-conf", text), {"redis.persistence": persistence})

    def test_redis_eviction_and_min_replicas(self):
        for text, never in [("port 1", True), ("maxmemory-policy NoEviction", True),
                            ("maxmemory-policy volatile-ttl", False), ("maxmemory-policy ${P}", False)]:
            self.assert_gives(self.imported("--redis-conf", text),
                              {"redis.noeviction": never, "redlock.noeviction": never})
        for text, count, lag in [("min-slaves-to-write 1\nmin-replicas-max-lag 4", 1, "4s"),
                                 ("min-replicas-to-write 2", 2, None),
                                 ("min-replicas-to-write 1\nmin-replicas-max-lag 0", None, None)]:
            self.assert_gives(self.imported("--redis-conf", text),
                              {"redis.min_replicas_to_write": count, "redis.min_replicas_max_lag": lag})

    def test_redisson_in_each_of_its_forms(self):
        for text in [
            '{"singleServerConfig": {"timeout": 500, "address": "redis://a"}, "slavesSyncTimeout": 9}',
            "spring:\n  redisson:\n    config: |\n      singleServerConfig:\n        timeout: 500\n"
            "      slavesSyncTimeout: 9\nserver: {timeout: 7}\n",
        ]:
            result = self.imported("--redisson", text)
            self.assert_gives(result, {"redis.timeout": "500ms", "redis.wait_timeout": "9ms",
                                       "lock.ttl": "30s", "cluster.servers": 1, "redis.sentinels": 0})
            self.assertIn(f"f:{5 if 'spring' in text else 1} timeout", result["scenario"])
            self.assert_warns(result, "without a failover")
        for delay, interval in [("ConstantDelay> {delay: PT0.25S}", "250ms"),
                                ("EqualJitterDelay> {baseDelay: PT1S, maxDelay: PT2S}", None),
                                ("EqualJitterDelay> {baseDelay: PT2S, maxDelay: PT8S}", "uniform(1s, 8s)")]:
            result = self.imported("--redisson",
                                   f"clusterServersConfig:\n  retryDelay: !<org.redisson.config.{delay}")
            self.assert_gives(result, {"redis.retry_interval": interval})
            self.assert_warns(result, "clusterServersConfig is not modelled")
        result = self.imported("--redisson",
                               "lockWatchdogTimeout: ${T}\nsingleServerConfig: {connectTimeout: 4}")
        self.assertEqual(result["guesses"]["lock.ttl"], "30s")
        self.assert_warns(result, "f:2: `connectTimeout 4` is not modelled")
        both = self.imported("--redisson", REDISSON, "--sentinel-conf", self.write("s", SENTINEL))
        self.assert_gives(both, {"redis.sentinels": 3, "redis.client": "redisson"})

    def test_bad_values_are_named_by_their_line(self):
        for flag, text, saying in [
            ("--zoo-cfg", "\ntickTime=2s", "f:2: tickTime is not a whole number"),
            ("--zoo-cfg", "dataDir=d\nticktime=9", "f:2: ZooKeeper reads tickTime only"),
            ("--etcd", "name: a\n\tdata-dir: [b", "not valid YAML"),
            ("--etcd", "a: &a [*a]", "too deeply nested"),
            ("--etcd", "heartbeat-interval: 900", "election_timeout"),
            ("--redisson", "lockWatchdogTimeout: 30s", "f:1: lockWatchdogTimeout is not a whole number"),
            ("--redisson", "singleServerConfig: {a: 1}\nclusterServersConfig: {a: 1}", "import one of them"),
            ("--redis-conf", "appendonly maybe", "f:1: appendonly takes yes or no"),
        ]:
            self.refused("import", flag, self.write("f", text), saying=saying)


class Measurements(ImportTest):
    def test_only_the_outermost_pause_of_jdk_8_counts(self):
        log = """1,000: [GC pause (young)1,001: [GC concurrent-mark-end, 3,0000 secs]
 space [0x01, 0x02, 0x03)
   1:    10    640  [C
, 0,2500 secs]
   [GC Worker Start (ms): Min: 1,0]
2,000: [CMS-concurrent-mark: 5,000/5,000 secs]
3,000: [GC (CMS Final Remark) [YG occupancy: 1 K (2 K)]{Heap before GC
3,000: [GC (CMS Final Remark) [ParNew: 2K->1K(3K), 0,1000 secs], 0,1000 secs]
3,100: [Rescan, 0,4000 secs], 0,5000 secs] [Times: user=9,00 sys=0,00, real=0,50 secs]
4,000: [Full GC [CMS
0,500: [GC 2K->1K(3K), 0,0100 secs]
"""
        self.assertEqual(self.figures("--jvm-gc", log), (3, 0.5, 0.76))
        self.assert_warns(self.imported("--jvm-gc", log), "1 pause is cut off")

    def test_safepoints_replace_the_pauses(self):
        for line in ['[31s][info][safepoint] Safepoint "X", At safepoint: 1 ns, Total: 2000000000 ns',
                     "31.0: Total time for which application threads were stopped: 2.0000 seconds"]:
            self.assertEqual(self.figures("--jvm-gc", UNIFIED + line), (1, 2, 2))

    def test_the_rate_holds_across_restarts_files_and_dates(self):
        self.assert_gives(self.imported("--jvm-gc", UNIFIED * 2, "--jvm-gc", "f"),
                          {"faults.1.every": "exp(10s)"})
        dated = "".join(f"[2024-{date}][info][gc] GC(0) Pause Full 1.0ms\n"
                        for date in ["02-29T23:30:00.000+0000", "03-01T02:30:00.000+0100"])
        self.assert_gives(self.imported("--jvm-gc", dated), {"faults.1.every": "exp(1h)"})
        self.assertIn("faults.1.every", self.imported("--jvm-gc", "[GC 2K->1K(3K), 0.01 secs]")["guesses"])

    def test_a_log_larger_than_the_memory_keeps_its_tail(self):
        line = "[{0}s][info][gc] GC({0}) Pause Young " + "." * 2000 + " {1}ms\n"
        lengths = [number * 7919 % 30011 for number in range(1, 30000)]
        self.write("f", "".join(line.format(at, length / 1000) for at, length in enumerate(lengths)))

        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (20 << 20, 20 << 20))

        # A sanitizer reserves terabytes of addresses, so its builds run without the cap.
        fails = subprocess.run([self.program, "--version"], preexec_fn=cap, capture_output=True).returncode
        result = self.json("import", "--jvm-gc", "f", preexec_fn=None if fails else cap)
        items = [item.partition(" x ") for item in result["settings"]["faults.1.for"][9:-2].split(", ")]
        kept = [int(value[:-2]) * (1000 if value.endswith("ms") else 1)
                for value, _, count in items for _ in range(int(count or 1))]
        self.assertEqual(kept[-100:], sorted(lengths)[-100:])
        pairs = zip(sorted(lengths), kept, strict=True)
        self.assertEqual([(real, ours) for real, ours in pairs if not real <= ours <= real * 1.1], [])

    def test_windows_ping_in_any_language(self):
        text = ("Antwort von 192.0.2.1: Bytes=32 Zeit=7ms TTL=60\n"
                "Antwort von 192.0.2.1: Bytes=32 Zeit<1ms TTL=60\n"
                "Pakete: Gesendet = 8, Empfangen = 2, Verloren = 6\n"
                "Minimum = 0ms, Maximum = 7ms, Mittelwert = 3ms\n")
        self.assert_gives(self.imported("--ping", text),
                          {"network.latency": "samples([500us, 3500us])", "network.loss": 0.5})

    def test_figures_are_as_the_file_states_them(self):
        self.assertEqual(self.figures("--ping", PING), (2, 0.08, 0.082))
        self.assertEqual(self.figures("--prometheus", METRICS * 2, *INTO), (1000, 0.5, 25))
        self.assertEqual(self.figures("--hgrm", HGRM, *INTO, "--unit", "us"), (10, 0.00007, 0.0001))

    def test_prometheus_series(self):
        two = METRICS + METRICS.replace("secret-a", r'b,\"}')
        self.assertEqual(self.figures("--prometheus", two, *INTO), (2000, 0.5, 50))
        one = 'sync_seconds{host="secret-a"}'
        self.assertEqual(self.figures("--prometheus", two, *INTO, "--metric", one), (1000, 0.5, 25))
        beyond = self.imported("--prometheus", METRICS.replace('Inf"} 1000', 'Inf"} 1003'), *INTO)
        self.assertIsNone(beyond["measurements"][0]["max_s"])
        self.assert_warns(beyond, "3 values are above the last bucket")

    def test_options_belong_to_the_file_before_them(self):
        result = self.imported("--csv", CSV, *INTO, "--hgrm", self.write("h", HGRM), "--unit", "s",
                               "--into", "clients.1.hold")
        self.assert_gives(result, FORMATS["--csv"][2] | {"clients.1.hold": "samples([2s, 5s x 8, 70s])"})
        self.assert_warns(result, "percentiles")
        self.assert_warns(result, "line 3, with no value")

    def test_a_file_without_a_whole_measurement_is_refused_with_the_reason(self):
        for flag, text, options, saying in [
            ("--jvm-gc", "[9s][info][gc] GC(0) Garbage Collection 4M->2M", [], "-Xlog:gc*,safepoint"),
            ("--jvm-gc", b"\x1f\x8b\x08", [], "compressed"),
            ("--ping", "3 packets transmitted, 0 received", [], "nothing answered"),
            ("--prometheus", METRICS, [], "--into"),
            ("--prometheus", METRICS, ["--into", "lock.ttl"], "it takes a distribution"),
            ("--prometheus", METRICS, [*INTO, "--unit", "ms"], "a unit other than"),
            ("--prometheus", METRICS + METRICS.replace("sync", "read"), INTO, "read_seconds or sync_seconds"),
            ("--prometheus", METRICS.replace("+Inf", "8"), INTO, "its tail is missing"),
            ("--hgrm", HGRM, INTO, "--unit ms"),
            ("--hgrm", HGRM[:HGRM.index(" 70.")], [*INTO, "--unit", "ms"], "its tail is missing"),
        ]:
            self.refused("import", flag, self.write("f", text), *options, saying=saying)
