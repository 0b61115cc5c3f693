#pragma once

#include <map>
#include <set>
#include <variant>
#include <vector>

#include "scenarios/run/facts.hpp"
#include "scenarios/run/roles.hpp"
#include "sim/world.hpp"

namespace locksim {

// Plays a plan's faults on a world, and sets the applications going. It acts only when one of its alarms
// rings, never from inside a node's event.
class FaultDriver {
 public:
  FaultDriver(const Plan& plan, std::uint64_t seed);

  // For facts and life-cycle records.
  void on_record(sim::World& world, const sim::Record& record);
  // At time zero.
  void begin(sim::World& world);
  void on_alarm(sim::World& world, std::uint64_t token);
  void finish(sim::World& world) const;
  // After the end: the faults in force end as planned, and those that follow them fire. No other does.
  void play_on(sim::World& world);
  // Whether any of that is still to come.
  bool busy() const { return !actions_.empty() || !awaiting_health_.empty(); }

 private:
  // A fault, or one node's copy of an each-server or each-client fault.
  struct Copy {
    std::size_t fault = 0;
    NodeId node = NodeId::none;
    sim::Random timing;
    sim::Random draws;
    std::uint64_t firings = 0;
  };
  struct Fire {
    std::size_t copy = 0;
    std::vector<NodeId> inherited;  // The default target: from the step or the fault that set it off.
    bool set_off = false;           // By a step or by another fault, and not by the clock.
  };
  struct End {
    facts::Firing firing;
  };
  struct Backup {
    std::size_t fault = 0;
  };
  struct StartWork {
    NodeId client = NodeId::none;
    std::uint64_t restarts = 0;
  };
  // A rolling restart is played as one `stop` for each server.
  struct Turn {
    std::size_t fault = 0;
    NodeId server = NodeId::none;
    Duration down{};
    bool more = false;
  };
  // The rest of a rolling restart that waits for health.
  struct Roll {
    std::size_t fault = 0;
    std::vector<NodeId> targets;
    std::vector<NodeId> left;  // In turn.
    Duration down{}, gap{};
    bool due = true;  // Otherwise the gap is still to come.
  };
  struct RollEnded {
    std::size_t fault = 0;
    std::vector<NodeId> targets;
  };
  struct Exited {
    NodeId node = NodeId::none;
  };
  using Action = std::variant<Fire, End, Backup, StartWork, Turn, Roll, RollEnded, Exited>;

  struct Client {
    std::int64_t rounds_done = 0;
    std::uint64_t restarts = 0;
    int hangs = 0;
    std::optional<LockId> unapplied;  // Its acquire has not yet taken effect on any server.
    std::int64_t last_order = 0;
  };

  void schedule(sim::World& world, TrueTime at, Action action);
  void trigger(sim::World& world, std::size_t fault, const std::vector<NodeId>& inherited);
  void schedule_firing(sim::World& world, Duration delay, Fire fire);
  void count_step(sim::World& world, Step step, NodeId client);
  void note_claim(sim::World& world, const facts::ClaimAdded& claim, sim::EventId id);
  bool select(const Selection& selection, sim::Random random, const std::vector<NodeId>& taken,
              std::vector<NodeId>& out) const;
  bool resolve(const Fire& fire, const sim::Random& draws, facts::Firing& firing) const;

  void act(sim::World& world, const Fire& fire);
  void act(sim::World& world, const End& end);
  void act(sim::World& world, const Backup& backup);
  void act(sim::World& world, const StartWork& start);
  void act(sim::World& world, const Turn& turn);
  void act(sim::World& world, Roll roll);
  void act(sim::World& world, const RollEnded& ended);
  void act(sim::World& world, const Exited& exited);
  void commence(sim::World& world, facts::Firing& firing);
  void roll(sim::World& world, const facts::Firing& firing);
  bool is_healthy() const;
  void stop(sim::World& world, const facts::Firing& firing, NodeId target);
  void operate(sim::World& world, const facts::Firing& firing, NodeId target);
  void apply(sim::World& world, const facts::Firing& firing);
  void apply(sim::World& world, const facts::Firing& firing, NodeId target);
  void undo(sim::World& world, const facts::Firing& firing, NodeId target);

  const Plan* plan_;
  sim::Random random_;
  Roles roles_;
  bool begun_ = false, playing_on_ = false;
  std::vector<Copy> copies_;
  std::vector<std::size_t> first_copy_;  // By fault, and one past the last.
  std::vector<std::vector<std::size_t>> after_begin_, after_end_;
  std::multimap<std::pair<Step, std::int64_t>, std::size_t> on_step_;
  std::array<std::int64_t, 7> steps_{};
  std::pair<TrueTime, sim::EventId> last_applied_;
  std::vector<Client> clients_;                                            // By node.
  std::map<std::size_t, std::vector<std::vector<sim::Payload>>> backups_;  // By fault, then by server.
  // By node and firing: the orders that a running process has been given, and has not finished with.
  std::set<std::pair<NodeId, std::uint64_t>> stopping_, defragmenting_;
  std::vector<Roll> awaiting_health_;
  std::map<std::uint64_t, Action> actions_;
  std::vector<std::pair<TrueTime, Action>> after_the_end_;
  std::uint64_t alarms_ = 0;
  std::uint64_t firings_ = 0;
};

}  // namespace locksim
