#include "protocols/redis/sentinel.hpp"

#include <algorithm>

#include "protocols/redis/constants.hpp"
#include "protocols/redlock/constants.hpp"

namespace locksim::redis {
namespace {

struct SentinelTimer {
  static constexpr std::string_view kind = "sentinelTimer";
  Duration slept{};  // Beyond one tick.
};

struct ConfigSynced {
  static constexpr std::string_view kind = "fsync";
};

struct SubjectivelyDown {
  static constexpr std::string_view kind = "+sdown";
  static constexpr std::string_view text = "takes {server} to be down";
  NodeId server = NodeId::none;
  void describe(Fields& out) const { out.add("server", server); }
};

struct PrimarySwitched {
  static constexpr std::string_view kind = "+switch-master";
  static constexpr std::string_view text = "now names {primary} as the primary (epoch {epoch})";
  NodeId primary = NodeId::none;
  std::int64_t epoch = 0;
  void describe(Fields& out) const { out.add("primary", primary).add("epoch", epoch); }
};

struct Tilted {
  static constexpr std::string_view kind = "+tilt";
  static constexpr std::string_view text = "sees its clock jump, and takes no action for {period} (TILT)";
  Duration period{};
  void describe(Fields& out) const { out.add("period", period); }
};

}  // namespace

void Sentinel::on_start(sim::Context& context) {
  if (!context.stored().empty()) config_ = *context.stored().back().view().get_if<Config>();
  for (std::size_t i = 0; i < deployment_.servers + deployment_.sentinels; ++i) {
    if (sim::node_id(i) == context.self()) continue;
    // One that never answers is down too.
    const Instance instance{.node = sim::node_id(i), .unanswered_since = context.monotonic()};
    (i < deployment_.servers ? servers_ : sentinels_).push_back(instance);
  }
  context.listen(sentinel_port);
  last_tick_ = context.wall();
  set_timer(context, false);
}

void Sentinel::on_timer(sim::Context& context, sim::View tag) {
  if (const auto* order = tag.get_if<protocols::Order>()) {
    if (order->operation == protocols::Operation::stop) context.exit();
    // The operator asks the first Sentinel.
    const bool asked = sim::index(context.self()) == deployment_.servers;
    if (asked && order->operation == protocols::Operation::transfer_leader)
      force_failover(context, order->subject);
  }
  const auto* timer = tag.get_if<SentinelTimer>();
  if (timer == nullptr) return;
  check_tilt(context, timer->slept);
  if (config_.discovered && !tilt_since_) {
    for (Instance& server : servers_) check_subjectively_down(context, server);
    check_objectively_down(context);
    start_failover_if_needed(context);
    advance_failover(context);
    ask_others(context, false);
    announce_if_settled(context);
  }
  const bool calm = !primary().unanswered_since && !primary().down_since && !failover_;
  for (std::vector<Instance>* instances : {&servers_, &sentinels_}) {
    for (Instance& instance : *instances) {
      maintain_link(context, instance);
      if (instance.connected) send_periodic_commands(context, instance);
    }
  }
  set_timer(context, calm);
}

void Sentinel::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                          sim::View message) {
  if (message.is<Ping>()) {
    context.send(connection, Pong{});
  } else if (const auto* hello = message.get_if<Hello>()) {
    on_hello(context, *hello);
  } else if (const auto* question = message.get_if<IsPrimaryDown>()) {
    context.send(connection, answer(context, from, *question));
  } else if (message.is<GetPrimary>()) {
    subscribers_.insert(connection);
    context.send(connection, PrimaryAddress{config_.primary});
  } else if (message.is<PollPrimary>()) {
    context.send(connection, PolledAddress{config_.primary});
  } else if (Instance* instance = find(connection)) {
    if (message.is<Pong>()) {
      instance->ponged = context.monotonic();
      instance->unanswered_since.reset();
    } else if (const auto* info = message.get_if<InfoReply>()) {
      on_info(context, *instance, *info);
    } else if (const auto* opinion = message.get_if<IsPrimaryDownReply>()) {
      instance->opinion = *opinion;
      instance->opined = context.monotonic();
    }
  }
}

