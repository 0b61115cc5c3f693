#include "tests/protocols/zab/bench.hpp"

#include <algorithm>
#include <optional>

#include "sim/error.hpp"

namespace locksim::zab {
namespace {

struct Number {
  static constexpr std::string_view kind = "Number";
  int value = 0;
};

// The two ends of a connection differ in the lowest bit.
ConnectionId other_end(ConnectionId end) { return ConnectionId{static_cast<std::uint64_t>(end) ^ 1U}; }
NodeId node(int server) { return static_cast<NodeId>(server - 1); }

std::string words(sim::View message) {
  std::string text(message.type().kind);
  const Fields fields = message.fields();
  for (const auto& item : fields.items()) {
    if (const auto* number = std::get_if<std::int64_t>(&item.value)) text += " " + std::to_string(*number);
    if (const auto* string = std::get_if<std::string>(&item.value)) text += " " + *string;
  }
  return text;
}

}  // namespace

class Bench::Machine final : public Host {
 public:
  Machine(Bench& owner, int number, const Config& settings) : bench(owner), id(number), config(settings) {}

  MonotonicTime now() const override { return bench.now_; }
  sim::TimerId set_timer(Duration delay, sim::Tag tag) override {
    const sim::TimerId timer{++bench.last_id_};
    timers.emplace(timer, std::pair(now() + delay, tag));
    return timer;
  }
  void cancel(sim::TimerId& timer) override { timers.erase(std::exchange(timer, sim::TimerId::none)); }
  void listen(sim::Port port) override { listening.insert(port); }
  void stop_listening(sim::Port port) override { listening.erase(port); }
  ConnectionId connect(NodeId to, sim::Port port) override {
    const ConnectionId end{++bench.last_id_ * 2};
    ends[end] = static_cast<int>(to) + 1;
    bench.ports_[end] = bench.ports_[other_end(end)] = port;
    post(Packet::Type::syn, end);
    return end;
  }
  void send(ConnectionId end, sim::Payload message) override { post(Packet::Type::data, end, message); }
  void close(ConnectionId& end) override {
    post(Packet::Type::fin, end);
    ends.erase(std::exchange(end, ConnectionId::none));
  }
  void append(sim::Payload record) override { disk.push_back(std::move(record)); }
  void append_checkpoint(sim::Payload record) override {
    checkpoints.push_back(disk.size());
    append(std::move(record));
  }
  void sync(sim::Tag tag) override { syncs.emplace_back(disk.size(), tag); }
  std::span<const sim::Payload> stored() const override {
    return std::span(disk).subspan(checkpoints.empty() ? 0 : checkpoints.back());
  }
  void state(const Fact& fact) override {
    ++facts[std::visit([](const auto& each) { return each.kind; }, fact)];
  }
  void exit() override { throw Bug("a peer exits"); }

  void deliver(const Entry& entry, bool /*recovered*/) override {
    values.push_back(entry.txn.view().get_if<Number>()->value);
  }
  Image image() const override { return std::make_shared<const Values>(values); }
  std::size_t image_size() const override { return 0; }
  void restore(const Image& from) override {
    values = from ? *static_cast<const Values*>(from.get()) : Values{};
  }
  void start_serving(bool /*leading*/) override {}
  void stop_serving() override {}
  sim::Payload answer_ping() override { return Ping{}; }
  void from_leader(sim::View /*message*/) override {}
  void from_learner(ConnectionId /*link*/, sim::View /*message*/) override {}

  void post(Packet::Type type, ConnectionId end, const sim::Payload& message = {}) {
    if (ends.contains(end)) bench.wire_.push_back({type, id, ends[end], other_end(end), message});
  }
  void die() {
    peer.reset();
    ends.clear();
    timers.clear();
    listening.clear();
    syncs.clear();
    values.clear();
  }

