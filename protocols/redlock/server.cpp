#include "protocols/redlock/server.hpp"

#include <utility>

#include "protocols/redlock/constants.hpp"

namespace locksim::redlock {
namespace {

struct Cron {
  static constexpr std::string_view kind = "serverCron";
};

struct StartDelayOver {
  static constexpr std::string_view kind = "StartDelayOver";
};

struct FinalSync {
  static constexpr std::string_view kind = "finishShutdown";
};

struct StartDelayed {
  static constexpr std::string_view kind = "StartDelayed";
  static constexpr std::string_view text = "stays out of service for {delay}";
  static constexpr bool notable = true;
  Duration delay{};
  void describe(sim::Fields& out) const { out.add("delay", delay); }
};

struct DataLoaded {
  static constexpr std::string_view kind = "DataLoaded";
  static constexpr std::string_view text =
      "comes up with {keys} of its lock keys (persistence: {persistence})";
  static constexpr bool notable = true;
  std::size_t keys = 0;
  PersistenceMode mode = PersistenceMode::none;
  void describe(sim::Fields& out) const { out.add("keys", keys).add("persistence", name(mode)); }
};

}  // namespace

void Server::on_start(sim::Context& context) {
  if (start_delay_ == 0s) {
    serve(context);
    return;
  }
  context.emit(StartDelayed{start_delay_});
  context.set_timer(start_delay_, StartDelayOver{});
}

void Server::serve(sim::Context& context) {
  serving_ = true;
  cron_origin_ = context.monotonic();
  const std::vector<Key> keys = persistence_.recover(context);
  context.emit(DataLoaded{count_locks(keys), persistence_.mode()});
  keyspace_.load(context, keys);
  context.listen(redis_port);
  on_serving(context);
  schedule_cron(context);
}

void Server::on_message(sim::Context& context, sim::ConnectionId connection, NodeId /*from*/,
                        sim::View message) {
  if (stopping_) return;
  message.visit<Set, Delete, Extend, OtherWrite>([&](const auto&) { take(context, connection, message); });
}

void Server::take(sim::Context& context, sim::ConnectionId connection, sim::View command) {
  if (persistence_.blocks()) return backlog_.push_back({connection, sim::Payload(command)});
  answers_.push_back(execute(context, connection, command));
  before_sleep(context);
}

void Server::on_timer(sim::Context& context, sim::View tag) {
  if (stopping_) return;
  if (const auto* order = tag.get_if<protocols::Order>()) {
    obey(context, *order);
  } else if (tag.is<StartDelayOver>()) {
    serve(context);
  } else if (tag.is<Cron>()) {
    cron_ = sim::TimerId::none;
    if (persistence_.blocks()) return;
    if (!is_replica()) keyspace_.sweep(context);
    persistence_.on_cron(context, keyspace_);
    before_sleep(context);
  }
}

void Server::on_synced(sim::Context& context, sim::View tag) {
  if (tag.is<FinalSync>()) context.exit();
  if (stopping_) return;
  persistence_.on_synced(context, tag);
  if (persistence_.blocks()) return;
  send_output(context);
  // All that arrived meanwhile runs in one turn, and shares the next fsync.
  for (const Received& received : backlog_)
    answers_.push_back(execute(context, received.connection, received.command.view()));
  backlog_.clear();
  before_sleep(context);
  for (const protocols::Order& order : std::exchange(orders_, {})) obey(context, order);
}

void Server::obey(sim::Context& context, const protocols::Order& order) {
  using protocols::Operation;
  if (stopping_) return;
  if (persistence_.blocks()) return orders_.push_back(order);
  if (order.operation == Operation::stop) {
    stopping_ = true;
    if (!serving_ || persistence_.mode() == PersistenceMode::none) return context.exit();
    persistence_.save_all(context, keyspace_);
    return context.sync(FinalSync{});
  }
  // A replica takes no DEL, and ignores maxmemory.
  if (!serving_ || is_replica() || order.operation == Operation::transfer_leader) return;
  if (order.operation == Operation::evict) {
    keyspace_.evict_all(context);
  } else if (!keyspace_.writable()) {
    context.emit(protocols::OrderRefused{"too few replicas are in touch"});
  } else {
    keyspace_.delete_keys(context, order.subject);
  }
  before_sleep(context);
}

void Server::describe(sim::Fields& out) const {
  const char* role = is_replica() ? "replica" : "primary";
  out.add("role", serving_ ? role : "kept out of service");
  persistence_.describe(out);
  keyspace_.describe(out);
}

void Server::apply(sim::Context& context, const Change& change) {
  keyspace_.apply(context, change);
  before_sleep(context);
}

void Server::load(sim::Context& context, const Snapshot& snapshot) {
  keyspace_.changes().clear();
  keyspace_.load(context, *snapshot.keys);
  persistence_.rewrite(context, keyspace_);
  before_sleep(context);
}

Server::Answer Server::execute(sim::Context& context, sim::ConnectionId connection, sim::View command) {
  Answer answer{connection, {Status::read_only}, command.is<Extend>()};
  if (is_replica()) return answer;
  command.visit<Set, Delete, Extend, OtherWrite>([&](const auto& content) {
    answer.reply.status = keyspace_.execute(context, content);
    if constexpr (requires { content.wait; }) answer.wait = content.wait;
  });
  return answer;
}

void Server::send(sim::Context& context, const Answer& answer) {
  const Reply& reply = answer.reply;
  if (answer.to_extend) return context.send(answer.connection, ExtendReply{reply.status, reply.replicas});
  context.send(answer.connection, reply);
}

void Server::before_sleep(sim::Context& context) {
  if (persistence_.blocks()) return;
  std::vector<Change>& changes = keyspace_.changes();
  persistence_.flush(context, changes, keyspace_);
  for_replicas_.swap(changes);
  if (!persistence_.blocks()) send_output(context);
  schedule_cron(context);
}

void Server::send_output(sim::Context& context) {
  for (const Answer& answer : answers_) send(context, answer);
  answers_.clear();
  if (!for_replicas_.empty()) propagate(context, for_replicas_);
  for_replicas_.clear();
  after_output(context);
}

void Server::schedule_cron(sim::Context& context) {
  // While there are keys no tick can be skipped: the wall clock may jump at any moment.
  const bool sweeps = keyspace_.size() > 0 && !is_replica();
  const std::optional<Duration> idle = sweeps ? 0s : persistence_.idle_for(context);
  if (!idle) return;
  const MonotonicTime now = context.monotonic();
  const MonotonicTime due = cron_origin_ + ((now + *idle - cron_origin_) / cron_period + 1) * cron_period;
  if (cron_ != sim::TimerId::none && cron_due_ <= due) return;
  context.cancel(cron_);
  cron_due_ = due;
  cron_ = context.set_timer(due - now, Cron{});
}

}  // namespace locksim::redlock
