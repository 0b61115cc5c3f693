#include "protocols/queue/queue.hpp"

#include <algorithm>
#include <array>

#include "protocols/queue/broker.hpp"
#include "protocols/queue/consumer.hpp"

namespace locksim::queue {
namespace {

constexpr Setting max_poll_interval{
    "queue.max_poll_interval", Setting::Type::duration, "5m", "1ms..",
    "A consumer whose program has not polled for this long sends no more heartbeats, so that its partitions "
    "pass to another."};

constexpr std::array settings{&max_poll_interval};

class Queue : public protocols::Service {
 public:
  Queue(const Table& table, const protocols::Cluster& cluster)
      : cluster_(cluster), max_poll_interval_(table.duration(max_poll_interval)) {}

  std::unique_ptr<sim::Process> make_server(NodeId id) const override {
    return std::make_unique<Broker>(id, cluster_.servers, cluster_.quorum);
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    return std::make_unique<Consumer>(ConsumerConfig{
        cluster_.servers, options.via, options.ttl,
        options.policy.renew_every.value_or(periods(options.ttl).renewal), max_poll_interval_});
  }

  protocols::Features features() const override {
    return {.tokens = true, .renewal = true, .job_marks = true, .sticky = true};
  }
  protocols::Periods periods(Duration ttl) const override {
    return {ttl / 3, Replica::election_ticks * Replica::tick};
  }
  std::vector<std::string> notes() const override {
    return {
        "The queue is a textbook model of a consumer group, and stands for no product. "
        "A lock is a partition, and the TTL is the session timeout."};
  }
  void declare(protocols::Semantics& semantics) const override {
    semantics.queue = false;
    semantics.patience.with_client = max_poll_interval_;
    semantics.words = {.lease = "session", .claim = "assignment", .validity = "session", .token = "epoch"};
    semantics.remedies = {{.set = {{&max_poll_interval, exact_text(cluster_.longest_ttl)}},
                           .against = {"renewed_without_work"}}};
  }
  std::vector<protocols::Ignored> ignored(const protocols::Usage& /*usage*/) const override {
    return {{"clean_up", "a poll that is given up leaves nothing behind"}};
  }
  std::vector<std::string_view> follows() const override { return {"renew_every"}; }

 private:
  protocols::Cluster cluster_;
  Duration max_poll_interval_;
};

std::shared_ptr<const protocols::Service> configure(const Table& table, const protocols::Cluster& cluster) {
  return std::make_shared<Queue>(table, cluster);
}

}  // namespace

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol queue{"queue", "Ordered queue", protocols::Structure::consensus,
                                             3,       settings,        configure};
  return queue;
}

}  // namespace locksim::queue
