// client-go's tryAcquireOrRenew and release.

#include <tuple>
#include <utility>

#include "protocols/facts.hpp"
#include "protocols/kubernetes/controller.hpp"

namespace locksim::kubernetes {
namespace {

constexpr const char* lease_noun = "Lease";

// The bytes that client-go compares have no resourceVersion, and times in whole seconds. So two renewals in
// one second look alike.
bool look_alike(const Record& a, const Record& b) {
  return std::tie(a.holder, a.since, a.duration_s, a.renewed_s) ==
         std::tie(b.holder, b.since, b.duration_s, b.renewed_s);
}

}  // namespace

void Controller::begin_try(sim::Context& context, Elector& elector) {
  elector.try_began = context.monotonic();
  elector.stamp = context.wall();
  const bool optimistic = is_leader(elector) && elector.valid_until() > elector.try_began;
  send(context, elector, optimistic ? Step::optimistic_update : Step::get);
}

void Controller::on_reply(sim::Context& context, Elector& elector, const Reply& reply) {
  if (reply.status == Status::ok && elector.step == Step::get)
    return on_record(context, elector, reply.record);
  if (reply.status == Status::ok) {
    elector.observed = reply.record;
    elector.observed_at = context.monotonic();
    elector.version = reply.record.modified;
    return on_try_ended(context, elector, Status::ok);
  }
  if (elector.step == Step::optimistic_update) return send(context, elector, Step::get);
  on_try_ended(context, elector, reply.status);
}

void Controller::on_record(sim::Context& context, Elector& elector, const Record& record) {
  elector.version = record.modified;
  if (record.modified == 0) return send(context, elector, Step::update);

  const NodeId holder = etcd::node_of(record.holder);
  const bool held_by_another = record.holder != 0 && record.holder != identity_;
  if (!elector.fetched || !look_alike(*elector.fetched, record)) {
    using Why = facts::LeaseRenewed::Why;
    const Why why = elector.fetched && elector.fetched->since == record.since ? Why::renewed : Why::granted;
    elector.fetched = elector.observed = record;
    elector.observed_at = context.monotonic();
    if (held_by_another) {
      context.emit(facts::LeaseRenewed{lease_noun, holder, why, record.holder,
                                       std::chrono::seconds(record.duration_s)});
    }
  }
  // The time is the one that it read before it asked. The record's own times play no part.
  if (held_by_another && !is_leader(elector)) {
    if (elector.valid_until() > elector.try_began) return on_try_ended(context, elector, Status::held);
    context.emit(facts::LeaseExpired{lease_noun, holder, record.holder});
  }
  send(context, elector, Step::update);
}

void Controller::begin_release(sim::Context& context, Elector& elector) {
  halt(context, elector, State::releasing);
  set_deadline(context, elector);
  if (config_.release == Release::when_done || config_.version != Version::v0_32)
    return send(context, elector, Step::get);
  if (!is_leader(elector)) return end_run(context, elector);
  send(context, elector, Step::update);
}

// A program's own release looks at the holder that it reads, and starts again after a conflict. client-go's
// does neither.
void Controller::on_release_reply(sim::Context& context, Elector& elector, const Reply& reply) {
  const bool careful = config_.release == Release::when_done;
  if (reply.status == Status::conflict && careful) return send(context, elector, Step::get);
  if (reply.status != Status::ok || reply.record.modified == 0) return end_run(context, elector);
  elector.version = reply.record.modified;
  if (elector.step == Step::get) {
    const bool own = careful ? reply.record.holder == identity_ : is_leader(elector);
    return own ? send(context, elector, Step::update) : end_run(context, elector);
  }
  elector.observed = reply.record;
  end_run(context, elector);
}

void Controller::send(sim::Context& context, Elector& elector, Step step) {
  using Operation = facts::Asked::Operation;
  elector.step = step;
  if (elector.state == State::standing)
    context.emit(facts::Asked{elector.lock, step == Step::get ? Operation::read : Operation::write});
  Call call{.lock = elector.lock, .writer = identity_, .record = {.modified = elector.version}};
  if (step == Step::get) {
    elector.call = rest_.call(context, Get{call});
    return;
  }
  if (elector.state != State::releasing) {
    const auto second = std::chrono::floor<std::chrono::seconds>(elector.stamp.time_since_epoch());
    call.record.holder = identity_;
    call.record.duration_s = static_cast<std::uint32_t>(timing_.lease_duration.count());
    call.record.renewed_s = static_cast<std::uint16_t>(second.count());
  }
  elector.call = elector.state == State::renewing ? rest_.call(context, Renew{{call}})
                                                  : rest_.call(context, Update{call});
}

}  // namespace locksim::kubernetes
