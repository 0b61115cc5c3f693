#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace locksim::page {

// Keeps each text once, and numbers them in the order that they first came.
class Pool {
 public:
  std::int32_t add(const std::string& text) {
    const auto [place, added] = numbers_.try_emplace(text, static_cast<std::int32_t>(texts_.size()));
    if (added) {
      texts_.push_back(text);
      bytes_ += text.size();
    }
    return place->second;
  }
  const std::string& operator[](std::int32_t number) const {
    return texts_[static_cast<std::size_t>(number)];
  }
  const std::vector<std::string>& texts() const { return texts_; }
  std::size_t bytes() const { return bytes_; }

 private:
  std::vector<std::string> texts_;
  std::unordered_map<std::string, std::int32_t> numbers_;
  std::size_t bytes_ = 0;
};

}  // namespace locksim::page
