// client-go's Run: the candidate's loop, the leader's rounds, and what follows when they end.

#include "protocols/kubernetes/controller.hpp"

#include <array>
#include <utility>

#include "protocols/facts.hpp"
#include "protocols/shown_rows.hpp"

namespace locksim::kubernetes {
namespace {

using Kind = protocols::Outcome::Kind;

struct RetryPeriod {
  static constexpr std::string_view kind = "RetryPeriod";
  LockId lock{};
};
struct RenewDeadline {
  static constexpr std::string_view kind = "RenewDeadline";
  LockId lock{};
};

struct Exited {
  static constexpr std::string_view kind = "Exited";
  static constexpr std::string_view text = "exits, since it could not renew its Lease";
  static constexpr bool notable = true;
};

}  // namespace

Controller::Controller(const Config& config, const Timing& timing, std::optional<NodeId> via)
    : config_(config), timing_(timing), rest_(config, timing.request_timeout, via) {}

// Each start has a new identity, so a leader that comes back waits out its own old Lease.
void Controller::on_start(sim::Context& context) {
  identity_ = etcd::identity_of(context.self(), static_cast<std::uint32_t>(context.random()()));
  LOCKSIM_ASSERT(etcd::node_of(identity_) == context.self());
  jitter_ = context.stream("jitter");
  rest_.start(context);
  report(Kind::ready);
}

void Controller::acquire(sim::Context& context, const protocols::Request& request) {
  Elector& elector = electors_[request.lock];
  LOCKSIM_ASSERT(elector.state == State::idle);
  elector.lock = request.lock;
  elector.try_only = request.try_only;
  elector.state = State::standing;
  begin_try(context, elector);
}

// A candidate that is cancelled releases nothing, though its last update may yet land.
void Controller::abandon(sim::Context& context, LockId lock, bool /*clean_up*/) {
  halt(context, electors_.at(lock), State::idle);
}

void Controller::release(sim::Context& context, LockId lock, Mode mode) {
  if (!holds(context, lock, mode)) {
    report(Kind::released, lock, mode);
    const auto found = electors_.find(lock);
    if (found != electors_.end() && std::exchange(found->second.failed, false)) exit(context);
    return;
  }
  Elector& elector = electors_.at(lock);
  elector.release_awaited = true;
  if (elector.state == State::releasing) return;
  if (config_.release == Release::never) return end_run(context, elector);
  begin_release(context, elector);
}

// The work's context is cancelled only when Run returns. Neither the time nor the sight of a successor does
// that.
bool Controller::holds(const sim::Context& /*context*/, LockId lock, Mode /*mode*/) const {
  const auto found = electors_.find(lock);
  if (found == electors_.end()) return false;
  const Elector& elector = found->second;
  return elector.state != State::idle && elector.state != State::standing && !elector.release_awaited;
}

void Controller::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                            sim::View message) {
  rest_.on_message(context, connection, from, message);
  take_replies(context);
}

void Controller::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  rest_.on_closed(context, connection);
  take_replies(context);
}

void Controller::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* deadline = tag.get_if<RenewDeadline>()) {
    Elector& elector = electors_.at(deadline->lock);
    return elector.state == State::releasing ? end_run(context, elector) : fail_round(context, elector);
  }
  if (const auto* period = tag.get_if<RetryPeriod>()) {
    Elector& elector = electors_.at(period->lock);
    if (elector.state == State::standing) return begin_try(context, elector);
    return elector.state == State::renewing ? poll(context, elector) : begin_round(context, elector);
  }
  const bool known = rest_.on_timer(context, tag);
  LOCKSIM_ASSERT(known);
  take_replies(context);
}

void Controller::take_replies(sim::Context& context) {
  for (const auto& [lock, reply] : std::exchange(rest_.finished(), {})) {
    Elector& elector = electors_.at(lock);
    if (elector.state == State::releasing) {
      on_release_reply(context, elector, reply);
    } else {
      on_reply(context, elector, reply);
    }
  }
}

