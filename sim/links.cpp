#include "sim/links.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace locksim::sim {
namespace {

// Linux's TCP_RTO_MAX.
constexpr Duration longest_retransmit = 120s;
// Each is looked at for every packet.
constexpr std::size_t most_rules_per_host = 100;

bool contains(const std::vector<NodeId>& sorted, NodeId node) {
  return std::binary_search(sorted.begin(), sorted.end(), node);
}

bool on_far_side(const Cut& cut, NodeId node) {
  return cut.others.empty() ? node != cut.spared && !contains(cut.targets, node) : contains(cut.others, node);
}

}  // namespace

Duration time_lost(int losses) {
  Duration time{};
  for (Duration wait = data_retransmit; losses > 0; --losses, wait = std::min(2 * wait, longest_retransmit))
    time += wait;
  return time;
}

Links::Links(Routes routes, double loss, Random random, Duration losses_below)
    : routes_(std::make_shared<const Routes>(std::move(routes))),
      loss_(loss),
      losses_below_(losses_below),
      random_(random) {}

void Links::add_host(std::string_view name, std::size_t site) {
  LOCKSIM_ASSERT(site < routes_->size());
  hosts_.push_back({hash_text(name), site, {}, {}});
}

std::uint32_t Links::between(NodeId from, NodeId to) {
  const NodeId low = std::min(from, to), high = std::max(from, to);
  const std::uint32_t back = from == high ? 0 : 1;
  for (const auto& [peer, link] : hosts_[index(high)].links) {
    if (peer == low) return link + back;
  }
  const auto link = static_cast<std::uint32_t>(links_.size());
  hosts_[index(high)].links.emplace_back(low, link);
  add_link(high, low);
  add_link(low, high);
  return link + back;
}

void Links::add_link(NodeId from, NodeId to) {
  const Host& sender = hosts_[index(from)];
  const Host& receiver = hosts_[index(to)];
  const Random random = random_.numbered(sender.name_hash).numbered(receiver.name_hash);
  links_.push_back({Draws(random), (*routes_)[sender.site][receiver.site], from, to});
}

template <class Visitor>
void Links::for_each_rule(NodeId from, NodeId to, const Visitor& visit) const {
  if (from == to) return;
  const auto covers_outgoing = [&](const Cut& cut) {
    return contains(cut.targets, from) && on_far_side(cut, to);
  };
  for (const EffectId effect : hosts_[index(from)].targeted_by) {
    const Rule& rule = rules_.at(effect);
    if (covers_outgoing(rule.cut)) visit(rule);
  }
  for (const EffectId effect : hosts_[index(to)].targeted_by) {
    const Rule& rule = rules_.at(effect);
    if (!rule.cut.one_way && on_far_side(rule.cut, from) && !covers_outgoing(rule.cut)) visit(rule);
  }
}

Duration Links::hold_ups(Link& link, Duration retransmit_after) const {
  Duration time{};
  while (loss_ > 0 && link.random().chance(loss_) && time + retransmit_after < losses_below_) {
    time += retransmit_after;
    retransmit_after = std::min(2 * retransmit_after, longest_retransmit);
  }
  for_each_rule(link.from, link.to, [&](const Rule& rule) {
    if (rule.delay) time = std::min(time + rule.delay->draw(link.random()), max_duration);
  });
  return time;
}

Duration Links::delay_by(EffectId effect, std::uint32_t link_number) {
  Link& link = links_[link_number];
  Duration time{};
  for_each_rule(link.from, link.to, [&](const Rule& rule) {
    if (&rule == &rules_.at(effect)) time = rule.delay->draw(link.random());
  });
  return time;
}

bool Links::find_partition(NodeId from, NodeId to) const {
  bool found = false;
  for_each_rule(from, to, [&found](const Rule& rule) { found = found || !rule.delay; });
  return found;
}

void Links::add(EffectId effect, Cut cut, std::optional<Distribution> delay) {
  std::sort(cut.targets.begin(), cut.targets.end());
  std::sort(cut.others.begin(), cut.others.end());
  for (const NodeId target : cut.targets) {
    std::vector<EffectId>& effects = hosts_[index(target)].targeted_by;
    if (effects.size() == most_rules_per_host) {
      throw LimitExceeded(fmt::format("more than {} partitions and delays of one node are in force at once",
                                      most_rules_per_host));
    }
    effects.push_back(effect);
  }
  if (delay) ++delays_;
  LOCKSIM_ASSERT(rules_.emplace(effect, Rule{std::move(cut), std::move(delay)}).second);
}

void Links::remove(EffectId effect) {
  const auto rule = rules_.find(effect);
  LOCKSIM_ASSERT(rule != rules_.end());
  for (const NodeId target : rule->second.cut.targets) std::erase(hosts_[index(target)].targeted_by, effect);
  if (rule->second.delay) --delays_;
  rules_.erase(rule);
}

}  // namespace locksim::sim
