#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/report/text.hpp"
#include "analysis/result.hpp"

namespace locksim {

// A row of characters for each node: who held a lock, who waited, who led and who was hit by a fault.
class Timeline {
 public:
  explicit Timeline(const Plan& plan);

  void on_record(const sim::Record& record);
  void on_end(TrueTime end);

  std::string text(const Result& result, const Screen& screen) const;

 private:
  static constexpr std::size_t columns = 60;
  // A column shows the last of these that was true of the node at some moment in it.
  enum class Mark : std::uint8_t {
    idle,
    leads,
    waits,
    disturbed,
    cut_off,
    frozen,
    down,
    holds,
    holds_frozen,
    overlap
  };
  struct Lane {
    std::array<Mark, columns> marks{};
    TrueTime drawn;  // How far the marks are filled in.
    int held = 0, frozen = 0, cut_off = 0, disturbed = 0;
    bool waits = false, leads = false, down = false, paused = false;

    Mark now() const;
  };

  // Fills in the marks up to `at`, before the node's state changes.
  Lane& advance(NodeId node, TrueTime at);
  void draw(Lane& lane, TrueTime from, TrueTime to, Mark mark) const;
  void on_fault(const facts::Firing& firing, TrueTime at, int change);
  std::vector<NodeId> rows(const Result& result) const;
  std::string axis() const;

  const Plan* plan_;
  std::vector<Lane> lanes_;
};

}  // namespace locksim
