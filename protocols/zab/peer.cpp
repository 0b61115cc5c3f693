#include "protocols/zab/peer.hpp"

namespace locksim::zab {
namespace {

// A server that its leader turns away tries again as fast as its threads allow. It has nothing to shut down,
// so here that would take no time, and something must stand in for it.
constexpr Duration rest = min_notification_interval;

struct Rested {
  static constexpr std::string_view kind = "rejoinDelay";
};

struct ReadyToLead {
  static constexpr std::string_view kind = "makeLeader";
};

}  // namespace

void Peer::on_start(Host& host) {
  log_.recover(host);
  host.listen(election_port);
  look(host, "it has just started");
}

void Peer::on_message(Host& host, ConnectionId connection, NodeId from, sim::View message) {
  auto* learner = std::get_if<Learner>(&role_);
  if (const auto* notification = message.get_if<Notification>()) {
    election_.on_notification(host, from, *notification);
  } else if (auto* leader = std::get_if<Leader>(&role_)) {
    leader->on_message(host, log_, connection, from, message);
  } else if (learner != nullptr && connection == learner->connection()) {
    learner->on_message(host, log_, message);
  } else {
    host.close(connection);
  }
  change_role(host);
}

void Peer::on_timer(Host& host, sim::View tag) {
  if (!election_.on_timer(host, tag)) {
    if (auto* leader = std::get_if<Leader>(&role_)) leader->on_timer(host, tag);
    if (auto* learner = std::get_if<Learner>(&role_)) learner->on_timer(host, tag);
    if (tag.is<Rested>()) std::get<Leaving>(role_).resting = false;
    if (tag.is<ReadyToLead>()) lead(host);
  }
  change_role(host);
}

void Peer::on_connected(Host& host, ConnectionId connection) {
  if (election_.links().on_connected(host, connection)) return;
  std::get<Learner>(role_).on_connected(host, log_);
}

void Peer::on_accepted(Host& host, ConnectionId connection, NodeId from, sim::Port port) {
  if (port == election_port) election_.links().on_accepted(host, connection, from);
}

void Peer::on_closed(Host& host, ConnectionId connection) {
  if (election_.links().on_closed(host, connection)) return;
  if (auto* leader = std::get_if<Leader>(&role_)) leader->on_closed(host, connection);
  auto* learner = std::get_if<Learner>(&role_);
  if (learner != nullptr && connection == learner->connection()) learner->on_closed(host);
  change_role(host);
}

void Peer::on_synced(Host& host, sim::View tag) {
  log_.on_synced(host, tag);
  if (auto* leader = std::get_if<Leader>(&role_)) leader->on_synced(host, log_);
  if (auto* learner = std::get_if<Learner>(&role_)) learner->on_synced(host, log_);
  change_role(host);
}

Zxid Peer::propose(Host& host, Txn txn, std::uint64_t digest) {
  return std::get<Leader>(role_).propose(host, log_, std::move(txn), digest);
}

void Peer::send_to_leader(Host& host, sim::Payload message) const {
  host.send(std::get<Learner>(role_).connection(), std::move(message));
}

void Peer::describe(Fields& out) const {
  if (const auto* leader = std::get_if<Leader>(&role_)) {
    out.add("role", leader->serving() ? "leader" : "prospective leader");
    leader->describe(out);
  } else if (const auto* learner = std::get_if<Learner>(&role_)) {
    out.add("role", config_.votes(config_.self) ? "follower" : "observer");
    learner->describe(out);
  } else if (std::holds_alternative<Elected>(role_)) {
    out.add("role", "prospective leader");
  } else {
    out.add("role", "looking").add("round", election_.round());
    if (state() == PeerState::looking && config_.votes(config_.self)) out.add("vote", election_.leader());
  }
  log_.describe(out);
}

void Peer::look(Host& host, const char* why) {
  const bool repeats = last_reason_ != nullptr && std::string_view(last_reason_) == why;
  if (!repeats && config_.votes(config_.self)) host.emit(facts::ElectionStarted{why});
  last_reason_ = why;
  role_ = Looking{};
  election_.look(host, {log_.current_epoch(), log_.last().zxid, config_.self});
}

void Peer::change_role(Host& host) {
  bool serves = false;
  if (auto* leader = std::get_if<Leader>(&role_)) {
    serves = leader->serving();
    if (leader->failure() != nullptr) {
      leader->stop(host);
      return leave(host, leader->failure(), false);
    }
  } else if (auto* learner = std::get_if<Learner>(&role_)) {
    serves = learner->serving();
    if (learner->failure() != nullptr) {
      learner->stop(host);
      return leave(host, learner->failure(), learner->turned_away());
    }
  } else if (const auto* leaving = std::get_if<Leaving>(&role_)) {
    if (leaving->resting || !log_.durable(log_.written())) return;
    if (leaving->served) election_.links().hold(host, host.vote_time());
    look(host, leaving->why);
  } else if (std::holds_alternative<Elected>(role_)) {
    return;
  } else if (state() == PeerState::leading) {
    const Duration delay = host.lead_time();
    if (delay == 0s) return lead(host);
    role_ = Elected{};
    host.set_timer(delay, ReadyToLead{});
  } else if (state() != PeerState::looking) {
    role_.emplace<Learner>(config_, election_.leader()).start(host);
  }
  if (serves && !serving_) {
    serving_ = true;
    last_reason_ = nullptr;
    election_.set_epoch(log_.current_epoch());
  }
}

void Peer::lead(Host& host) { role_.emplace<Leader>(config_).start(host, log_); }

void Peer::leave(Host& host, const char* why, bool turned_away) {
  Duration delay = turned_away ? rest : 0s;
  if (serving_) {
    host.stop_serving();
    delay = host.leave_time();
  }
  role_ = Leaving{why, delay > 0s, serving_};
  serving_ = false;
  if (delay > 0s) host.set_timer(delay, Rested{});
  change_role(host);
}

}  // namespace locksim::zab
