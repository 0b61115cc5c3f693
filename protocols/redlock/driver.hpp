#pragma once

#include <optional>
#include <vector>

#include "protocols/redlock/commands.hpp"
#include "sim/process.hpp"

namespace locksim::redlock {

// A Redis driver: one pipelined connection to each server, dialled when a command needs it.
//
// The timeout applies to the handshake and then to each reply. It closes the connection, as it must when
// replies carry no ids, but cancels nothing: a command that was sent still runs, perhaps after a later one
// that took the next connection.
class Driver {
 public:
  // Comes back with the answer.
  struct Ticket {
    LockId lock = LockId::none;
    std::uint32_t poll = 0;
    std::uint16_t link = 0;
    std::uint16_t resent = 0;  // How often.
  };
  struct Answer {
    Ticket ticket;
    Status status = Status::ok;
    std::optional<int> replicas;  // If a WAIT went with the command.
  };

  // Link i leads to node i, until it is redirected.
  Driver(int links, std::optional<Duration> timeout);

  void dial_all(sim::Context& context);
  // Sends the link's later commands to another node. Those under way go unanswered.
  void redirect(sim::Context& context, std::size_t link, NodeId server);
  // The command waits no longer than `dial_limit` for the handshake.
  template <class Command>
  void send(sim::Context& context, std::size_t link, Command command, Ticket ticket,
            Duration dial_limit = Duration::max()) {
    context.send(dial(context, links_[link]), std::move(command));
    await_answer(context, links_[link], ticket, dial_limit);
  }

  void on_message(sim::Context& context, sim::ConnectionId connection, sim::View message);
  void on_connected(sim::Context& context, sim::ConnectionId connection);
  void on_closed(sim::Context& context, sim::ConnectionId connection);
  void on_timer(sim::Context& context, sim::View tag);

  // Every command gets one answer. The caller takes them from here after passing on an event.
  std::vector<Answer>& answers() { return answers_; }
  NodeId server(std::size_t link) const { return links_[link].server; }
  bool connected(std::size_t link) const { return links_[link].open; }
  bool dialling() const;

 private:
  struct Call {
    Ticket ticket;
    MonotonicTime sent;
    Duration dial_limit{};
  };
  struct Link {
    NodeId server = NodeId::none;
    sim::ConnectionId connection = sim::ConnectionId::none;
    bool open = false;
    MonotonicTime opened;
    std::vector<Call> calls;
    std::size_t answered = 0;  // The first calls, which are dropped in batches.
  };

  static sim::ConnectionId dial(sim::Context& context, Link& link);
  void await_answer(sim::Context& context, Link& link, Ticket ticket, Duration dial_limit);
  Link* find(sim::ConnectionId connection);
  void drop(sim::Context& context, Link& link);
  Duration patience(const Link& link, const Call& call) const;
  std::optional<MonotonicTime> deadline(const Link& link) const;
  void set_timer(sim::Context& context, MonotonicTime due);
  void settle(sim::Context& context, std::size_t calls);

  std::vector<Link> links_;
  std::optional<Duration> timeout_;
  std::size_t under_way_ = 0;
  // One timer stands for the earliest deadline of all.
  sim::TimerId timer_ = sim::TimerId::none;
  MonotonicTime timer_due_;
  std::vector<Answer> answers_;
};

}  // namespace locksim::redlock
