#pragma once

// The ways in which a lock fails, each with the assumption that it breaks.

#include <string_view>

namespace locksim::explaining {

struct Mechanism {
  std::string_view name;
  std::string_view assumption;
};

namespace mechanisms {

// ---- Two holders ----

inline constexpr Mechanism no_lock{"no_lock", "Clients take turns. With no lock, nothing makes them."};
inline constexpr Mechanism cached_grant{
    "cached_grant", "While the service is out of one client's reach, nobody else gets the lock."};
inline constexpr Mechanism paused_holder{
    "paused_holder",
    "No pause outlasts the lease. A frozen client can neither renew its lease nor notice that it has ended."};
inline constexpr Mechanism long_work{
    "long_work",
    "The holder is done before its lease ends. Nothing extended the lease, and nothing stopped the holder."};
inline constexpr Mechanism late_grant{
    "late_grant", "When an acquire returns, the client's claim still stands. This one was already gone."};
inline constexpr Mechanism dead_lease_grant{
    "dead_lease_grant",
    "An acquire returns only under a lease that is being renewed. The library had given this one up."};
inline constexpr Mechanism abandoned_session{
    "abandoned_session",
    "The node on which a client takes the lock belongs to the session that it is keeping alive."};
inline constexpr Mechanism client_clock{"client_clock",
                                        "The client's clock counts its lease no slower than true time does."};
inline constexpr Mechanism server_clock{
    "server_clock",
    "A server's clock counts a lease no faster than true time does, give or take a small drift."};
inline constexpr Mechanism holder_cut_off{
    "holder_cut_off",
    "A holder whose renewals do not get through stops before the service gives its lock away."};
inline constexpr Mechanism renewal_not_relayed{
    "renewal_not_relayed",
    "A renewal that reaches a server also reaches the one that keeps the lease's timer, in time."};
inline constexpr Mechanism deposed_leader{
    "deposed_leader",
    "Only the current leader ends leases. A former one did, by a timer that was out of date."};
inline constexpr Mechanism renewal_missed{
    "renewal_missed", "A running holder's lease is renewed in time, or else the holder stops."};
inline constexpr Mechanism forgotten_claim{
    "forgotten_claim", "A server remembers a lock for as long as it promised to, across restarts too."};
inline constexpr Mechanism unreplicated_claim{"unreplicated_claim",
                                              "A new leader has every lock that the old one granted."};
inline constexpr Mechanism foreign_release{"foreign_release", "A client releases only its own lock."};
inline constexpr Mechanism late_release{
    "late_release", "A release removes only the claim that it was meant for, however late it arrives."};
inline constexpr Mechanism disjoint_quorums{
    "disjoint_quorums",
    "Any two quorums share a server. With a quorum of half the servers or fewer, they need not."};
inline constexpr Mechanism short_of_quorum{
    "short_of_quorum", "A client takes the lock only when a quorum of servers has granted it."};
inline constexpr Mechanism out_of_turn{
    "out_of_turn", "A client takes the lock only when no conflicting claim stands before its own."};

// ---- A lost update without them ----

inline constexpr Mechanism late_write{"late_write",
                                      "A write takes effect while its sender holds the lock. A lock cannot "
                                      "call back a request that is on its way."};

// ---- Stalls ----

inline constexpr Mechanism deadlock{
    "deadlock", "No ring of clients waits for each other. A lock service does not look for one."};
inline constexpr Mechanism renewed_without_work{
    "renewed_without_work",
    "A client that renews its lease is getting on with its work. Renewals show only that its library runs."};
inline constexpr Mechanism orphan_claim{"orphan_claim",
                                        "Every claim has a client that will use it and then release it."};
inline constexpr Mechanism missed_wake_up{"missed_wake_up", "A waiter hears when its turn has come."};
inline constexpr Mechanism slow_server_clock{
    "slow_server_clock",
    "A server's clock counts a lease no slower than true time does, so an idle lock frees in one TTL."};
inline constexpr Mechanism refreshed_lease{
    "refreshed_lease", "An idle holder's lease ends within one TTL. Each new leader starts the timer again."};
inline constexpr Mechanism long_lease{
    "long_lease", "An idle holder's lease ends, and the lock passes on, within the bound on stalls."};
inline constexpr Mechanism no_quorum{"no_quorum", "A quorum of the servers is running, and in touch."};
inline constexpr Mechanism no_leader{"no_leader", "The servers soon agree on a leader, and keep it."};
inline constexpr Mechanism waiter_cut_off{"waiter_cut_off",
                                          "A client that wants the lock can reach the service."};
inline constexpr Mechanism silent_server{
    "silent_server",
    "A client leaves a server that has gone silent. With no reset and no timeout, nothing tells it to."};
inline constexpr Mechanism contention{"contention",
                                      "Random delays between attempts soon let one rival win a quorum."};
inline constexpr Mechanism slow_service{"slow_service",
                                        "The service answers an acquire in time for it to count."};

// ---- Consensus ----

inline constexpr Mechanism lost_disk{"lost_disk",
                                     "A server keeps what it has synced: its votes and its log."};
inline constexpr Mechanism faulty_consensus{"faulty_consensus",
                                            "None of the protocol's. With majority quorums and intact disks "
                                            "this must not happen, so the implementation has a bug."};

}  // namespace mechanisms
}  // namespace locksim::explaining