  Bench& bench;
  int id;
  Config config;
  std::optional<Peer> peer;
  std::map<ConnectionId, int> ends;
  std::map<sim::TimerId, std::pair<MonotonicTime, sim::Tag>> timers;
  std::set<sim::Port> listening;
  std::vector<sim::Payload> disk;
  std::vector<std::size_t> checkpoints;
  std::size_t durable = 0;
  std::deque<std::pair<std::size_t, sim::Tag>> syncs;
  bool disk_held = false;
  Values values;
  std::map<std::string_view, int> facts;
};

Bench::Bench(int voters, int observers, int quorum) {
  for (int server = 1; server <= voters + observers; ++server) {
    const Config config{node(server), voters, observers, quorum != 0 ? quorum : voters / 2 + 1, 2s, 20s, 10s};
    machines_.push_back(std::make_unique<Machine>(*this, server, config));
  }
}

Bench::~Bench() = default;

void Bench::start(int server) {
  Machine& m = machine(server);
  m.peer.emplace(m.config).on_start(m);
}

void Bench::boot() {
  for (const auto& m : machines_) start(m->id);
  wait(1s);
  lines_.clear();
}

void Bench::crash(int server) {
  Machine& m = machine(server);
  std::erase_if(wire_, [server](const Packet& packet) { return packet.from == server; });
  for (const auto& [end, to] : m.ends) m.post(Packet::Type::fin, end);
  m.die();
}

void Bench::power_off(int server) {
  crash(server);
  Machine& m = machine(server);
  m.disk.resize(m.durable);
  std::erase_if(m.checkpoints, [&m](std::size_t at) { return at >= m.durable; });
}

void Bench::wipe(int server) {
  machine(server).durable = 0;
  power_off(server);
}

void Bench::cut(int a, int b) { cuts_.insert({{a, b}, {b, a}}); }

void Bench::isolate(int server) {
  for (const auto& m : machines_) cut(server, m->id);
}

void Bench::heal() { cuts_.clear(); }

void Bench::hold_disk(int server, bool held) { machine(server).disk_held = held; }

void Bench::propose(int server, int value) {
  Machine& m = machine(server);
  m.peer->propose(m, Number{value}, static_cast<std::uint64_t>(value));
}

std::string Bench::deliver(int from, int to) {
  for (std::size_t index = 0; index < wire_.size(); ++index) {
    if (wire_[index].from == from && wire_[index].to == to) return arrive(index);
  }
  return "";
}

void Bench::fsync(int server) {
  Machine& m = machine(server);
  LOCKSIM_ASSERT(!m.syncs.empty());
  const auto [covers, tag] = m.syncs.front();
  m.syncs.pop_front();
  m.durable = covers;
  m.peer->on_synced(m, tag.view());
}

void Bench::flow() {
  for (;;) {
    const auto packet = std::find_if(wire_.begin(), wire_.end(),
                                     [this](const Packet& p) { return !cuts_.contains({p.from, p.to}); });
    const auto syncing = std::find_if(machines_.begin(), machines_.end(),
                                      [](const auto& m) { return !m->disk_held && !m->syncs.empty(); });
    if (packet != wire_.end()) {
      arrive(static_cast<std::size_t>(packet - wire_.begin()));
    } else if (syncing != machines_.end()) {
      fsync((*syncing)->id);
    } else {
      return;
    }
  }
}

void Bench::wait(Duration duration) {
  const MonotonicTime end = now_ + duration;
  for (flow();; flow()) {
    Machine* owner = nullptr;
    std::pair first(end + 1ns, sim::TimerId::none);
    for (const auto& m : machines_) {
      for (const auto& [id, timer] : m->timers) {
        if (std::pair(timer.first, id) >= first) continue;
        first = {timer.first, id};
        owner = m.get();
      }
    }
    if (owner == nullptr) break;
    now_ = first.first;
    const auto timer = owner->timers.extract(first.second);
    owner->peer->on_timer(*owner, timer.mapped().second.view());
  }
  now_ = end;
}

std::string Bench::transcript(int a, int b) {
  std::string text = "\n";
  std::erase_if(lines_, [&](const Line& line) {
    if (std::minmax(line.from, line.to) != std::minmax(a, b)) return false;
    text += (line.from == a ? "< " : "> ") + line.text + "\n";
    return true;
  });
  return text;
}

const Peer& Bench::peer(int server) const { return machine(server).peer.value(); }

const Values& Bench::values(int server) const { return machine(server).values; }

int Bench::leader() const {
  int found = 0;
  for (const auto& m : machines_) {
    if (!m->peer || !m->peer->serving() || m->peer->state() != PeerState::leading) continue;
    if (found != 0) return 0;
    found = m->id;
  }
  return found;
}

int Bench::stated(int server, std::string_view kind) const { return machine(server).facts[kind]; }

std::string Bench::arrive(std::size_t index) {
  const Packet packet = wire_[index];
  wire_.erase(wire_.begin() + static_cast<std::ptrdiff_t>(index));
  Machine& m = machine(packet.to);
  const sim::Port port = ports_[packet.end];
  if (packet.type == Packet::Type::syn && m.listening.contains(port)) {
    m.ends[packet.end] = packet.from;
    m.post(Packet::Type::accept, packet.end);
    m.peer->on_accepted(m, packet.end, node(packet.from), port);
    return "(connect)";
  }
  if (!m.ends.contains(packet.end)) {
    if (packet.type != Packet::Type::fin) {
      wire_.push_back({Packet::Type::fin, packet.to, packet.from, other_end(packet.end), {}});
    }
    return "(dropped)";
  }
  if (packet.type == Packet::Type::accept) {
    m.peer->on_connected(m, packet.end);
    return "(accept)";
  }
  if (packet.type == Packet::Type::fin) {
    m.ends.erase(packet.end);
    m.peer->on_closed(m, packet.end);
    return "(close)";
  }
  const sim::View message = packet.message.view();
  if (port == quorum_port && !message.is<Ping>()) lines_.push_back({packet.from, packet.to, words(message)});
  m.peer->on_message(m, packet.end, node(packet.from), message);
  return words(message);
}

}  // namespace locksim::zab
