#pragma once

#include <memory>
#include <string>

#include "analysis/report/text.hpp"
#include "analysis/result.hpp"

namespace locksim {

struct StoryOptions {
  // Whole commands, ready to paste. An empty one is left out, as is `explain` when nothing was violated.
  std::string reproduce;
  std::string explain;
  Screen screen;
  // As given to evaluate(): a violation late in a very long run is watched a second time.
  sim::Limits limits;
};

// Watches a run, and tells it in one screenful however long it was. Its memory does not grow with the run.
class Story : public sim::Observer {
 public:
  // The plan must outlive the story.
  explicit Story(const Plan& plan);
  ~Story() override;

  void on_record(const sim::Record& record) override;
  void on_end(TrueTime end) override;

  // Each line ends in a newline. The result needs no history.
  std::string text(const Result& result, const StoryOptions& options = {}) const;

 private:
  struct Watchers;

  const Plan* plan_;
  std::unique_ptr<Watchers> watchers_;
};

}  // namespace locksim
