#pragma once

#include <span>
#include <vector>

#include "sim/draws.hpp"
#include "sim/payload.hpp"
#include "sim/timeline.hpp"

namespace locksim::sim {

// Names one fault's effect, so that it can be undone alone.
enum class EffectId : std::uint64_t {};

// A log of records, whose tail is only in the page cache until a sync ends.
class Disk {
 public:
  struct Sync {
    Tag tag;
    EventId cause = EventId::none;
    std::size_t records = 0;  // How many it covers.
  };

  Disk() = default;
  Disk(NodeId host, Distribution fsync, Random random)
      : host_(host), fsync_(std::move(fsync)), times_(random) {}

  void append(Payload&& record) { records_.push_back(std::move(record)); }
  void append_checkpoint(Payload&& record);
  std::span<const Payload> stored() const;

  void sync(Timeline& time, Tag&& tag);
  bool awaits(EventQueue::Ticket ticket) const { return ticket == ticket_; }
  Sync finish_sync(Timeline& time);

  void abandon_syncs();
  void lose_unsynced();
  void replace(std::vector<Payload> records);
  void slow_down(EffectId effect, const Distribution& by);
  void speed_up(Timeline& time, EffectId effect);

 private:
  struct Slowdown {
    EffectId effect;
    Distribution by;
    Duration drawn{};  // For the sync under way.
  };

  void begin_sync(Timeline& time);
  void schedule(Timeline& time);
  void drop_replaced_records();

  NodeId host_ = NodeId::none;
  Distribution fsync_;
  Draws times_;
  std::vector<Payload> records_;
  std::vector<std::size_t> checkpoints_;
  std::size_t durable_ = 0;
  std::vector<Sync> syncs_;  // The first is under way.
  Duration healthy_finish_{};
  EventQueue::Ticket ticket_ = 0;
  std::vector<Slowdown> slowdowns_;
};

}  // namespace locksim::sim