void Sentinel::on_connected(sim::Context& context, sim::ConnectionId connection) {
  if (Instance* instance = find(connection)) {
    instance->connected = true;
    instance->pinged.reset();
    send_periodic_commands(context, *instance);
  }
}

void Sentinel::on_closed(sim::Context& context, sim::ConnectionId connection, sim::CloseReason /*reason*/) {
  subscribers_.erase(connection);
  if (Instance* instance = find(connection)) {
    instance->connection = sim::ConnectionId::none;
    instance->connected = false;
    if (!instance->unanswered_since) instance->unanswered_since = context.monotonic();
  }
}

void Sentinel::describe(sim::Fields& out) const {
  out.add("role", "sentinel").add("epoch", config_.current_epoch).add("primary", config_.primary);
  constexpr std::array steps{"asks for votes", "selects a replica", "waits for the promotion"};
  out.add("failover", failover_ ? steps[static_cast<std::size_t>(failover_->step)] : "none");
  out.add("tilt", tilt_since_.has_value());
  for (const Instance& server : servers_) {
    const bool agreed = objectively_down_ && server.node == config_.primary;
    const char* down = agreed ? "odown" : "sdown";
    out.row("servers").add("server", server.node).add("seen_as", server.down_since ? down : "up");
  }
}

// While the primary answers, the ticks between two pings have nothing to do, and it sleeps through them.
void Sentinel::set_timer(sim::Context& context, bool calm) {
  const Duration tick = Duration(1s) / context.random().between(sentinel_min_hz, sentinel_max_hz);
  const Duration slept = calm ? ping_period() : 0s;
  context.set_timer(slept + tick, SentinelTimer{slept});
}

// A deployment is ready once every Sentinel is in touch with every other node.
void Sentinel::announce_if_settled(sim::Context& context) {
  const auto in_touch = [](const Instance& instance) { return instance.ponged && !instance.down_since; };
  if (settled_ || !std::ranges::all_of(servers_, in_touch) || !std::ranges::all_of(sentinels_, in_touch))
    return;
  settled_ = true;
  context.emit(facts::Serving{});
}

// The real Sentinel times everything by the wall clock, and guards against jumps and pauses in this way.
void Sentinel::check_tilt(sim::Context& context, Duration slept) {
  const Duration delta = context.wall() - std::exchange(last_tick_, context.wall()) - slept;
  if (delta < 0s || delta > sentinel_tilt_trigger) {
    context.emit(Tilted{sentinel_tilt_period});
    tilt_since_ = context.monotonic();
  } else if (older(tilt_since_, context.monotonic(), sentinel_tilt_period)) {
    tilt_since_.reset();
  }
}

void Sentinel::maintain_link(sim::Context& context, Instance& instance) {
  const MonotonicTime now = context.monotonic();
  if (instance.unanswered_since && older(instance.unanswered_since, now, deployment_.down_after / 2) &&
      older(instance.dialled, now, sentinel_min_link_reconnect_period)) {
    context.close(instance.connection);
    instance.connected = false;
  }
  if (instance.connection == sim::ConnectionId::none && older(instance.dialled, now, sentinel_ping_period)) {
    const bool is_server = sim::index(instance.node) < deployment_.servers;
    instance.connection = context.connect(instance.node, is_server ? redlock::redis_port : sentinel_port);
    instance.dialled = now;
  }
}

