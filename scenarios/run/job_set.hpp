#pragma once

#include <cstdint>
#include <iterator>
#include <map>

namespace locksim {

// Numbers of jobs. Its size grows only with the gaps between them.
class JobSet {
 public:
  // False if it was there already.
  bool insert(std::int64_t job) {
    if (contains(job)) return false;
    auto next = ranges_.upper_bound(job);
    std::int64_t last = job;
    if (next != ranges_.end() && next->first == job + 1) {
      last = next->second;
      next = ranges_.erase(next);
    }
    const bool extends = next != ranges_.begin() && std::prev(next)->second == job - 1;
    (extends ? std::prev(next)->second : ranges_[job]) = last;
    return true;
  }

  bool contains(std::int64_t job) const { return next_absent(job) != job; }
  // The lowest from this one on that is not in the set, or is. INT64_MAX if there is none.
  std::int64_t next_absent(std::int64_t job) const {
    const auto next = ranges_.upper_bound(job);
    return next != ranges_.begin() && std::prev(next)->second >= job ? std::prev(next)->second + 1 : job;
  }
  std::int64_t next_present(std::int64_t job) const {
    if (contains(job)) return job;
    const auto next = ranges_.upper_bound(job);
    return next == ranges_.end() ? INT64_MAX : next->first;
  }
  std::int64_t highest() const { return ranges_.empty() ? 0 : ranges_.rbegin()->second; }

 private:
  std::map<std::int64_t, std::int64_t> ranges_;  // From the first of each to its last.
};

}  // namespace locksim