void Controller::on_try_ended(sim::Context& context, Elector& elector, Status status) {
  const MonotonicTime now = context.monotonic();
  if (elector.state == State::standing && status == Status::ok) {
    report(Kind::acquired, elector.lock, Mode::write,
           {.lease = identity_, .deadline = now + timing_.patience()});
    begin_round(context, elector);
  } else if (elector.state == State::standing) {
    on_refusal(context, elector, status);
  } else if (status == Status::ok) {
    halt(context, elector, State::between_rounds);
    elector.timer = context.set_timer(timing_.retry_period, RetryPeriod{elector.lock});
    context.emit(facts::DeadlineMoved{identity_, now + timing_.patience()});
  } else if (now < elector.next_tick) {
    elector.timer = context.set_timer(elector.next_tick - now, RetryPeriod{elector.lock});
  } else {
    poll(context, elector);
  }
}

void Controller::on_refusal(sim::Context& context, Elector& elector, Status status) {
  context.emit(facts::AttemptFailed{elector.lock, text(status)});
  const bool taken = status == Status::held || status == Status::conflict;
  if (taken && elector.try_only) {
    elector.state = State::idle;
    return report(Kind::busy, elector.lock);
  }
  if (!taken) report(Kind::unavailable, elector.lock);
  const Duration sleep = timing_.retry_period + jitter_.between(0s, most_jitter(timing_.retry_period));
  elector.timer = context.set_timer(sleep, RetryPeriod{elector.lock});
}

// The deadline counts from here, however long ago the last renewal was. So a leader that wakes from a pause
// gets the whole of it.
void Controller::begin_round(sim::Context& context, Elector& elector) {
  elector.state = State::renewing;
  elector.round_began = context.monotonic();
  set_deadline(context, elector);
  poll(context, elector);
}

// A round's tries follow a ticker, which keeps one tick for a try that is slow.
void Controller::poll(sim::Context& context, Elector& elector) {
  const Duration elapsed = context.monotonic() - elector.round_began;
  if (elapsed >= timing_.renew_deadline) return fail_round(context, elector);
  elector.next_tick = elector.round_began + (elapsed / timing_.retry_period + 1) * timing_.retry_period;
  begin_try(context, elector);
}

// ReleaseOnCancel also releases after a round that has failed, and the work goes on until that is over.
void Controller::fail_round(sim::Context& context, Elector& elector) {
  const bool releases = config_.release == Release::on_cancel;
  context.emit(facts::SessionChanged{
      releases ? "its renew deadline pass, lets its work go on while it tries to release"
               : "its renew deadline pass"});
  elector.failed = true;
  if (!releases) return end_run(context, elector);
  begin_release(context, elector);
}

void Controller::set_deadline(sim::Context& context, Elector& elector) const {
  elector.deadline = context.set_timer(timing_.renew_deadline, RenewDeadline{elector.lock});
}

void Controller::halt(sim::Context& context, Elector& elector, State next) {
  rest_.cancel(context, elector.call);
  context.cancel(elector.timer);
  context.cancel(elector.deadline);
  elector.state = next;
}

void Controller::end_run(sim::Context& context, Elector& elector) {
  halt(context, elector, State::idle);
  if (std::exchange(elector.release_awaited, false)) return release(context, elector.lock, Mode::write);
  report(Kind::lost, elector.lock);
  if (config_.exit == Exit::at_once) exit(context);
}

void Controller::exit(sim::Context& context) {
  if (config_.exit == Exit::never || std::exchange(exiting_, true)) return;
  context.emit(Exited{});
  context.exit(config_.restart_delay);
}

void Controller::describe(Fields& out) const {
  constexpr std::array states{"idle", "candidate", "leader", "leader, renewing", "releasing"};
  out.add("API server", rest_.server());
  std::size_t rows = 0;
  for (const auto& [lock, elector] : electors_) {
    if (++rows > shown_rows) break;
    const LeaseId holder = elector.observed.holder;
    Fields& row = out.row("elections").add("lock", lock);
    row.add("state", states.at(static_cast<std::size_t>(elector.state)));
    row.add("holder seen", holder == 0 ? std::nullopt : std::optional(etcd::node_of(holder)));
    row.add("valid until", holder == 0 ? std::nullopt : std::optional(elector.valid_until()));
  }
  count_the_rest(out, "elections", electors_.size());
}

}  // namespace locksim::kubernetes
