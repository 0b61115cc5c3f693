#include "sim/disk.hpp"

#include <algorithm>

namespace locksim::sim {

void Disk::append_checkpoint(Payload&& record) {
  checkpoints_.push_back(records_.size());
  append(std::move(record));
}

std::span<const Payload> Disk::stored() const {
  return std::span(records_).subspan(checkpoints_.empty() ? 0 : checkpoints_.back());
}

void Disk::sync(Timeline& time, Tag&& tag) {
  syncs_.push_back({std::move(tag), time.current, records_.size()});
  if (syncs_.size() == 1) begin_sync(time);
}

void Disk::begin_sync(Timeline& time) {
  healthy_finish_ = time.now + times_.next({&fsync_, 1});
  for (Slowdown& slowdown : slowdowns_) slowdown.drawn = slowdown.by.draw(times_.interrupt({&fsync_, 1}));
  schedule(time);
}

void Disk::schedule(Timeline& time) {
  Duration extra{};
  for (const Slowdown& slowdown : slowdowns_) extra = std::min(extra + slowdown.drawn, max_duration);
  const Duration finish = std::max(time.now, healthy_finish_ + extra);
  ticket_ = time.queue.push(finish, EventQueue::Kind::sync, static_cast<std::uint32_t>(host_));
}

Disk::Sync Disk::finish_sync(Timeline& time) {
  Sync finished = std::move(syncs_.front());
  syncs_.erase(syncs_.begin());
  ticket_ = 0;
  durable_ = finished.records;
  if (!checkpoints_.empty()) drop_replaced_records();
  if (!syncs_.empty()) begin_sync(time);
  return finished;
}

void Disk::drop_replaced_records() {
  const auto unsynced = std::lower_bound(checkpoints_.begin(), checkpoints_.end(), durable_);
  if (unsynced == checkpoints_.begin()) return;
  const std::size_t dropped = *std::prev(unsynced);
  checkpoints_.erase(checkpoints_.begin(), unsynced);
  records_.erase(records_.begin(), records_.begin() + static_cast<std::ptrdiff_t>(dropped));
  durable_ -= dropped;
  for (std::size_t& checkpoint : checkpoints_) checkpoint -= dropped;
  for (Sync& sync : syncs_) sync.records -= dropped;
}

void Disk::abandon_syncs() {
  syncs_.clear();
  ticket_ = 0;
}

void Disk::lose_unsynced() {
  LOCKSIM_ASSERT(syncs_.empty());
  records_.resize(durable_);
  checkpoints_.clear();
}

void Disk::replace(std::vector<Payload> records) {
  LOCKSIM_ASSERT(syncs_.empty());
  records_ = std::move(records);
  durable_ = records_.size();
  checkpoints_.clear();
}

void Disk::slow_down(EffectId effect, const Distribution& by) { slowdowns_.push_back({effect, by}); }

void Disk::speed_up(Timeline& time, EffectId effect) {
  const auto ended = std::erase_if(slowdowns_, [effect](const Slowdown& s) { return s.effect == effect; });
  if (ended > 0 && !syncs_.empty()) schedule(time);
}

}  // namespace locksim::sim
