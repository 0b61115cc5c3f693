// How events reach a client's program. Its rounds are in round.cpp.

#include "scenarios/run/application.hpp"

namespace locksim {
namespace {

constexpr Duration reconnect_delay = 100ms;

}  // namespace

Application::Application(const NodePlan& node, NodeId resource,
                         std::unique_ptr<protocols::LockClient> library)
    : workload_(node.workload), fixed_locks_(node.locks), resource_(resource), library_(std::move(library)) {}

std::string_view Application::phase_name(Phase phase) {
  constexpr std::array names{"idle",
                             "acquiring",
                             "granted",
                             "between locks",
                             "reading",
                             "read",
                             "working",
                             "re-entering",
                             "checked",
                             "writing",
                             "about to mark the job",
                             "marking the job",
                             "downgrading",
                             "releasing the write lock",
                             "working as a reader",
                             "leaving",
                             "releasing"};
  return names.at(static_cast<std::size_t>(phase));
}

void Application::on_start(sim::Context& context) {
  holds_ = context.stream("hold");
  gaps_ = context.stream("think");
  choices_ = context.stream("locks");
  background_ = context.stream("background");
  stops_ = context.stream("stop");
  connection_ = context.connect(resource_, Resource::port);
  library_->on_start(context);
  pump(context);
}

void Application::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                             sim::View message) {
  if (const auto* reply = message.get_if<Resource::Reply>()) {
    inbox_.emplace_back(*reply);
  } else {
    library_->on_message(context, connection, from, message);
  }
  pump(context);
}

void Application::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* due = tag.get_if<Due>()) {
    if (due->turn == turn_) timer_ = sim::TimerId::none;
    inbox_.emplace_back(*due);
  } else if (const auto* stopped = tag.get_if<Stopped>()) {
    inbox_.emplace_back(*stopped);
  } else if (tag.is<protocols::Order>()) {
    stopping_ = true;
    if (phase_ == Phase::idle) return shut_down(context);
  } else if (tag.is<Reconnect>()) {
    connection_ = context.connect(resource_, Resource::port);
    if (blocked() && !carried_) send_awaited(context, true);
  } else if (tag.is<BackgroundWrite>()) {
    library_->background_write(context);
    context.set_timer(workload_->background_gap->draw(background_), BackgroundWrite{});
  } else {
    library_->on_timer(context, tag);
  }
  pump(context);
}

void Application::on_connected(sim::Context& context, sim::ConnectionId connection) {
  if (connection != connection_) library_->on_connected(context, connection);
  pump(context);
}

void Application::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason reason) {
  if (connection == connection_) {
    connection_ = sim::ConnectionId::none;
    context.set_timer(reconnect_delay, Reconnect{});
  } else {
    library_->on_closed(context, connection, reason);
  }
  pump(context);
}

void Application::on_signal(sim::Context& context, sim::View signal) {
  if (signal.is<protocols::Order>()) return protocols::defer_order(context, signal);
  LOCKSIM_ASSERT(signal.visit<Begin, Hang, LongHold, Finish>([&](const auto& s) { handle(context, s); }));
}

void Application::handle(sim::Context& context, const Begin& begin) {
  rounds_done_ = begin.rounds_done;
  round_id_ = begin.restarts << 36U;
  arrival_ = context.monotonic() + begin.delay;
  schedule_round(context, workload_->jobs ? begin_jobs(context, begin) : begin.delay);
  if (workload_->background_gap)
    context.set_timer(workload_->background_gap->draw(background_), BackgroundWrite{});
}

void Application::handle(sim::Context& context, const Hang& hang) {
  hung_ = hang.hung;
  const bool at_work =
      phase_ == Phase::working || phase_ == Phase::working_as_reader || phase_ == Phase::between_locks;
  if (hung_ && at_work && timer_ != sim::TimerId::none) {
    work_left_ = due_ - context.monotonic();
    context.cancel(timer_);
  }
  if (hung_) return;
  if (work_left_) set_due(context, *std::exchange(work_left_, std::nullopt));
  // It belongs to no turn. It only gets the inbox read, once any pause is over.
  context.set_timer(0s, Due{phase_, 0});
}

void Application::handle(sim::Context& context, const Finish& /*finish*/) {
  // It draws from a copy, since the run may be played on.
  sim::Random gaps = gaps_;
  MonotonicTime arrival = arrival_;
  const bool under_way = phase_ != Phase::idle || retrying_;
  if (under_way) arrival += workload_->arrival_gap->draw(gaps);
  const std::int64_t rounds = workload_->rounds.value_or(INT64_MAX);
  for (std::int64_t round = rounds_done_ + (under_way ? 1 : 0);
       round < rounds && arrival < context.monotonic(); ++round) {
    context.emit(facts::StillQueued{context.monotonic() - arrival});
    arrival += workload_->arrival_gap->draw(gaps);
  }
}

// The library's threads go on during a hang, and what they report waits for the program.
void Application::pump(sim::Context& context) {
  std::vector<Outcome>& outcomes = library_->outcomes();
  while (true) {
    for (const Outcome& outcome : outcomes) {
      const bool repeat = hung_ && outcome.kind == Outcome::Kind::unavailable && inbox_.size() > 8;
      if (!repeat) inbox_.emplace_back(outcome);
    }
    outcomes.clear();
    if (hung_ || inbox_.empty()) return;
    const auto next = inbox_.front();
    inbox_.erase(inbox_.begin());
    std::visit([&](const auto& input) { handle(context, input); }, next);
  }
}

void Application::enter(sim::Context& context, Phase phase, std::optional<Duration> due) {
  const bool was_blocked = blocked();
  phase_ = phase;
  ++turn_;
  if (blocked() != was_blocked) context.emit(facts::Blocked{blocked()});
  context.cancel(timer_);
  if (due) set_due(context, *due);
}

void Application::shut_down(sim::Context& context) {
  library_->shut_down(context);
  context.exit();
}

void Application::set_due(sim::Context& context, Duration delay) {
  due_ = context.monotonic() + delay;
  timer_ = context.set_timer(delay, Due{phase_, turn_});
}

void Application::describe(sim::Fields& out) const {
  out.add("step", hung_ ? "hung" : phase_name(phase_)).add("rounds done", rounds_done_);
  if (round_.job != 0 && !round_.held.empty()) out.add("job", round_.job);
  for (const Held& held : round_.held) {
    out.row("believes it holds")
        .add("lock", held.lock)
        .add("mode", name(held.mode))
        .add("token", held.token)
        .add("told it is lost", held.lost);
  }
  library_->describe(out);
}

}  // namespace locksim
