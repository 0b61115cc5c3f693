#include "protocols/redis/redisson/scan.hpp"

#include <algorithm>
#include <numeric>

#include "protocols/redis/constants.hpp"
#include "protocols/redis/messages.hpp"
#include "protocols/redlock/constants.hpp"

namespace locksim::redis::redisson {
namespace {

struct ScanTimer {
  static constexpr std::string_view kind = "scheduleChangeCheck";
};

}  // namespace

void Scan::start(sim::Context& context) {
  if (sentinels_.empty()) {
    primary_ = Deployment::first_primary;
  } else {
    ask_next(context);
  }
}

void Scan::on_message(sim::Context& context, sim::ConnectionId connection, sim::View message) {
  const auto* address = message.get_if<PolledAddress>();
  if (address == nullptr || !asked_ || sentinels_[*asked_] != connection) return;
  asked_.reset();
  untried_.clear();
  if (address->primary == primary_) return rest(context);
  candidate_ = address->primary;
  probe_ = context.connect(candidate_, redlock::redis_port);
  wait(context, connect_timeout);
}

void Scan::on_timer(sim::Context& context, sim::View tag) {
  if (!tag.is<ScanTimer>()) return;
  if (asked_) context.close(sentinels_[*asked_]);
  if (asked_ || probe_ != sim::ConnectionId::none) return rest(context);
  ask_next(context);
}

void Scan::on_connected(sim::Context& context, sim::ConnectionId connection) {
  if (connection != probe_) return;
  primary_ = candidate_;
  rest(context);
}

void Scan::on_closed(sim::Context& context, sim::ConnectionId connection) {
  if (connection == probe_) return rest(context);
  const auto sentinel = std::ranges::find(sentinels_, connection);
  if (sentinel == sentinels_.end()) return;
  const bool awaited = asked_ && sentinels_[*asked_] == connection;
  *sentinel = sim::ConnectionId::none;
  if (!awaited) return;
  if (untried_.empty()) return rest(context);
  ask_next(context);
}

void Scan::ask_next(sim::Context& context) {
  if (untried_.empty()) {
    untried_.resize(sentinels_.size());
    std::iota(untried_.begin(), untried_.end(), 0);
    context.random().shuffle(untried_);
  }
  asked_ = untried_.back();
  untried_.pop_back();
  sim::ConnectionId& connection = sentinels_[*asked_];
  const bool dials = connection == sim::ConnectionId::none;
  if (dials) connection = context.connect(sim::node_id(config_->deployment.servers + *asked_), sentinel_port);
  context.send(connection, PollPrimary{});
  wait(context, dials ? connect_timeout : config_->timeout);
}

void Scan::rest(sim::Context& context) {
  asked_.reset();
  context.close(probe_);
  wait(context, scan_interval);
}

void Scan::wait(sim::Context& context, Duration patience) {
  context.cancel(timer_);
  timer_ = context.set_timer(patience, ScanTimer{});
}

}  // namespace locksim::redis::redisson
