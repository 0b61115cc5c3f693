#include "analysis/report/page/picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/report/page/event_recorder.hpp"
#include "analysis/report/page/framing.hpp"
#include "analysis/report/page/span_recorder.hpp"
#include "analysis/report/page/state_recorder.hpp"
#include "analysis/report/text.hpp"
#include "analysis/story/narration.hpp"
#include "scenarios/run/run.hpp"
#include "sim/error.hpp"

namespace locksim::page {
namespace {

// A picture's own bound on the violations of each property that it marks.
constexpr std::size_t most_violations = 100'000;

// Counts the events that nodes handle, and notes when every so many of them were.
class Pace : public sim::Observer {
 public:
  explicit Pace(std::uint64_t stride) : stride_(stride) {}

  bool wants_detail() const override { return true; }
  void on_record(const sim::Record& record) override { now_ = record.at; }
  void on_handled(NodeId /*node*/) override {
    if (events_++ % stride_ == 0) times_.push_back(now_);
  }

  std::uint64_t events() const { return events_; }
  // To within a stride.
  std::uint64_t events_before(TrueTime at) const {
    return stride_ * static_cast<std::uint64_t>(std::ranges::lower_bound(times_, at) - times_.begin());
  }

 private:
  std::uint64_t stride_;
  std::uint64_t events_ = 0;
  TrueTime now_;
  std::vector<TrueTime> times_;
};

// Records from the end of the handled event number `first` to the end of number `last`.
class Recorder : public sim::Observer {
 public:
  Recorder(Picture& picture, const PictureOptions& options, std::uint64_t first, std::uint64_t last)
      : picture_(&picture),
        spans_(picture),
        states_(*picture.plan, options.states ? picture.lanes : std::vector<NodeId>(), picture.state,
                options.most_state_bytes),
        first_(first),
        last_(last) {}

  bool wants_detail() const override { return true; }
  void on_begin(const sim::World& world) override { world_ = &world; }

  void on_record(const sim::Record& record) override {
    if (handled_ >= last_) return;
    if (!begun_ && handled_ >= first_ && record.at >= TrueTime()) begin(first_ == 0 ? TrueTime() : record.at);
    spans_.on_record(record);
    if (!begun_) return;
    picture_->window.to = record.at;
    record_event(picture_->log, *picture_->plan, record);
    states_.on_record(record);
  }

  void on_handled(NodeId node) override {
    if (begun_ && handled_ < last_) states_.on_handled(node);
    ++handled_;
  }

  void on_end(TrueTime end) override {
    if (!begun_) begin(TrueTime());
    if (handled_ < last_) {
      picture_->window.to = end;
      states_.finish();
    }
    // An axis needs a length, even if all that was kept is one instant.
    picture_->window.to = std::max(picture_->window.to, picture_->window.from + 1ns);
    spans_.finish();
  }

 private:
  void begin(TrueTime at) {
    begun_ = true;
    picture_->window.from = at;
    spans_.begin();
    states_.begin(*world_);
  }

