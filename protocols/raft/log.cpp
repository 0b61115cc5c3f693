#include "protocols/raft/log.hpp"

#include "sim/error.hpp"

namespace locksim::raft {

const Entry& Log::at(Index index) const {
  LOCKSIM_ASSERT(index > compacted_.index && index <= last_.index);
  const auto offset = static_cast<std::size_t>(index - base_);
  const std::size_t chunk = offset / chunk_size;
  return (chunk < full_chunks_.size() ? *full_chunks_[chunk] : tail_)[offset % chunk_size];
}

Term Log::earlier_term(Index index) const {
  if (index == compacted_.index) return compacted_.term;
  return index > compacted_.index && index <= last_.index ? at(index).term : 0;
}

Index Log::last_not_after(Position bound) const {
  Index index = bound.index;
  while (term(index) > bound.term) --index;
  return index;
}

void Log::append(const Entry& entry) {
  if (tail_.size() == chunk_size) {
    full_chunks_.push_back(std::make_shared<const std::vector<Entry>>(std::move(tail_)));
    tail_.clear();
    tail_.reserve(chunk_size);
  }
  tail_.push_back(entry);
  last_ = {entry.term, last_.index + 1};
}

void Log::truncate(Index from) {
  LOCKSIM_ASSERT(from > compacted_.index && from <= last_.index);
  last_ = {term(from - 1), from - 1};
  const auto kept = static_cast<std::size_t>(from - base_);
  if (const std::size_t chunk = kept / chunk_size; chunk < full_chunks_.size()) {
    tail_ = *full_chunks_[chunk];
    full_chunks_.resize(chunk);
  }
  tail_.resize(kept % chunk_size);
}

void Log::compact(Index through) {
  if (through <= compacted_.index) return;
  compacted_ = {at(through).term, through};
  const auto chunks = static_cast<std::ptrdiff_t>(static_cast<std::size_t>(through - base_) / chunk_size);
  full_chunks_.erase(full_chunks_.begin(), full_chunks_.begin() + chunks);
  base_ += chunks * static_cast<Index>(chunk_size);
}

}  // namespace locksim::raft
