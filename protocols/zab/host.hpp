#pragma once

#include <span>

#include "protocols/zab/facts.hpp"
#include "protocols/zab/types.hpp"

namespace locksim::zab {

// All that a peer needs around it: a machine, and the service whose state it replicates.
// The service may call Peer::propose and Peer::send_to_leader from within these calls.
class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  // ---- The machine, as in sim::Context ----

  virtual MonotonicTime now() const = 0;
  virtual sim::TimerId set_timer(Duration delay, sim::Tag tag) = 0;
  virtual void cancel(sim::TimerId& timer) = 0;
  virtual void listen(sim::Port port) = 0;
  virtual void stop_listening(sim::Port port) = 0;
  virtual ConnectionId connect(NodeId peer, sim::Port port) = 0;
  virtual void send(ConnectionId connection, sim::Payload message) = 0;
  virtual void close(ConnectionId& connection) = 0;
  virtual void append(sim::Payload record) = 0;
  virtual void append_checkpoint(sim::Payload record) = 0;
  virtual void sync(sim::Tag tag) = 0;
  virtual std::span<const sim::Payload> stored() const = 0;
  void emit(const Fact& fact) { state(fact); }
  // The hosts of 0.1 override it under this name.
  virtual void state(const Fact& fact) = 0;
  virtual void exit() = 0;

  // ---- The service ----

  // Committed entries, in order. `recovered` if this process read the entry from its disk.
  virtual void deliver(const Entry& entry, bool recovered) = 0;
  // The state after all that was delivered.
  virtual Image image() const = 0;
  // Roughly, how many entries' worth of work an image is.
  virtual std::size_t image_size() const = 0;
  virtual void restore(const Image& image) = 0;

  virtual void start_serving(bool leading) = 0;
  virtual void stop_serving() = 0;
  // How long it takes to shut down after serving, then to get a vote out, and to get ready to lead.
  // Each call may differ.
  virtual Duration leave_time() { return 0s; }
  virtual Duration vote_time() { return 0s; }
  virtual Duration lead_time() { return 0s; }
  virtual sim::Payload answer_ping() = 0;
  // What is not Zab's own on the link between a leader and a learner.
  virtual void from_leader(sim::View message) = 0;
  virtual void from_learner(ConnectionId link, sim::View message) = 0;
};

}  // namespace locksim::zab
