#include "protocols/redlock/driver.hpp"

#include <algorithm>

#include "protocols/redlock/constants.hpp"
#include "sim/error.hpp"

namespace locksim::redlock {
namespace {

struct NodeTimeout {
  static constexpr std::string_view kind = "NodeTimeout";
  MonotonicTime due;
  bool sockets_read = false;
};

struct GaveUpOnServer {
  static constexpr std::string_view kind = "GaveUpOnServer";
  static constexpr std::string_view text = "hears nothing from {server} for {timeout}, and hangs up";
  NodeId server = NodeId::none;
  Duration timeout{};
  void describe(sim::Fields& out) const { out.add("server", server).add("timeout", timeout); }
};

}  // namespace

Driver::Driver(int links, std::optional<Duration> timeout)
    : links_(static_cast<std::size_t>(links)), timeout_(timeout) {
  for (std::size_t i = 0; i < links_.size(); ++i) links_[i].server = sim::node_id(i);
}

sim::ConnectionId Driver::dial(sim::Context& context, Link& link) {
  if (link.connection == sim::ConnectionId::none) link.connection = context.connect(link.server, redis_port);
  return link.connection;
}

void Driver::dial_all(sim::Context& context) {
  for (Link& link : links_) dial(context, link);
}

void Driver::redirect(sim::Context& context, std::size_t link, NodeId server) {
  drop(context, links_[link]);
  links_[link].server = server;
}

void Driver::await_answer(sim::Context& context, Link& link, Ticket ticket, Duration dial_limit) {
  const MonotonicTime now = context.monotonic();
  link.calls.push_back({ticket, now, dial_limit});
  ++under_way_;
  if (!timeout_) return;
  const MonotonicTime due = now + patience(link, link.calls.back());
  if (timer_ == sim::TimerId::none || due < timer_due_) set_timer(context, due);
}

void Driver::on_message(sim::Context& context, sim::ConnectionId connection, sim::View message) {
  Link* link = find(connection);
  if (link == nullptr) return;
  message.visit<Reply, ExtendReply>([&](const auto& reply) {
    LOCKSIM_ASSERT(link->answered < link->calls.size());
    answers_.push_back({link->calls[link->answered++].ticket, reply.status, reply.replicas});
    if (2 * link->answered >= link->calls.size()) {
      link->calls.erase(link->calls.begin(), link->calls.begin() + std::exchange(link->answered, 0));
    }
    settle(context, 1);
  });
}

void Driver::on_connected(sim::Context& context, sim::ConnectionId connection) {
  if (Link* link = find(connection)) {
    link->open = true;
    link->opened = context.monotonic();
  }
}

void Driver::on_closed(sim::Context& context, sim::ConnectionId connection) {
  if (Link* link = find(connection)) drop(context, *link);
}

void Driver::on_timer(sim::Context& context, sim::View tag) {
  const auto* timer = tag.get_if<NodeTimeout>();
  if (timer == nullptr) return;
  timer_ = sim::TimerId::none;
  const MonotonicTime now = std::max(context.monotonic(), timer->due);
  if (now > timer->due && !timer->sockets_read) {
    // After a pause a read finds the reply in the socket's buffer, and does not time out.
    timer_ = context.set_timer(0s, NodeTimeout{timer->due, true});
    return;
  }
  std::optional<MonotonicTime> next;
  for (Link& link : links_) {
    const std::optional<MonotonicTime> due = deadline(link);
    if (due && *due <= now) {
      context.emit(GaveUpOnServer{link.server, patience(link, link.calls[link.answered])});
      drop(context, link);
    } else if (due && (!next || *due < *next)) {
      next = due;
    }
  }
  if (next) set_timer(context, *next);
}

bool Driver::dialling() const {
  return std::ranges::any_of(
      links_, [](const Link& link) { return link.connection != sim::ConnectionId::none && !link.open; });
}

Driver::Link* Driver::find(sim::ConnectionId connection) {
  const auto link = std::ranges::find(links_, connection, &Link::connection);
  return link == links_.end() ? nullptr : &*link;
}

void Driver::drop(sim::Context& context, Link& link) {
  if (link.connection != sim::ConnectionId::none) context.close(link.connection);
  link.open = false;
  const std::span<const Call> unanswered = std::span(link.calls).subspan(link.answered);
  for (const Call& call : unanswered) answers_.push_back({call.ticket, Status::no_reply});
  settle(context, unanswered.size());
  link.calls.clear();
  link.answered = 0;
}

Duration Driver::patience(const Link& link, const Call& call) const {
  return link.open ? *timeout_ : std::min(*timeout_, call.dial_limit);
}

std::optional<MonotonicTime> Driver::deadline(const Link& link) const {
  if (link.answered == link.calls.size()) return std::nullopt;
  const Call& oldest = link.calls[link.answered];
  return std::max(oldest.sent, link.opened) + patience(link, oldest);
}

void Driver::set_timer(sim::Context& context, MonotonicTime due) {
  context.cancel(timer_);
  timer_due_ = due;
  timer_ = context.set_timer(due - context.monotonic(), NodeTimeout{due});
}

void Driver::settle(sim::Context& context, std::size_t calls) {
  under_way_ -= calls;
  if (under_way_ == 0) context.cancel(timer_);
}

}  // namespace locksim::redlock
