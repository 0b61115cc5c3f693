// PHOLD on the whole kernel: 16 nodes keep 64 messages in flight, each sent on to a random node after an
// exponential delay with a mean of 1 ms. Prints events per CPU-second.

#include <fmt/core.h>

#include <ctime>
#include <string>

#include "sim/world.hpp"

namespace locksim::sim {
namespace {

constexpr std::size_t node_count = 16;
constexpr int messages_per_node = 4;

struct Token {
  static constexpr std::string_view kind = "Token";
};

class Node : public Copyable<Node> {
 public:
  void on_start(Context& context) override {
    context.listen(0);
    for (std::size_t i = 0; i < node_count; ++i) peers_[i] = context.connect(node_id(i), 0);
    for (int i = 0; i < messages_per_node; ++i) pass_on(context);
  }
  void on_message(Context& context, ConnectionId /*connection*/, NodeId /*from*/, View /*message*/) override {
    pass_on(context);
  }

 private:
  void pass_on(Context& context) { context.send(peers_[context.random()() % node_count], Token{}); }

  std::array<ConnectionId, node_count> peers_{};
};

void through_the_kernel() {
  World world({.routes = {{{Distribution::exponential(1ms)}}}});
  for (std::size_t i = 0; i < node_count; ++i) world.add_node(std::to_string(i));
  for (std::size_t i = 0; i < node_count; ++i) world.launch(node_id(i), std::make_unique<Node>());
  world.run(TrueTime(1s));
  world.begin_time();
  const std::clock_t start = std::clock();
  world.run(TrueTime(100s));
  const double cpu = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  fmt::print("kernel_events_per_cpu_s {:.0f}\n", static_cast<double>(world.events()) / cpu);
}

// What ns-3's program measures: a scheduler and a handler, with no connections and no digest.
void through_the_queue() {
  constexpr int events = 5'000'000;
  const Distribution delay = Distribution::exponential(1ms);
  Random random(1);
  EventQueue queue;
  std::array<std::uint64_t, node_count> seen{};
  const auto send = [&](Duration now) {
    const auto to = static_cast<std::uint32_t>(random() % node_count);
    queue.push(now + delay.draw(random), EventQueue::Kind::packet, to);
  };
  for (std::size_t i = 0; i < node_count * messages_per_node; ++i) send(0s);
  const std::clock_t start = std::clock();
  for (int i = 0; i < events; ++i) {
    const EventQueue::Entry entry = *queue.pop_by(Duration::max());
    ++seen[entry.slot()];
    send(entry.at);
  }
  const double cpu = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  fmt::print("queue_events_per_cpu_s {:.0f} seen_by_first_node {}\n", events / cpu, seen[0]);
}

}  // namespace
}  // namespace locksim::sim

int main() {
  locksim::sim::through_the_kernel();
  locksim::sim::through_the_queue();
}
