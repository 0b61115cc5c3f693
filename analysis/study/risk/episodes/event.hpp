#pragma once

#include "analysis/study/risk/episodes/model.hpp"

namespace locksim::risk {

// One rare event: a firing of a fault with those that it sets off, or one long draw.
struct Event {
  struct Part {
    std::size_t fault = 0;      // In the user's plan. It means nothing for a draw.
    double begin = 0, end = 0;  // From the event's start.
  };

  std::size_t source = 0;
  double size = 0;          // With its sign.
  std::vector<Part> parts;  // The event itself, and then its followers.
  double start = 0;         // From the start of the episode's last event, so never above 0.

  double span() const;
};

// `fraction` is uniform in [0, 1).
double draw_size(const Model& model, const SizeClass& size_class, double fraction);
// Draws all else that decides how long it lasts.
Event make_event(const Model& model, std::size_t source, double size, sim::Random& random);

}  // namespace locksim::risk
