#pragma once

// The ways in which a lock fails, each with the assumption that it breaks.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/planning/plan.hpp"

namespace locksim::explaining {

struct Mechanism {
  std::string_view name;
  std::string_view assumption;
  // What went wrong. finding_text() puts the service's own words for "lease" and "claim".
  std::string_view finding;
  bool stall = false;
  bool loss_only = false;  // It costs a holder its lock, and lets nobody else in.
};

namespace mechanisms {

// ---- Two holders ----

inline constexpr Mechanism no_lock{"no_lock", "Clients take turns. With no lock, nothing makes them.",
                                   "Nothing kept the clients apart."};
inline constexpr Mechanism cached_grant{
    "cached_grant", "While the service is out of one client's reach, nobody else gets the lock.",
    "A client that could not reach the service went ahead on an old grant."};
inline constexpr Mechanism paused_holder{
    "paused_holder",
    "No pause outlasts the lease. A frozen client can neither renew its lease nor notice that it has ended.",
    "The holder was frozen when its lease ended."};
inline constexpr Mechanism long_work{
    "long_work",
    "The holder is done before its lease ends. Nothing extended the lease, and nothing stopped the holder.",
    "The holder was still at work when its lease ended."};
inline constexpr Mechanism late_grant{
    "late_grant", "When an acquire returns, the client's claim still stands. This one was already gone.",
    "An acquire returned after its claim had gone."};
inline constexpr Mechanism dead_lease_grant{
    "dead_lease_grant",
    "An acquire returns only under a lease that is being renewed. The library had given this one up.",
    "An acquire returned under a lease that the library had given up."};
inline constexpr Mechanism abandoned_session{
    "abandoned_session",
    "The node on which a client takes the lock belongs to the session that it is keeping alive.",
    "A client took the lock on a claim of its earlier lease, which then expired."};
inline constexpr Mechanism client_clock{
    "client_clock", "The client's clock counts its lease no slower than true time does.",
    "The holder's clock lost time, so it trusted its lease for too long."};
inline constexpr Mechanism server_clock{
    "server_clock",
    "A server's clock counts a lease no faster than true time does, give or take a small drift.",
    "A server's clock gained time, so it ended the holder's lease early."};
inline constexpr Mechanism holder_cut_off{
    "holder_cut_off",
    "A holder whose renewals do not get through stops before the service gives its lock away.",
    "The holder's renewals did not get through, and it was still at work when its lease ended."};
inline constexpr Mechanism server_unavailable{
    "server_unavailable",
    "A holder whose renewals no server answers stops before the service gives its lock away.",
    "The holder's renewals went to a server that was paused or down, and it was still at work when its lease "
    "ended."};
inline constexpr Mechanism renewal_not_relayed{
    "renewal_not_relayed",
    "A renewal that reaches a server also reaches the one that keeps the lease's timer, in time.",
    "The holder's renewals reached a server, but not the one that timed its lease."};
inline constexpr Mechanism deposed_leader{
    "deposed_leader",
    "Only the current leader ends leases. A former one did, by a timer that was out of date.",
    "A former leader ended a lease that the new leader had renewed."};
inline constexpr Mechanism renewal_missed{
    "renewal_missed", "A running holder's lease is renewed in time, or else the holder stops.",
    "The holder's lease was not renewed in time, though no message was held up."};
inline constexpr Mechanism renewal_stopped{
    "renewal_stopped", "A library renews for as long as its client holds the lock, also after an error.",
    "The holder's library stopped renewing its lease after an error."};
inline constexpr Mechanism slow_to_stop{
    "slow_to_stop", "A holder that is told of a loss stops before its lease can end.",
    "The holder was told that it had lost the lock, and had not yet stopped when another got it."};
inline constexpr Mechanism forgotten_claim{
    "forgotten_claim", "A server remembers a lock for as long as it promised to, across restarts too.",
    "A server restarted without the holder's claim."};
inline constexpr Mechanism unreplicated_claim{"unreplicated_claim",
                                              "A new leader has every lock that the old one granted.",
                                              "A new leader took over without the holder's claim."};
inline constexpr Mechanism foreign_release{"foreign_release", "A client releases only its own lock.",
                                           "Another client's release removed the holder's claim."};
inline constexpr Mechanism late_release{
    "late_release", "A release removes only the claim that it was meant for, however late it arrives.",
    "An old release of the holder's own arrived late, and removed its new claim."};
inline constexpr Mechanism deleted_claim{
    "deleted_claim",
    "Nobody removes the claim of a client that may still act on it. It finds out late, or never.",
    "An operator deleted the holder's claim."};
inline constexpr Mechanism evicted_claim{
    "evicted_claim", "A server keeps a lock for as long as it promised to, however short of memory it is.",
    "A server evicted the holder's claim to free memory."};
inline constexpr Mechanism blocked_storage{
    "blocked_storage",
    "A server that stays in the cluster also serves renewals. One whose storage is blocked does not.",
    "The holder's renewals waited for a server whose storage was blocked."};
inline constexpr Mechanism disjoint_quorums{
    "disjoint_quorums",
    "Any two quorums share a server. With a quorum of half the servers or fewer, they need not.",
    "Two quorums with no server in common each decided on their own."};
inline constexpr Mechanism short_of_quorum{
    "short_of_quorum", "A client takes the lock only when a quorum of servers has granted it.",
    "A client took the lock without a quorum."};
inline constexpr Mechanism out_of_turn{
    "out_of_turn", "A client takes the lock only when no conflicting claim stands before its own.",
    "A client took the lock while another's claim stood before its own."};
inline constexpr Mechanism counter_overflow{
    "counter_overflow", "Each claim gets a higher number than those before it. A counter has an end.",
    "The counter that numbers claims had overflowed, so a newcomer did not queue behind the holder."};
inline constexpr Mechanism rival_clock{
    "rival_clock",
    "A waiting client's clock counts the holder's lease no faster than true time does, give or take a small "
    "drift.",
    "A waiting client's clock gained time, so it took over the holder's lease early."};
inline constexpr Mechanism connection_lost{
    "connection_lost",
    "A holder stops as soon as its connection ends. The server frees the lock at once, and the holder finds "
    "out later.",
    "The server freed the lock when the holder's lease ended, and the holder was still at work."};
inline constexpr Mechanism shared_connection{
    "shared_connection", "The connection that holds a lock serves only the client that took it.",
    "The holder's lease was lent to another client, whom the server then took for the holder."};

// ---- A lost update without them ----

inline constexpr Mechanism late_write{"late_write",
                                      "A write takes effect while its sender holds the lock. A lock cannot "
                                      "call back a request that is on its way.",
                                      "A write landed after its sender had left the critical section."};
inline constexpr Mechanism undone_write{
    "undone_write", "A write that has been committed is on every server that may take the next.",
    "The service went on from a copy of the data that lacked a committed write."};

// ---- A lost lock that the holder is the first to know of ----

inline constexpr Mechanism quick_to_give_up{
    "quick_to_give_up", "A library gives a lock up only when its lease is nearly over.",
    "The holder's library gave the lock up while most of its lease was left.", false, true};
inline constexpr Mechanism renewal_unanswered{
    "renewal_unanswered", "The service confirms a renewal before the holder's library stops waiting for it.",
    "No renewal was confirmed in time, so the holder's library gave the lock up.", false, true};
inline constexpr Mechanism dropped_connection{"dropped_connection",
                                              "A holder's connection lasts as long as its work. A lock with "
                                              "no deadline cannot be carried over to another.",
                                              "The holder's connection broke, and the lock went with it.",
                                              false, true};

// ---- A job that is done twice without them, or not at all ----

inline constexpr Mechanism unmarked_job{
    "unmarked_job",
    "Whoever gets the lock has a job to do. A lock makes clients take turns, and does not remember what was "
    "done under it.",
    "Nothing recorded that the job was done, so another client did it too."};
inline constexpr Mechanism effect_without_mark{
    "effect_without_mark",
    "A job that has taken effect gets marked as done. Those are two steps, and no lock makes them one.",
    "A job took effect, but its client never marked it as done."};
inline constexpr Mechanism forgotten_mark{"forgotten_mark", "A job that is marked as done stays marked.",
                                          "The servers lost the mark of a job that was done."};
inline constexpr Mechanism mark_without_effect{
    "mark_without_effect",
    "A job that is marked as done takes effect. Those are two steps, and no lock makes them one.",
    "A job was marked as done, but its client never brought it to an end."};
inline constexpr Mechanism skipped_job{
    "skipped_job",
    "Some client does each job before the next falls due. Without marks, nobody can tell that one is left.",
    "No client did the job in its time, and nothing recorded that."};

// ---- Stalls ----

inline constexpr Mechanism deadlock{
    "deadlock", "No ring of clients waits for each other. A lock service does not look for one.",
    "Clients waited for each other in a ring.", true};
inline constexpr Mechanism renewed_without_work{
    "renewed_without_work",
    "A client that renews its lease is getting on with its work. Renewals show only that its library runs.",
    "The holder did no work, but its library went on renewing its lease.", true};
inline constexpr Mechanism orphan_claim{"orphan_claim",
                                        "Every claim has a client that will use it and then release it.",
                                        "A leftover claim that no client counted on stood in the way.", true};
inline constexpr Mechanism surplus_hold{
    "surplus_hold",
    "An acquire takes effect once, so that one release undoes it. The server counts every copy that reaches "
    "it.",
    "A repeated acquire was counted more than once, so the claim outlasted its release.", true};
inline constexpr Mechanism missed_wake_up{"missed_wake_up", "A waiter hears when its turn has come.",
                                          "A waiter was not told that its turn had come.", true};
inline constexpr Mechanism slow_server_clock{
    "slow_server_clock",
    "A server's clock counts a lease no slower than true time does, so an idle lock frees in one TTL.",
    "A server's clock lost time, so an idle lease outlasted its TTL.", true};
inline constexpr Mechanism refreshed_lease{
    "refreshed_lease", "An idle holder's lease ends within one TTL. Each new leader starts the timer again.",
    "A new leader gave an idle holder's lease a fresh TTL.", true};
inline constexpr Mechanism long_lease{
    "long_lease", "An idle holder's lease ends, and the lock passes on, within the bound on stalls.",
    "An idle holder's lease took longer to end than the bound on stalls allows.", true};
inline constexpr Mechanism slow_rival_clock{
    "slow_rival_clock", "A waiting client's clock counts the holder's lease no slower than true time does.",
    "The waiter's clock lost time, so it gave an idle lease more than its TTL.", true};
inline constexpr Mechanism open_connection{
    "open_connection",
    "A client whose connection is open is getting on with its work. Its kernel keeps the connection up "
    "whatever the process does.",
    "The holder did no work, but its lease stayed open, and the lock has no deadline.", true};
inline constexpr Mechanism vanished_holder{
    "vanished_holder",
    "The server soon finds out that a holder is gone. A host that vanishes closes no connection.",
    "The holder was gone, but the server still took its lease for open.", true};
inline constexpr Mechanism stranded_claim{
    "stranded_claim", "A client's release, or its end, reaches the connection that holds its lock.",
    "The claim stayed with a pooled lease after its client had done with it.", true};
inline constexpr Mechanism client_ahead{
    "client_ahead",
    "The servers never have less history than a client has seen. They turn such a client away until they "
    "catch up with it, or it restarts.",
    "The servers refused a client that had seen more history than they have.", true};
inline constexpr Mechanism no_quorum{"no_quorum", "A quorum of the servers is running, and in touch.",
                                     "Too few servers were running and in touch.", true};
inline constexpr Mechanism no_leader{"no_leader", "The servers soon agree on a leader, and keep it.",
                                     "The servers had no leader.", true};
inline constexpr Mechanism waiter_cut_off{"waiter_cut_off",
                                          "A client that wants the lock can reach the service.",
                                          "A client that wanted the lock could not reach the service.", true};
inline constexpr Mechanism silent_server{
    "silent_server",
    "A client leaves a server that has gone silent. With no reset and no timeout, nothing tells it to.",
    "A client kept waiting on a server that had gone silent.", true};
inline constexpr Mechanism contention{
    "contention", "Random delays between attempts soon let one rival win a quorum.",
    "Rivals kept splitting the servers between them, so none won a quorum.", true};
inline constexpr Mechanism slow_service{"slow_service",
                                        "The service answers an acquire in time for it to count.",
                                        "The service did not answer an acquire in time.", true};

// ---- Consensus ----

inline constexpr Mechanism lost_disk{"lost_disk", "A server keeps what it has synced: its votes and its log.",
                                     "A server lost part of what it had synced."};
inline constexpr Mechanism faulty_consensus{"faulty_consensus",
                                            "None of the protocol's. With majority quorums and intact disks "
                                            "this must not happen, so the implementation has a bug.",
                                            "An invariant of consensus broke with no fault to excuse it."};

}  // namespace mechanisms
}  // namespace locksim::explaining

namespace locksim {

std::span<const explaining::Mechanism> all_mechanisms();
// Throws Bug if there is none of that name.
const explaining::Mechanism& find_mechanism(std::string_view name);

// "The holder was frozen when its session ended."
std::string finding_text(const Plan& plan, const explaining::Mechanism& mechanism);
// "That breaks the assumption that no pause outlasts the session. A frozen client can ..."
std::string assumption_text(const Plan& plan, const explaining::Mechanism& mechanism);
// The remedies that the service declares against it, each as its KEY=VALUE changes.
std::vector<std::vector<std::string>> declared_remedies(const Plan& plan, std::string_view mechanism);

}  // namespace locksim
