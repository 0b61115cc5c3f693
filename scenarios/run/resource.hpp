#pragma once

#include <set>
#include <vector>

#include "scenarios/planning/plan.hpp"
#include "scenarios/run/job_set.hpp"
#include "sim/id_map.hpp"

namespace locksim {

// The store that the locks protect: a counter for each lock, behind a guard. With jobs it also keeps
// each lock's mark, and a job's effect adds 1 to the counter.
class Resource : public sim::Copyable<Resource, protocols::Store> {
 public:
  static constexpr sim::Port port = 0;

  // Rises with each round of one client, across its restarts too.
  using RoundId = std::uint64_t;

  // What a write changes.
  enum class Part : std::uint8_t { counter, effect, mark, effect_and_mark };

  struct Read {
    static constexpr std::string_view kind = "Read";
    static constexpr sim::Traffic traffic = sim::Traffic::request;
    RoundId round = 0;
    LockId lock{};
    Mode mode = Mode::write;  // Of the lock that the client holds.
    std::optional<Token> token;
    void describe(sim::Fields& out) const { out.add("lock", lock).add("token", token); }
  };
  struct Write {
    static constexpr std::string_view kind = "Write";
    static constexpr sim::Traffic traffic = sim::Traffic::request;
    RoundId round = 0;
    LockId lock{};
    bool resent = false;
    std::optional<Token> token;
    std::int64_t value = 0;
    std::int64_t version = 0, mark = 0;  // As the read returned them.
    Part part = Part::counter;
    std::int64_t job = 0;
    void describe(sim::Fields& out) const {
      constexpr std::array names{"value", "effect of job", "mark of job", "effect and mark of job"};
      out.add("lock", lock).add(names[static_cast<std::size_t>(part)], part == Part::counter ? value : job);
      out.add("token", token);
    }
  };
  struct Reply {
    static constexpr std::string_view kind = "ResourceReply";
    RoundId round = 0;
    LockId lock{};
    Mode access = Mode::read;
    bool accepted = false;
    std::int64_t value = 0, version = 0, mark = 0;
    std::int64_t marked_job = 0;
    Part part = Part::counter;
    void describe(sim::Fields& out) const {
      out.add("lock", lock).add("access", name(access)).add("accepted", accepted).add("value", value);
    }
  };

  explicit Resource(Guard guard) : guard_(guard) {}

  void on_start(sim::Context& context) override { context.listen(port); }
  void on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                  sim::View message) override;
  sim::Payload answer(sim::Context& context, NodeId client, sim::View request) override;
  void describe(sim::Fields& out) const override;

 private:
  struct Counter {
    std::int64_t value = 0, version = 0, mark = 0;
    NodeId writer = NodeId::none;
    std::optional<Token> highest_token;
    // Readers share a lock, so one reader's token must not fence off another.
    std::optional<Token> highest_writer_token;
    std::int64_t marked_job = 0;
    JobSet keys;  // For Guard::unique.
  };

  Reply serve(sim::Context& context, NodeId client, const Read& read);
  Reply serve(sim::Context& context, NodeId client, const Write& write);
  Reply apply(sim::Context& context, NodeId client, const Write& write);
  void apply_to_job(sim::Context& context, NodeId client, const Write& write, Counter& counter) const;
  const char* objection(const Counter& counter, const Write& write) const;

  Guard guard_;
  sim::IdMap<LockId, Counter> counters_;
  // So that a resent write applies once: the answers to each client's latest round, and the resent writes
  // whose first copy may still be on its way.
  sim::IdMap<NodeId, std::vector<Reply>> latest_writes_;
  std::set<std::tuple<NodeId, RoundId, LockId, Part>> overtaken_;
};

}  // namespace locksim