  Picture* picture_;
  SpanRecorder spans_;
  StateRecorder states_;
  const sim::World* world_ = nullptr;
  std::uint64_t first_, last_;
  std::uint64_t handled_ = 0;
  bool begun_ = false;
};

// The resource, the clients, then the servers: clients talk to both of the others.
void choose_lanes(Picture& picture, std::size_t most_clients) {
  const Plan& plan = *picture.plan;
  std::vector<NodeId> clients;
  const auto want = [&](NodeId node) {
    const bool wanted = plan.is_client(node) && clients.size() < most_clients;
    if (wanted && std::ranges::count(clients, node) == 0) clients.push_back(node);
  };
  if (picture.explanation) {
    std::ranges::for_each(picture.explanation->violation.clients, want);
    for (const ExplanationLine& line : picture.explanation->lines) want(line.node);
  }
  for (const Violation& violation : picture.result.violations) std::ranges::for_each(violation.clients, want);
  for (std::size_t node = plan.first_client(); node < plan.nodes.size(); ++node) want(sim::node_id(node));
  // Among many lanes, those that the failure is about must be on the first screen.
  const bool many = clients.size() > 8 && picture.explanation;
  const std::size_t leading =
      many ? std::min(clients.size(), picture.explanation->violation.clients.size()) : 0;
  std::sort(clients.begin() + static_cast<std::ptrdiff_t>(leading), clients.end());

  picture.lanes = {plan.resource};
  picture.lanes.insert(picture.lanes.end(), clients.begin(), clients.end());
  for (std::size_t server = 0; server < plan.server_count(); ++server) {
    picture.lanes.push_back(sim::node_id(server));
  }
  const std::size_t all = plan.nodes.size() - plan.first_client();
  if (clients.size() == all) return;
  picture.notices.push_back(fmt::format("Only {} of the {} clients have a lane{}.", clients.size(),
                                        with_commas(all),
                                        picture.explanation ? ", first of all those in a violation" : ""));
}

void explain_later_violations(Picture& picture, const PictureOptions& options, std::uint64_t events) {
  const std::uint64_t most =
      std::min<std::uint64_t>(options.most_explained, 3 * options.most_events / (events + 1));
  const std::vector<Violation>& violations = picture.result.violations;
  for (std::size_t i = 1; i < violations.size() && picture.later_explanations.size() + 1 < most; ++i) {
    if (violations[i].at < picture.window.from || violations[i].at > picture.window.to) continue;
    try {
      picture.later_explanations.push_back(
          explain(*picture.plan, picture.result.seed, violations[i], options.limits));
    } catch (const LimitExceeded&) {
      return;  // Its causes lie too far back. The page says how many it explains.
    }
  }
}

}  // namespace

bool Picture::uses(Ink ink) const {
  if (style(ink).shape == Shape::arrow) {
    const Fate fate = ink == Ink::stalled ? Fate::stalled : ink == Ink::lost ? Fate::lost : Fate::delivered;
    return std::ranges::count(log.messages, fate, &Message::fate) > 0;
  }
  const auto drawn = [&](const auto& item) {
    return item.ink == ink && std::ranges::count(lanes, item.node) > 0;
  };
  return std::ranges::any_of(spans, drawn) || std::ranges::any_of(marks, drawn);
}

Picture make_picture(const Plan& plan, std::uint64_t seed, const PictureOptions& options) {
  const std::uint64_t most = options.most_events;
  Pace pace(most / 100 + 1);
  Picture picture{
      .plan = &plan,
      .result = evaluate(plan, seed,
                         {.violations = most_violations, .limits = options.limits, .observers = {&pace}})};
  const std::vector<Violation>& violations = picture.result.violations;
  if (!violations.empty()) picture.explanation = explain(plan, seed, violations.front(), options.limits);
  choose_lanes(picture, options.most_clients);

  picture.cut = pace.events() > most;
  std::uint64_t first = 0;
  if (picture.cut) {
    // Causes come before, so most of the room goes to what led up to a violation.
    const std::uint64_t lead = options.focus ? most / 20 : most / 4 * 3;
    const TrueTime anchor = options.focus        ? options.focus->from
                            : violations.empty() ? TrueTime()
                                                 : violations.front().at;
    first = std::clamp(pace.events_before(anchor), lead, pace.events() - most + lead) - lead;
  }
  Recorder recorder(picture, options, first, picture.cut ? first + most : UINT64_MAX);
  LOCKSIM_ASSERT(run(plan, seed, recorder, options.limits).digest == picture.result.digest);

  if (picture.cut) {
    picture.notices.push_back(fmt::format(
        "This run has {} events in {}. The picture is cut to {} of them, {}: from {} to {}. The verdicts "
        "are those of the whole run.",
        with_commas(picture.result.metrics.events), rounded_text(plan.duration), with_commas(most),
        options.focus        ? "at the time asked for"
        : violations.empty() ? "at its start"
                             : "around the first violation",
        time_text(picture.window.from), time_text(picture.window.to)));
  }
  explain_later_violations(picture, options, pace.events());
  frame(picture, options.focus);
  return picture;
}

}  // namespace locksim::page