void Sentinel::send_periodic_commands(sim::Context& context, Instance& instance) {
  const MonotonicTime now = context.monotonic();
  const bool is_server = sim::index(instance.node) < deployment_.servers;
  // Until a failover is tried a hello holds no news, so a run is spared the servers' copies of it.
  const bool spares_hello = is_server && config_.current_epoch == 0;
  if (older(instance.pinged, now, ping_period())) {
    const bool with_hello = spares_hello && older(instance.hello_implied, now, sentinel_publish_period);
    if (with_hello) instance.hello_implied = now;
    context.send(instance.connection, Ping{with_hello});
    instance.pinged = now;
    if (!instance.unanswered_since) instance.unanswered_since = now;
  }
  if (is_server) {
    const bool urgent = instance.node != config_.primary &&
                        (objectively_down_ || failover_ || instance.info.link_down_for > 0s);
    if (older(instance.informed, now, urgent ? sentinel_urgent_info_period : sentinel_info_period) &&
        older(instance.asked, now, sentinel_urgent_info_period)) {
      context.send(instance.connection, Info{});
      instance.asked = now;
    }
  }
  if (!spares_hello && older(instance.hello_sent, now, sentinel_publish_period)) {
    context.send(instance.connection, Hello{config_.current_epoch, config_.primary, config_.config_epoch});
    instance.hello_sent = now;
  }
}

void Sentinel::check_subjectively_down(sim::Context& context, Instance& instance) {
  const MonotonicTime now = context.monotonic();
  const bool silent =
      instance.unanswered_since && older(instance.unanswered_since, now, deployment_.down_after);
  const bool demoted = instance.node == config_.primary && instance.role_since && instance.info.replica_of &&
                       older(instance.role_since, now, deployment_.down_after + 2 * sentinel_info_period);
  if (!silent && !demoted) {
    instance.down_since.reset();
  } else if (!instance.down_since) {
    instance.down_since = now;
    context.emit(SubjectivelyDown{instance.node});
  }
}

void Sentinel::on_info(sim::Context& context, Instance& server, const InfoReply& info) {
  const MonotonicTime now = context.monotonic();
  if (!server.role_since || info.replica_of != server.info.replica_of) server.role_since = now;
  server.info = info;
  server.informed = now;
  if (server.node == config_.primary && !std::exchange(config_.discovered, true)) save(context);
  if (tilt_since_ || server.node == config_.primary || info.replica_of == config_.primary) return;
  if (failover_ && failover_->promoted == server.node) {
    if (!info.replica_of) finish_failover(context);
    return;
  }
  // It waits, in case it is its own configuration that is out of date.
  const Duration wait = info.replica_of ? deployment_.failover_timeout : 4 * sentinel_publish_period;
  const bool primary_looks_sane = !primary().down_since && !primary().info.replica_of &&
                                  !older(primary().informed, now, 2 * sentinel_info_period);
  if (primary_looks_sane && older(server.role_since, now, wait)) {
    context.send(server.connection, ReplicaOf{config_.primary, config_.config_epoch});
  }
}

void Sentinel::on_hello(sim::Context& context, const Hello& hello) {
  if (hello.current_epoch > config_.current_epoch) {
    config_.current_epoch = hello.current_epoch;
    save(context);
  }
  if (hello.config_epoch > config_.config_epoch) switch_primary(context, hello.primary, hello.config_epoch);
}

void Sentinel::switch_primary(sim::Context& context, NodeId server, std::int64_t epoch) {
  config_.primary = server;
  config_.config_epoch = epoch;
  config_.discovered = true;
  save(context);
  context.emit(PrimarySwitched{server, epoch});
  for (const sim::ConnectionId client : subscribers_) context.send(client, PrimaryAddress{server});

  // sentinelResetMaster
  objectively_down_ = false;
  failover_.reset();
  failover_started_.reset();
  for (Instance& instance : servers_) {
    instance.informed = instance.role_since = instance.down_since = std::nullopt;
    if (instance.unanswered_since) instance.unanswered_since = context.monotonic();
  }
  for (Instance& instance : sentinels_) instance.opinion = {};
}

void Sentinel::save(sim::Context& context) const {
  context.append_checkpoint(config_);
  context.sync(ConfigSynced{});
}

Sentinel::Instance* Sentinel::find(sim::ConnectionId connection) {
  for (std::vector<Instance>* instances : {&servers_, &sentinels_}) {
    const auto found = std::ranges::find(*instances, connection, &Instance::connection);
    if (found != instances->end()) return &*found;
  }
  return nullptr;
}

Duration Sentinel::ping_period() const { return std::min(sentinel_ping_period, deployment_.down_after); }

}  // namespace locksim::redis
