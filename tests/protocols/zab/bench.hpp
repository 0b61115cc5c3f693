#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "protocols/zab/peer.hpp"

namespace locksim::zab {

using Values = std::vector<int>;

// Peers on a workbench: nothing moves until the test says so. They replicate a list of numbers.
// Servers count from 1.
class Bench {
 public:
  explicit Bench(int voters, int observers = 0, int quorum = 0);
  ~Bench();

  void start(int server);
  // Starts them all, and lets them elect the one with the highest id.
  void boot();
  void crash(int server);
  void power_off(int server);
  void wipe(int server);
  // Holds what the two send each other.
  void cut(int a, int b);
  void isolate(int server);
  void heal();
  // While its disk is held, only fsync() ends a server's syncs.
  void hold_disk(int server, bool held = true);

  void propose(int server, int value);
  // Delivers one message, and returns it as "ACK 0x100000001"; or "" if there is none.
  std::string deliver(int from, int to);
  void fsync(int server);
  // Delivers and syncs all that it can, with no time passing.
  void flow();
  void wait(Duration duration);

  // What has been delivered between the two on the quorum port since the last call, but for pings.
  // "< " marks what the first has sent.
  std::string transcript(int a, int b);
  const Peer& peer(int server) const;
  const Values& values(int server) const;
  // The one server that serves as leader; 0 if there is none, or several.
  int leader() const;
  // How many facts of the kind the server has stated.
  int stated(int server, std::string_view kind) const;

 private:
  class Machine;
  struct Packet {
    enum class Type : std::uint8_t { syn, accept, data, fin };
    Type type;
    int from, to;
    ConnectionId end;  // The receiver's.
    sim::Payload message;
  };
  struct Line {
    int from, to;
    std::string text;
  };

  Machine& machine(int server) const { return *machines_.at(static_cast<std::size_t>(server - 1)); }
  std::string arrive(std::size_t index);

  std::vector<std::unique_ptr<Machine>> machines_;
  std::deque<Packet> wire_;
  std::map<ConnectionId, sim::Port> ports_;
  std::set<std::pair<int, int>> cuts_;
  std::vector<Line> lines_;
  MonotonicTime now_{1s};
  std::uint64_t last_id_ = 0;
};

}  // namespace locksim::zab
