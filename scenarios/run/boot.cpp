#include "scenarios/run/boot.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scenarios/run/application.hpp"
#include "scenarios/run/roles.hpp"

namespace locksim {
namespace {

constexpr TrueTime latest_boot{30 * 24h};
// Longer periods than this do not get a uniform phase: the idle boot would cost more than the run.
constexpr Duration longest_period = 2min;

class Boot : public sim::Observer {
 public:
  Boot(const Plan& plan, sim::World& world, std::uint64_t seed, bool detail)
      : plan_(plan),
        world_(world),
        random_(sim::Random(seed).named("boot")),
        detail_(detail),
        roles_(plan),
        ready_(plan.nodes.size()) {}

  bool wants_detail() const override { return detail_; }

  void on_record(const sim::Record& record) override {
    log_.emplace_back(record, sim::Payload(record.payload));
    if (record.kind > sim::RecordKind::resume) return;
    roles_.on_record(record);
    const bool now_ready = record.payload.is<facts::Serving>() || record.payload.is<facts::ClientReady>();
    if (now_ready && !ready_[sim::index(record.node)]) {
      ready_[sim::index(record.node)] = true;
      --awaited_;
    }
    if (waiting_ && done()) {
      waiting_ = false;
      world_.set_alarm(world_.now(), 0);
    }
  }

  void run() {
    world_.watch(this);
    const Duration server_period = std::min(plan_.service->periods(plan_.ttl).server, longest_period);
    const Resource empty(plan_.guard);
    world_.launch(plan_.resource, empty.clone());
    for (std::size_t i = 0; i < plan_.server_count(); ++i) {
      world_.launch(sim::node_id(i), plan_.service->make_keeper(sim::node_id(i), empty, plan_.resource),
                    offset(i, server_period));
    }
    await(plan_.server_count(), "the servers never came up");

    // Clients start evenly over one renewal period, so their renewals fall anywhere after time zero.
    Duration window{};
    for (std::size_t i = plan_.first_client(); i < plan_.nodes.size(); ++i) {
      const Workload& workload = *plan_.nodes[i].workload;
      const Duration usual = plan_.service->periods(workload.ttl).renewal;
      const Duration period = std::min(
          workload.policy.renew ? workload.policy.renew_every.value_or(usual) : usual, longest_period);
      window = std::max(window, period);
      auto library = plan_.service->make_client({workload.ttl, first_server(workload), workload.policy});
      world_.launch(sim::node_id(i),
                    std::make_unique<Application>(plan_.nodes[i], plan_.resource, std::move(library)),
                    offset(i, period));
    }
    const TrueTime all_started = world_.now() + window;
    await(plan_.nodes.size() - plan_.first_client(), "the clients never got their sessions");

    const TrueTime zero =
        std::max(world_.now(), all_started) + handshake_time() + random_.between(0s, server_period);
    if (zero > latest_boot) fail("the links are too slow");
    world_.run(zero);
  }

  void show(sim::Observer& observer, Duration length) {
    for (auto& [record, payload] : log_) {
      record.at -= length;
      record.payload = payload.view();
      observer.on_record(record);
    }
  }

 private:
  bool done() const { return awaited_ == 0 && (!plan_.semantics.leader || roles_.leader()); }

  [[noreturn]] void fail(std::string_view what) const {
    throw LimitExceeded(
        fmt::format("{} did not boot: {}. Are the latency, loss or fsync time too much for its "
                    "timeouts and the TTL?",
                    plan_.protocol->name, what));
  }

  void await(std::size_t nodes, std::string_view otherwise) {
    awaited_ = nodes;
    waiting_ = !done();
    try {
      if (waiting_ && !world_.run(latest_boot)) fail(fmt::format("{} in 30 days", otherwise));
    } catch (const LimitExceeded& limit) {
      if (world_.now() == latest_boot) throw;
      fail(fmt::format("{} ({})", otherwise, limit.what()));
    }
  }

  Duration offset(std::size_t node, Duration period) const {
    return random_.named(plan_.nodes[node].name).between(0s, period);
  }

  std::optional<NodeId> first_server(const Workload& workload) const {
    if (workload.via == Workload::Via::leader) return roles_.leader();
    if (workload.via == Workload::Via::follower) return roles_.follower();
    return workload.via == Workload::Via::named ? std::optional(workload.via_server) : std::nullopt;
  }

  // Enough, as a rule, for the last client's connection to the resource to open.
  Duration handshake_time() const {
    Duration longest{};
    for (const auto& route : plan_.routes[plan_.nodes[sim::index(plan_.resource)].site]) {
      Duration one_way{};
      for (const sim::Distribution& hop : route) one_way += hop.median();
      longest = std::max(longest, std::min(one_way, max_duration));
    }
    return 8 * longest;
  }

  const Plan& plan_;
  sim::World& world_;
  sim::Random random_;
  bool detail_;
  Roles roles_;
  std::vector<bool> ready_;
  std::size_t awaited_ = 0;
  bool waiting_ = false;
  std::vector<std::pair<sim::Record, sim::Payload>> log_;
};

}  // namespace

void boot(const Plan& plan, std::uint64_t seed, sim::World& world, sim::Observer& observer) {
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    sim::NodeOptions options{.site = plan.nodes[i].site, .durable = sim::node_id(i) == plan.resource};
    if (plan.is_server(sim::node_id(i))) options.service_time = plan.service_time;
    if (options.durable) options.service_time = plan.resource_service_time;
    world.add_node(plan.nodes[i].name, options);
  }
  if (observer.wants_detail()) {
    // A boot that never ends would fill the memory with its messages, so it is tried without them first.
    sim::World trial = world;
    Boot(plan, trial, seed, false).run();
  }
  Boot boot(plan, world, seed, observer.wants_detail());
  boot.run();
  const Duration length = world.now().time_since_epoch();
  world.begin_time();
  world.watch(&observer);
  observer.on_begin(world);
  boot.show(observer, length);
}

}  // namespace locksim
