#pragma once

// Raft as etcd's library runs it, with no I/O and no clock. Ticks and messages go in; a Ready comes out,
// which lists what to save, send and apply. Section numbers are those of the Raft paper; "thesis" is
// Ongaro's.

#include <bitset>
#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "protocols/raft/log.hpp"
#include "protocols/raft/messages.hpp"
#include "protocols/raft/progress.hpp"
#include "sim/random.hpp"

namespace locksim::raft {

inline constexpr std::size_t max_members = 64;

struct Config {
  NodeId self = NodeId::none;
  std::size_t members = 0;  // They are nodes 0 and up.
  std::size_t quorum = 0;   // For votes, commits, reads and CheckQuorum alike.
  int election_ticks = 10;  // A heartbeat goes out on every tick.
  bool pre_vote = true;
  bool check_quorum = true;
  bool skip_terms = true;  // Log repair passes over a whole conflicting term at a time.
  std::size_t max_inflight = 512;
  Index max_batch = 8192;  // Entries in one append: 1 MiB of lock requests.
};

enum class Role : std::uint8_t { follower, pre_candidate, candidate, leader };
std::string_view name(Role role);

// A turn of events that is worth telling a person.
struct Notice {
  enum class Kind : std::uint8_t { campaigning, elected, stepped_down, truncated };
  Kind kind = Kind::campaigning;
  const char* why = "";
  Term term = 0;
  Position last;      // The end of the log, just before.
  Index dropped = 0;  // Entries, if truncated.
};

// A read may be served once `index` has been applied.
struct ReadState {
  std::uint64_t request = 0;
  Index index = 0;
};

// Finish one Ready before taking the next. Only a leader may send its messages before the sync has ended
// (thesis 10.2.1), and not even a leader if commits_unsaved().
struct Ready {
  bool commits_unsaved() const { return snapshot || (first_unsaved <= hard.commit); }

  HardState hard;
  NodeId leader = NodeId::none;
  // The log from here on replaces what was saved. It is past the end if nothing is new.
  Index first_unsaved = 1;
  bool must_sync = false;
  std::optional<Snapshot> snapshot;  // Replaces the service's state and all earlier entries.
  std::vector<Envelope> messages;
  std::vector<ReadState> reads;
  std::vector<Notice> notices;
};

class Raft {
 public:
  // From what the disk kept, if anything.
  Raft(const Config& config, sim::Random random, const HardState& hard = {}, Log log = {});

  void tick();
  // Says whether the message was one of Raft's.
  bool step(NodeId from, sim::View message);
  // What the election timer does when it runs out.
  void campaign();
  // A leader brings the peer up to date and has it stand. For up to an election timeout it drops proposals.
  void transfer_leadership(NodeId to);
  bool transferring() const;

  // A follower forwards it, once. Without a leader it waits for one.
  void propose(const Command& command) { handle(MsgProp{0, command}); }
  // Forgets a proposal if it is still waiting for a leader.
  void withdraw(const Command& command);
  // Leads to a ReadState, or to nothing if there is no leader or a message is lost.
  void read_index(std::uint64_t request) { handle(MsgReadIndex{0, config_.self, request}); }

  void report_unreachable(NodeId member);
  void report_snapshot(NodeId member, bool arrived);
  // The service has applied these entries and will not ask for them again.
  void compact(Index through) { log_.compact(through); }

  bool has_ready() const { return changed_ || !outbox_.empty(); }
  // Reuses the buffers of `ready`.
  void take_ready(Ready& ready);

  Role role() const;
  NodeId leader() const { return leader_; }
  const HardState& hard_state() const { return hard_; }
  const Log& log() const { return log_; }
  // Every member has saved the log up to here, so only one that loses its disk can ask for those entries
  // again. This is the one thing that etcd's Raft lacks. It lets a simulation forget them.
  Index everywhere() const { return everywhere_; }
  // The name of the invariant over which etcd would now have panicked, or null.
  const char* panic() const { return panic_; }

 private:
  struct Follower {};
  struct Candidate {
    bool pre = false;
    std::bitset<max_members> granted, refused;
  };
  struct PendingRead {
    MsgReadIndex request;
    std::uint64_t number = 0;
    Index index = 0;
  };
  struct Leader {
    std::vector<Progress> progress;  // Its own too.
    std::uint64_t reads_begun = 0;
    std::vector<PendingRead> reads;
    std::vector<MsgReadIndex> early_reads;  // From before its first commit.
    NodeId transferee = NodeId::none;
  };

  // raft.cpp
  template <class Message>
  void send(NodeId to, Message&& message) {
    outbox_.emplace_back(to, std::forward<Message>(message));
  }
  template <class Action>
  void for_each_peer(const Action& action) {
    for (std::size_t member = 0; member < config_.members; ++member) {
      if (sim::node_id(member) != config_.self) action(sim::node_id(member));
    }
  }
  void notice(Notice::Kind kind, const char* why = "", Index dropped = 0);
  void reset(Term term);
  void become_follower(Term term, const char* why);
  bool is_current(Term term);
  Leader* leading_in(Term term);
  void set_leader(NodeId leader);
  void handle(const MsgProp& message);

  // election.cpp
  template <bool Pre>
  void stand(bool transfer = false);
  template <bool Pre>
  void handle(NodeId from, const VoteRequest<Pre>& message);
  template <bool Pre>
  void handle(NodeId from, const VoteResponse<Pre>& message);
  template <bool Pre>
  void count_vote(NodeId from, bool granted);
  void handle(NodeId from, const MsgTimeoutNow& message);
  void become_leader();
  void check_quorum(Leader& leader);

  // leader.cpp
  void append(Leader& leader, const Command& command);
  bool advance_commit(Leader& leader);
  bool send_append(NodeId to, Progress& progress, bool even_if_empty);
  void broadcast_append(Leader& leader);
  void broadcast_heartbeat(Leader& leader);
  void handle(NodeId from, const MsgAppResp& message);
  void handle(NodeId from, const MsgHeartbeatResp& message);

  // follower.cpp
  bool follow(NodeId from, Term term);
  void commit_to(Index index);
  void handle(NodeId from, const AppendHeader& header, std::span<const Entry> entries);
  void handle(NodeId from, const MsgHeartbeat& message);
  void handle(NodeId from, const MsgSnap& message);

  // read_index.cpp
  void handle(const MsgReadIndex& message);
  void handle(NodeId from, const MsgReadIndexResp& message);
  void confirm_reads(Leader& leader);

  Config config_;
  sim::Random random_;
  HardState hard_;
  Log log_;
  std::variant<Follower, Candidate, Leader> role_;
  NodeId leader_ = NodeId::none;
  Index everywhere_ = 0;
  int elapsed_ticks_ = 0;
  int timeout_ticks_ = 0;
  std::deque<MsgProp> waiting_proposals_;
  const char* panic_ = nullptr;

  // Since the last Ready.
  bool changed_ = false;
  HardState saved_;
  Index first_unsaved_ = 1;
  std::optional<Snapshot> snapshot_;
  std::vector<Envelope> outbox_;
  std::vector<ReadState> reads_;
  std::vector<Notice> notices_;
};

}  // namespace locksim::raft
