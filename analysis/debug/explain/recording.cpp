#include "analysis/checkers/data_integrity.hpp"
#include "analysis/debug/explain/causal_graph.hpp"
#include "scenarios/run/run.hpp"
#include "sim/world.hpp"

namespace locksim::explaining {
namespace {

// Beyond this, the older half is thinned out to what concerns the violation's clients and the leaders.
constexpr std::size_t most_events = 1'000'000;
constexpr std::size_t most_aftermath = 100'000;

class Recorder : public sim::Observer {
 public:
  Recorder(const Plan& plan, const Violation& violation)
      : plan_(plan), violation_(violation), recording_{.service = ServiceView(plan)} {}

  bool wants_detail() const override { return true; }
  void on_begin(const sim::World& world) override { world_ = &world; }
  void on_end(TrueTime /*end*/) override { pass_violation(); }

  void on_record(const sim::Record& record) override {
    const bool stall = violation_.property == Property::progress;
    if (stall ? record.at > violation_.at : record.id > violation_.event) pass_violation();
    note_fault(record);
    const auto* write = record.payload.get_if<facts::WriteAccepted>();
    if (write != nullptr && integrity_.overwritten_by(*write)) ++recording_.lost_updates;
    if (!passed_) {
      recording_.service.on_record(record);
      recording_.moment = record.id;
      if (recording_.events.size() == most_events) thin_out();
      keep(record);
    } else if (aftermath_ < most_aftermath && concerns(record)) {
      ++aftermath_;
      keep(record);
    }
  }

  Recording take() { return std::move(recording_); }

 private:
  Clocks clocks(NodeId node) const {
    return {world_->wall(node), world_->monotonic(node), world_->wall_error(node),
            world_->monotonic_error(node)};
  }

  void pass_violation() {
    if (std::exchange(passed_, true)) return;
    for (std::size_t i = 0; i < plan_.server_count(); ++i)
      recording_.server_clocks.push_back(clocks(sim::node_id(i)));
    if (violation_.property == Property::progress)
      recording_.waiter_clocks = clocks(violation_.clients.front());
  }

  void note_fault(const sim::Record& record) {
    if (const auto* began = record.payload.get_if<facts::FaultBegan>()) {
      const Fault fault{*began->firing, record.id};
      if (!passed_) {
        recording_.faults.push_back(fault);
      } else if (aftermath_ < most_aftermath &&
                 std::ranges::any_of(violation_.clients, [&](NodeId client) { return fault.hits(client); })) {
        ++aftermath_;
        recording_.later_faults.push_back(fault);
      }
    }
    const auto* ended = record.payload.get_if<facts::FaultEnded>();
    if (ended != nullptr && ended->firing->number < recording_.faults.size()) {
      recording_.faults[ended->firing->number].ended = record.id;
    }
  }

  bool concerns(const sim::Record& record) const {
    if (record.kind > RecordKind::resume || record.node == NodeId::none) return false;
    NodeId client = record.node;
    record.payload.visit<facts::LeaseRenewed, facts::LeaseExpired, facts::ClaimAdded, facts::ClaimRemoved,
                         facts::ReadServed, facts::WriteAccepted, facts::AccessRefused, facts::JobDone,
                         facts::JobMarked>([&](const auto& fact) { client = fact.client; });
    return std::ranges::count(violation_.clients, client) > 0 || record.payload.is<facts::LeaderElected>() ||
           (record.kind != RecordKind::fact && plan_.is_server(record.node));
  }

  void keep(const sim::Record& record) {
    // A fault's facts point into the driver. Recording::faults stands in for them.
    if (record.node == NodeId::none) return;
    Event& event = recording_.events.emplace_back(Event{record});
    if (record.kind != RecordKind::fact) {
      if (record.payload) event.payload = {&record.payload.type(), nullptr};
      return;
    }
    auto stated = std::make_shared<Event::Stated>();
    stated->fact = sim::Payload(record.payload);
    stated->clocks = clocks(record.node);
    if (record.payload.is<facts::Granted>() && std::ranges::count(violation_.clients, record.node) > 0) {
      for (const NodeId client : violation_.clients) stated->rivals[client] = clocks(client);
    }
    event.payload = stated->fact.view();
    event.stated = std::move(stated);
  }

  void thin_out() {
    std::vector<Event>& events = recording_.events;
    const EventId middle = events[most_events / 2].id;
    std::erase_if(events, [&](const Event& event) { return event.id < middle && !concerns(event); });
    // What begins a hold or a wait goes last, since either may last for days.
    for (const bool spare_beginnings : {true, false}) {
      if (events.size() < most_events * 3 / 4) return;
      const EventId oldest = events[events.size() - most_events * 5 / 8].id;
      std::erase_if(events, [&](const Event& event) {
        const bool beginning = event.payload.visit<facts::Requested, facts::Granted, facts::ClaimAdded,
                                                   facts::ReadServed, facts::JobBegun>([](const auto&) {});
        return event.id < oldest && !(spare_beginnings && beginning);
      });
    }
  }

  const Plan& plan_;
  const Violation& violation_;
  checkers::DataIntegrity integrity_;
  const sim::World* world_ = nullptr;
  Recording recording_;
  bool passed_ = false;
  std::size_t aftermath_ = 0;
};

}  // namespace

Recording record_run(const Plan& plan, std::uint64_t seed, const Violation& violation,
                     const sim::Limits& limits) {
  Recorder recorder(plan, violation);
  run(plan, seed, recorder, limits);
  return recorder.take();
}

}  // namespace locksim::explaining
