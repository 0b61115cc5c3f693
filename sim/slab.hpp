#pragma once

#include <cstdint>
#include <vector>

namespace locksim::sim {

// Reusable slots. A slot keeps its old value when it is taken again, and take() invalidates references.
template <class T>
class Slab {
 public:
  std::uint32_t take() { return free_count_ == 0 ? grow() : free_[--free_count_]; }
  void give_back(std::uint32_t slot) { free_[free_count_++] = slot; }

  T& operator[](std::uint32_t slot) { return items_[slot]; }
  const T& operator[](std::uint32_t slot) const { return items_[slot]; }
  // Free slots included.
  std::uint32_t size() const { return static_cast<std::uint32_t>(items_.size()); }

 private:
  [[gnu::noinline]] std::uint32_t grow() {
    items_.emplace_back();
    free_.emplace_back();
    return size() - 1;
  }

  std::vector<T> items_;
  std::vector<std::uint32_t> free_;  // It has room for every slot.
  std::size_t free_count_ = 0;
};

}  // namespace locksim::sim
