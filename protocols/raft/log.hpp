#pragma once

#include <memory>
#include <vector>

#include "protocols/raft/types.hpp"

namespace locksim::raft {

// The entries since the last compaction. A copy is cheap, because it shares all but the newest of them.
class Log {
 public:
  Log() = default;
  // An empty log that follows a snapshot.
  explicit Log(Position snapshot) : compacted_(snapshot), last_(snapshot), base_(snapshot.index + 1) {}

  // The entry before the first one that is kept.
  Position compacted() const { return compacted_; }
  Position last() const { return last_; }

  // The entry must be kept.
  const Entry& at(Index index) const;
  // 0 if it is not known.
  Term term(Index index) const { return index == last_.index ? last_.term : earlier_term(index); }
  bool contains(Position position) const {
    return position.index <= last_.index && term(position.index) == position.term;
  }
  // The highest index, up to bound's, whose term is no later than bound's.
  Index last_not_after(Position bound) const;

  void append(const Entry& entry);
  // Drops this entry and all later ones.
  void truncate(Index from);
  // Drops this entry and all earlier ones, if they are still kept.
  void compact(Index through);

 private:
  static constexpr std::size_t chunk_size = 1024;

  Term earlier_term(Index index) const;

  Position compacted_;
  Position last_;
  Index base_ = 1;  // Of the first entry that is stored, which may be a compacted one.
  std::vector<std::shared_ptr<const std::vector<Entry>>> full_chunks_;
  std::vector<Entry> tail_;
};

}  // namespace locksim::raft
