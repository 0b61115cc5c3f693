#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "sim/disk.hpp"
#include "sim/draws.hpp"

namespace locksim::sim {

// routes[a][b] lists the latencies that a packet from site a to site b adds up.
using Routes = std::vector<std::vector<std::vector<Distribution>>>;

// The traffic that a partition or a delay covers.
struct Cut {
  std::vector<NodeId> targets;
  // If empty, everyone outside `targets` but `spared`.
  std::vector<NodeId> others;
  NodeId spared = NodeId::none;
  bool one_way = false;  // Only what the targets send.
};

// Linux's TCP_RTO_MIN.
inline constexpr Duration data_retransmit = 200ms;
// How late a packet of data is that was lost this many times in a row.
Duration time_lost(int losses);
// When Linux gives up on data that is not acknowledged, with tcp_retries2 at its default of 15.
inline constexpr Duration retransmissions_end = 924'600ms;

// What lies between hosts: latency, loss, partitions and delays. It knows nothing of connections.
class Links {
 public:
  Links(Routes routes, double loss, Random random, Duration losses_below = Duration::max());

  void add_host(std::string_view name, std::size_t site);
  // The link in one direction. Each has a random stream named after its ends.
  std::uint32_t between(NodeId from, NodeId to);

  // `retransmit_after` is TCP's first time-out for this kind of packet.
  Duration transit_time(std::uint32_t link_number, Duration retransmit_after) {
    Link& link = links_[link_number];
    const Duration latency = link.latencies.next(link.route);
    return loss_ > 0 || delays_ > 0 ? latency + hold_ups(link, retransmit_after) : latency;
  }
  bool has_partitions() const { return rules_.size() > delays_; }
  bool partitioned(NodeId from, NodeId to) const { return has_partitions() && find_partition(from, to); }

  // A partition if there is no delay.
  void add(EffectId effect, Cut cut, std::optional<Distribution> delay);
  void remove(EffectId effect);
  // What this one delay adds to a packet on the link: nothing, if it does not cover it.
  Duration delay_by(EffectId effect, std::uint32_t link_number);

 private:
  struct Link {
    Random& random() { return latencies.interrupt(route); }

    Draws latencies;
    Draws::Sum route;
    NodeId from, to;
  };
  struct Rule {
    Cut cut;
    std::optional<Distribution> delay;
  };
  struct Host {
    std::uint64_t name_hash;
    std::size_t site;
    std::vector<EffectId> targeted_by;
    // Its peers of no higher number, each with the link to it. The link back has the next number.
    std::vector<std::pair<NodeId, std::uint32_t>> links;
  };

  template <class Visitor>
  void for_each_rule(NodeId from, NodeId to, const Visitor& visit) const;
  void add_link(NodeId from, NodeId to);
  Duration hold_ups(Link& link, Duration retransmit_after) const;
  bool find_partition(NodeId from, NodeId to) const;

  std::shared_ptr<const Routes> routes_;
  double loss_;
  Duration losses_below_;
  Random random_;
  std::vector<Host> hosts_;
  std::vector<Link> links_;
  std::map<EffectId, Rule> rules_;
  std::size_t delays_ = 0;
};

}  // namespace locksim::sim
