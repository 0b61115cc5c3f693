#include "analysis/study/risk/episodes/event.hpp"

#include <algorithm>

namespace locksim::risk {

double Event::span() const { return std::ranges::max(parts, {}, &Part::end).end; }

double draw_size(const Model& model, const SizeClass& size_class, double fraction) {
  const double scale = size_class.rate > 0 ? 1 : size_class.rate_if_doubled > 0 ? 2 : 0.5;
  return scale * model.sources[size_class.source].sizes.draw(size_class.low / scale, size_class.high / scale,
                                                             fraction);
}

Event make_event(const Model& model, std::size_t index, double size, sim::Random& random) {
  const Source& source = model.sources[index];
  const auto draw = [&random](const std::optional<sim::Distribution>& distribution) {
    return distribution ? seconds(distribution->draw(random)) : 0;
  };
  const std::vector<FaultPlan>& faults = model.plan.faults;
  const bool steps = source.type == Source::Type::fault && faults[source.table].kind == FaultKind::clock_step;
  Event event{index, size, {{source.table, 0, steps ? draw(faults[source.table].length) : size}}};
  for (const std::size_t follower : source.followers) {
    const FaultPlan& fault = faults[follower];
    const Event::Part parent =
        *std::ranges::find(event.parts, fault.after ? *fault.after : *fault.after_end, &Event::Part::fault);
    const double begin = (fault.after ? parent.begin : parent.end) + draw(fault.at);
    event.parts.push_back({follower, begin, begin + draw(fault.length)});
  }
  return event;
}

}  // namespace locksim::risk
