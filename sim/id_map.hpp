#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace locksim::sim {

// A std::map by id, with a table of shortcuts to its entries. With thousands of clients, each step down the
// tree would miss the processor's cache. Of two ids that share a place in the table, one is found in the
// tree.
template <class Id, class Value>
class IdMap {
 public:
  using iterator = typename std::map<Id, Value>::iterator;
  using const_iterator = typename std::map<Id, Value>::const_iterator;

  IdMap() = default;
  IdMap(const IdMap& other) : tree_(other.tree_) { make_shortcuts(); }
  IdMap(IdMap&&) noexcept = default;
  IdMap& operator=(const IdMap& other) {
    if (this != &other) *this = IdMap(other);
    return *this;
  }
  IdMap& operator=(IdMap&&) noexcept = default;
  ~IdMap() = default;

  const std::map<Id, Value>& tree() const { return tree_; }
  iterator begin() { return tree_.begin(); }
  iterator end() { return tree_.end(); }
  const_iterator begin() const { return tree_.begin(); }
  const_iterator end() const { return tree_.end(); }
  std::size_t size() const { return tree_.size(); }
  bool empty() const { return tree_.empty(); }

  iterator find(Id id) { return leads_to(id) ? *shortcuts_[place(id)] : tree_.find(id); }
  const_iterator find(Id id) const { return leads_to(id) ? *shortcuts_[place(id)] : tree_.find(id); }
  bool contains(Id id) const { return find(id) != end(); }
  Value& at(Id id) { return leads_to(id) ? find(id)->second : tree_.at(id); }
  const Value& at(Id id) const { return leads_to(id) ? find(id)->second : tree_.at(id); }
  Value& operator[](Id id) { return try_emplace(id).first->second; }

  template <class... Arguments>
  std::pair<iterator, bool> try_emplace(Id id, Arguments&&... arguments) {
    if (leads_to(id)) return {*shortcuts_[place(id)], false};
    const auto result = tree_.try_emplace(id, std::forward<Arguments>(arguments)...);
    if (2 * size() > shortcuts_.size()) make_shortcuts();
    if (!shortcuts_.empty()) shortcuts_[place(id)] = result.first;
    return result;
  }
  void erase(iterator entry) {
    if (leads_to(entry->first)) shortcuts_[place(entry->first)].reset();
    tree_.erase(entry);
  }
  void erase(Id id) {
    if (const auto entry = find(id); entry != end()) erase(entry);
  }
  void clear() { *this = {}; }

 private:
  static constexpr std::size_t smallest_with_shortcuts = 16;

  // Fibonacci hashing, which spreads ids that count up evenly.
  std::size_t place(Id id) const {
    const std::uint64_t hash = static_cast<std::uint64_t>(id) * 0x9e3779b97f4a7c15U;
    return static_cast<std::size_t>(hash >> (64 - std::countr_zero(shortcuts_.size())));
  }
  bool leads_to(Id id) const {
    if (shortcuts_.empty()) return false;
    const std::optional<iterator>& shortcut = shortcuts_[place(id)];
    return shortcut && (*shortcut)->first == id;
  }
  void make_shortcuts() {
    if (size() < smallest_with_shortcuts) return;
    shortcuts_.assign(std::bit_ceil(3 * size()), std::nullopt);
    for (auto entry = tree_.begin(); entry != tree_.end(); ++entry) shortcuts_[place(entry->first)] = entry;
  }

  std::map<Id, Value> tree_;
  std::vector<std::optional<iterator>> shortcuts_;  // None, or a power of two of them.
};

}  // namespace locksim::sim
