#pragma once

// The keys of a scenario file, apart from those that the protocols declare.

#include <array>

#include "values/settings.hpp"

namespace locksim::keys {

using Type = Setting::Type;

inline constexpr Setting title{"title", Type::text, "", "", "One line that says what happens."};
inline constexpr Setting lesson{"lesson", Type::text, "", "", "A few sentences on what to learn from it."};
inline constexpr Setting protocol{"protocol", Type::text, "redlock", "", "The default of one-run commands."};
inline constexpr Setting seed{"seed", Type::integer, "1", "0..9007199254740991",
                              "The default of one-run commands."};
inline constexpr Setting duration{"duration", Type::duration, "60s", "1ns..", "Simulated time from zero."};

inline constexpr Setting ttl{
    "lock.ttl",
    Type::duration,
    "10s",
    "1ms..",
    "The life of a key, session or lease that is not renewed, as asked for. The servers may adjust it.",
    "sessionTimeout PX"};
inline constexpr Setting max_stall{"lock.max_stall", Type::duration, "30s", "",
                                   "The bound for `progress`. It does not follow the TTL."};
inline constexpr Setting outage_after{"lock.outage_after", Type::duration, "1s", "",
                                      "A stall longer than this counts, whole, against availability."};
inline constexpr Setting lock_count{
    "lock.count", Type::integer, "1", "1..100000",
    "How many locks rounds choose from, each guarding a counter of its own. One is named `lock`; more are "
    "`lock1`, `lock2`, ..."};
inline constexpr Setting popularity{
    "lock.popularity", Type::choice, "uniform", "uniform|zipf",
    "How a round chooses among the locks. With `zipf`, `lock1` is the most wanted."};
inline constexpr Setting zipf_exponent{"lock.zipf_exponent", Type::number, "1", "0..10",
                                       "The n-th lock is chosen in proportion to 1 / n to this power."};
inline constexpr Setting reentrant{
    "lock.reentrant", Type::choice, "client", "client|node",
    "Where a re-entry is counted: in the client's memory, as Curator does, or in the lock's node with its "
    "owner."};

inline constexpr Setting servers{
    "cluster.servers",
    Type::integer,
    "",
    "1..51",
    "Named `s1`, `s2`, ... The default is 5 for Redlock, 2 for `redis`, 1 for PostgreSQL, and else 3.",
    "server.N initial-cluster known-replica"};
inline constexpr Setting quorum{
    "cluster.quorum", Type::text, "majority", "",
    "1 to `servers`, `majority` or `all`. With Zab or Raft, any but a majority is a what-if."};
inline constexpr Setting service_time{
    "cluster.service_time", Type::distribution, "0s", "",
    "What a client's request costs a server. A server works on one request at a time."};
inline constexpr Setting server_sites{
    "cluster.sites", Type::names, "", "",
    "The sites of `s1`, `s2`, ..., taken in turn. The default is all sites."};

inline constexpr Setting latency{"network.latency", Type::distribution, "lognormal(250us, 1ms)", "",
                                 "One way, within a site."};
inline constexpr Setting loss{
    "network.loss", Type::chance, "0", "0..0.9",
    "Chance that a packet is lost. Links are TCP, so a loss is a retransmission delay: 200 ms (1 s in a "
    "handshake), doubling."};
inline constexpr Setting fsync{"disk.fsync", Type::distribution, "lognormal(2ms, 8ms)", "", "One fsync."};

inline constexpr Setting guard{
    "resource.guard", Type::choice, "none", "none|fence|fence-writes|owner|version|unique",
    "`fence`: reads and writes below the highest token seen are refused. `fence-writes`: only writes are "
    "checked and recorded. `owner`: a read marks the record, and only the marker may write. `version`: "
    "compare-and-set. `unique`: a job's effect carries the job as a unique key, so a repeat does nothing."};
inline constexpr Setting resource_timeout{
    "resource.timeout", Type::duration, "", "1ns..",
    "A client ends its round when a read or write takes this long. That does not cancel the request. By "
    "default it waits."};
inline constexpr Setting resource_service_time{
    "resource.service_time", Type::distribution, "0s", "",
    "What a read or write costs the resource, which works on one at a time."};
inline constexpr Setting resource_site{"resource.site", Type::text, "", "", "The default is the first site."};

inline constexpr Setting job_period{
    "jobs.every", Type::duration, "", "1ms..",
    "A job falls due this often, and must be done once. Every client wakes for it, in place of `think` or "
    "`rate`. By default there are no jobs."};
inline constexpr Setting job_mark{
    "jobs.mark", Type::choice, "after", "after|before|together|never",
    "When a job is marked as done: `after` its effect, `before` the work, `together` with the effect in one "
    "write, or `never`."};
inline constexpr Setting job_jitter{"jobs.jitter", Type::distribution, "uniform(0s, 100ms)", "",
                                    "How long after a job falls due a client wakes for it."};

inline constexpr std::array scenario{&title,
                                     &lesson,
                                     &protocol,
                                     &seed,
                                     &duration,
                                     &ttl,
                                     &max_stall,
                                     &outage_after,
                                     &lock_count,
                                     &popularity,
                                     &zipf_exponent,
                                     &reentrant,
                                     &servers,
                                     &quorum,
                                     &service_time,
                                     &server_sites,
                                     &latency,
                                     &loss,
                                     &fsync,
                                     &guard,
                                     &resource_timeout,
                                     &resource_service_time,
                                     &resource_site,
                                     &job_period,
                                     &job_mark,
                                     &job_jitter};

// [[clients]]
namespace client {

inline constexpr Setting count{"count", Type::integer, "1", "1..20000", "How many clients this table makes."};
inline constexpr Setting name{
    "name", Type::text, "", "",
    "By default clients are `c1`, `c2`, ... in file order. With a `count` above 1, a number is appended."};
inline constexpr Setting start{"start", Type::distribution, "0s", "", "When the first round begins."};
inline constexpr Setting hold{"hold", Type::distribution, "100ms", "", "Work under the lock."};
inline constexpr Setting think{"think", Type::distribution, "exp(1s)", "", "The wait between rounds."};
inline constexpr Setting rate{
    "rate", Type::number, "", "0.000001..1000000",
    "In place of `think`: rounds arrive at random, this many a second for each client. One that arrives "
    "during another queues, and its wait counts from its arrival."};
inline constexpr Setting rounds{
    "rounds", Type::integer, "", "0..",
    "By default there is no limit. A round that a crash cut short is done again after the restart."};
inline constexpr Setting ttl{"ttl", Type::duration, "", "1ms..", "The default is `lock.ttl`."};
inline constexpr Setting via{
    "via", Type::text, "any", "",
    "The server it connects to first: `any`, `leader`, `follower` or a name. Redlock ignores it."};
inline constexpr Setting on_loss{
    "on_loss", Type::choice, "ignore", "ignore|stop",
    "`stop`: leave the critical section, without writing, as soon as the library reports the lock lost, and "
    "ask it once more just before the write."};
inline constexpr Setting mode{
    "mode", Type::choice, "write", "write|read|downgrade",
    "`read` takes a shared lock and does not write. `downgrade` writes, takes the read lock, releases the "
    "write lock and works for `hold` again."};
inline constexpr Setting read_chance{"read_chance", Type::chance, "0", "",
                                     "Chance that a round is a `read` round, whatever `mode` is."};
inline constexpr Setting locks{
    "locks", Type::names, "", "",
    "Locks that every round takes, in this order. Any name will do. By default a round chooses among "
    "`lock.count`."};
inline constexpr Setting own_lock{"own_lock", Type::boolean, "false", "",
                                  "Each client uses a lock named after itself."};
inline constexpr Setting locks_per_round{"locks_per_round", Type::integer, "1", "1..16",
                                         "How many different locks a round chooses."};
inline constexpr Setting lock_order{"lock_order", Type::choice, "sorted", "sorted|random",
                                    "The order in which it takes the locks that it chose."};
inline constexpr Setting between_locks{"between_locks", Type::distribution, "0s", "",
                                       "Work between getting one lock and asking for the next."};
inline constexpr Setting reenter{
    "reenter", Type::integer, "0", "0..100",
    "How often it takes its first lock again, nested, after the work and before the write. A re-entry fails, "
    "and ends the round, once the lock is known to be lost, unless Curator counts it in memory."};
inline constexpr Setting acquire_timeout{
    "acquire_timeout", Type::duration, "", "1ns..",
    "An acquire that takes this long fails the round. By default it waits."};
inline constexpr Setting try_lock{"try_lock", Type::boolean, "false", "",
                                  "Fail the round rather than wait for another holder."};
inline constexpr Setting clean_up{
    "clean_up", Type::boolean, "true", "",
    "Whether a client that stops waiting, or whose try-lock fails, removes its node or keys."};
inline constexpr Setting when_down{
    "when_down", Type::choice, "wait", "wait|fail-fast|cached",
    "When an acquire finds the service down: keep trying, fail the round, or carry on under the last grant "
    "that it had of that lock (and wait if it had none)."};
inline constexpr Setting retry_refused{
    "retry_refused", Type::boolean, "false", "",
    "Begin the round again at once when the resource refuses a read or write."};
inline constexpr Setting renew{"renew", Type::boolean, "true", "",
                               "With `false`, the lease is never renewed, and its end goes unnoticed."};
inline constexpr Setting renew_every{"renew_every", Type::duration, "", "1ms..",
                                     "The period of renewals. The default is the library's own."};
inline constexpr Setting renew_after_error{
    "renew_after_error", Type::boolean, "", "",
    "Whether renewals go on after one has ended in an error. The default is the library's own way."};
inline constexpr Setting lease_per_acquire{
    "lease_per_acquire", Type::boolean, "false", "",
    "Each acquire opens a lease or session of its own, which the release ends."};
inline constexpr Setting give_up_after{
    "give_up_after", Type::duration, "", "1ms..",
    "The library reports the lock lost once this long has passed since it sent the last renewal that "
    "succeeded. The library's own rule applies as well."};
inline constexpr Setting stop_takes{
    "stop_takes", Type::distribution, "0s", "",
    "With `on_loss = \"stop\"`: how long the round goes on after the application is told of the loss. If the "
    "work ends in that time, it writes."};
inline constexpr Setting unlock{
    "unlock", Type::choice, "library", "library|once|retried|guarded",
    "What follows an unlock that gets no answer. `once`: nothing. `retried`: it is sent again as it was. "
    "`guarded`: it is sent again, and can remove only the claim that it was meant for."};
inline constexpr Setting retries{
    "retries", Type::integer, "", "0..1000000",
    "How often a try that ends in an error is repeated before the acquire fails. The default is the "
    "library's own."};
inline constexpr Setting background_rate{
    "background_rate", Type::number, "0", "0..1000000",
    "Writes a second, for each client, that go to the lock service and have nothing to do with locks."};
inline constexpr Setting sites{"sites", Type::names, "", "",
                               "The sites of this table's clients, taken in turn. The default is all sites."};

inline constexpr std::array all{&count,
                                &name,
                                &start,
                                &hold,
                                &think,
                                &rate,
                                &rounds,
                                &ttl,
                                &via,
                                &on_loss,
                                &mode,
                                &read_chance,
                                &locks,
                                &own_lock,
                                &locks_per_round,
                                &lock_order,
                                &between_locks,
                                &reenter,
                                &acquire_timeout,
                                &try_lock,
                                &clean_up,
                                &when_down,
                                &retry_refused,
                                &renew,
                                &renew_every,
                                &renew_after_error,
                                &lease_per_acquire,
                                &give_up_after,
                                &stop_takes,
                                &unlock,
                                &retries,
                                &background_rate,
                                &sites};

}  // namespace client

// [[faults]]
namespace fault {

inline constexpr Setting kind{
    "kind", Type::choice, "",
    "pause|hang|crash|power-loss|partition|delay|disconnect|slow-disk|clock-step|"
    "clock-drift|disk-loss|restore|long-hold|stop|rolling-restart|transfer-leader|delete-lock|"
    "evict|defrag",
    "What happens."};
inline constexpr Setting name{"name", Type::text, "", "",
                              "Names the fault's random stream, and lets `after` refer to it. The default is "
                              "`f1`, `f2`, ... in file order."};
inline constexpr Setting target{
    "target", Type::names, "", "",
    "Nodes, sites or roles. With `on`, the default is the client that took the step; with `after`, the other "
    "fault's targets."};
inline constexpr Setting from{"from", Type::names, "", "",
                              "For `partition` and `delay`: the other side. The default is every node "
                              "outside `target` but `resource`."};
inline constexpr Setting one_way{"one_way", Type::boolean, "false", "",
                                 "For `partition` and `delay`: only what `target` sends."};
inline constexpr Setting by{
    "by", Type::distribution, "", "-365d..",
    "For `delay` and `slow-disk`: the extra time, drawn for each packet or fsync. "
    "For `clock-step`: the jump, negative for a rollback. For `long-hold`: how long the "
    "work takes. For `rolling-restart`: how long each server is down."};
inline constexpr Setting order{"order", Type::choice, "leader-last", "leader-last|leader-first",
                               "For `rolling-restart`: the turn of the server that leads as it begins."};
inline constexpr Setting gap{"gap", Type::distribution, "", "",
                             "For `rolling-restart`, in place of `for`: the time from one server's start, or "
                             "from good health, to the next one's stop. The default is `by`."};
inline constexpr Setting wait_for_health{"wait_for_health", Type::boolean, "false", "",
                                         "For `rolling-restart`: no server is stopped until all of them "
                                         "serve and, if there are leaders, one leads."};
inline constexpr Setting rate{"rate", Type::number, "", "0.1..10",
                              "For `clock-drift`: the rate of both clocks."};
inline constexpr Setting backup_at{"backup_at", Type::duration, "", "",
                                   "For `restore`: when the backup was taken. The default is time zero."};
inline constexpr Setting at{"at", Type::distribution, "", "",
                            "When it fires, or first fires. With `on` or `after`, how long after that."};
inline constexpr Setting every{"every", Type::distribution, "", "..1000y", "The gaps between repeats."};
inline constexpr Setting until{"until", Type::duration, "", "", "It does not fire after this."};
inline constexpr Setting on{
    "on", Type::choice, "", "request|applied|grant|read|write|release|mark",
    "A step of a round: `request` (the acquire has been sent), `applied` (a server "
    "has carried it out, and the "
    "client does not know yet), `grant` (it has returned), `read` (the read has "
    "returned), `write` (after the "
    "last check, before sending), `release` (before sending) or `mark` (before marking a job as done)."};
inline constexpr Setting nth{"nth", Type::integer, "1", "1..", "Counts the `on` step over all clients."};
inline constexpr Setting after{"after", Type::text, "", "",
                               "It fires each time that the named fault begins."};
inline constexpr Setting after_end{"after_end", Type::text, "", "",
                                   "It fires each time that the named fault ends."};
inline constexpr Setting length{"for", Type::distribution, "", "",
                                "How long it lasts. The default is to the end of the run."};

inline constexpr std::array all{
    &kind, &name, &target, &from,      &one_way, &by,    &rate, &backup_at,      &at, &every, &until,
    &on,   &nth,  &after,  &after_end, &length,  &order, &gap,  &wait_for_health};

}  // namespace fault

// [[sites]]
namespace site {

inline constexpr Setting name{"name", Type::text, "", "",
                              "A zone or region. As a fault's target, all its nodes."};
inline constexpr Setting latency{"latency", Type::distribution, "", "",
                                 "One way, within the site. The default is `network.latency`."};

inline constexpr std::array all{&name, &latency};

}  // namespace site

// [[links]]
namespace link {

inline constexpr Setting between{"between", Type::names, "", "",
                                 "Two or more sites: each pair of them is linked. Sites without a link talk "
                                 "over the quickest chain of links."};
inline constexpr Setting latency{"latency", Type::distribution, "", "", "One way."};

inline constexpr std::array all{&between, &latency};

}  // namespace link

}  // namespace locksim::keys
