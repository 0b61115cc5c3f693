#pragma once

#include <deque>
#include <string>
#include <vector>

#include "analysis/report/text.hpp"
#include "analysis/result.hpp"

namespace locksim {

// Notes the events that a person would care about, and picks those that fit on a screen.
class Chronicle {
 public:
  enum class Topic : std::uint8_t {
    violation,
    fault,
    election,
    expiry,
    refusal,
    recovery,
    other,
    grant,
    release,
    loss,
    job
  };
  struct Entry {
    TrueTime at;
    Topic topic = Topic::other;
    std::vector<NodeId> subjects;  // The nodes that the text follows, if it follows any.
    std::vector<NodeId> concerned;
    std::string text;
    std::optional<TrueTime> until;  // For a fault that ends.
    int importance = 0;
  };

  // It keeps a fixed number of entries: those that come up to `focus`, and as many after it.
  Chronicle(const Plan& plan, TrueTime focus);

  void on_record(const sim::Record& record);

  // Whether it still had room for an entry at that time.
  bool covers(TrueTime at) const { return !full_at_ || at < *full_at_; }
  std::string text(const Result& result, std::size_t most_lines, const Screen& screen) const;

 private:
  void add(Entry entry);
  std::vector<Entry> ranked(const Result& result) const;

  const Plan* plan_;
  TrueTime focus_;
  std::deque<Entry> entries_;
  std::size_t after_focus_ = 0;
  std::optional<TrueTime> full_at_;
  // Of the entries that there was no room for.
  std::vector<std::uint64_t> earlier_, later_;
};

}  // namespace locksim
