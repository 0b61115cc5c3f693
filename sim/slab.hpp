#pragma once

#include <cstdint>
#include <vector>

namespace locksim::sim {

// Reusable slots. A slot keeps its old value when it is taken again, and take() invalidates references.
template <class T>
class Slab {
 public:
  std::uint32_t take() {
    if (free_.empty()) return grow();
    const std::uint32_t slot = free_.back();
    free_.pop_back();
    return slot;
  }
  void give_back(std::uint32_t slot) { free_.push_back(slot); }

  T& operator[](std::uint32_t slot) { return items_[slot]; }
  const T& operator[](std::uint32_t slot) const { return items_[slot]; }
  // Free slots included.
  std::uint32_t size() const { return static_cast<std::uint32_t>(items_.size()); }

 private:
  [[gnu::noinline]] std::uint32_t grow() {
    items_.emplace_back();
    return size() - 1;
  }

  std::vector<T> items_;
  std::vector<std::uint32_t> free_;
};

}  // namespace locksim::sim
