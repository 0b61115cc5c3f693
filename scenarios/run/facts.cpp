#include "scenarios/run/facts.hpp"

namespace locksim::facts {
namespace {

void describe_firing(const Firing& firing, Fields& out) {
  out.add("fault", name(firing.kind)).add("table", firing.fault + 1).add("firing", firing.number);
  if (firing.until) out.add("for", *firing.until - firing.at);
  if (firing.kind == FaultKind::clock_step) out.add("by", firing.step);
  for (const NodeId node : firing.targets) out.row("targets").add("node", node);
  for (const NodeId node : firing.from) out.row("from").add("node", node);
}

}  // namespace

void FaultBegan::describe(Fields& out) const { describe_firing(*firing, out); }
void FaultEnded::describe(Fields& out) const { describe_firing(*firing, out); }

}  // namespace locksim::facts
