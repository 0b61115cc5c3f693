#include "protocols/kubernetes/kubernetes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "protocols/etcd/etcd.hpp"
#include "protocols/etcd/server.hpp"
#include "protocols/kubernetes/api_server.hpp"
#include "protocols/kubernetes/controller.hpp"

namespace locksim::kubernetes {
namespace {

namespace key {

using Type = Setting::Type;

constexpr Setting renew_deadline{
    "kubernetes.renew_deadline",
    Type::duration,
    "",
    "1ms..",
    "A leader stops when a round of renewals has gone this long without success. The default is 10 s, or two "
    "thirds of a `lock.ttl` that is 10 s or less.",
    "renewDeadline leader-elect-renew-deadline"};
constexpr Setting retry_period{"kubernetes.retry_period",
                               Type::duration,
                               "",
                               "1ms..",
                               "A leader renews this often, and a candidate looks every 1 to 2.2 times as "
                               "long. The default is 2 s, or a "
                               "fifth of the renew deadline if that is scaled down or too short for 2 s.",
                               "retryPeriod leader-elect-retry-period"};
constexpr Setting request_timeout{
    "kubernetes.request_timeout", Type::duration, "", "1ms..",
    "Of each request to an API server. The default is half the renew deadline, and at least 1 s."};
constexpr Setting release{
    "kubernetes.release",
    Type::choice,
    "when-done",
    "when-done|on-cancel|never",
    "`when-done`: the program clears the Lease itself when its work is over, as in a graceful stop. "
    "`on-cancel`: ReleaseOnCancel does that, and also tries to after a failed round, before the work is told "
    "to stop. `never`: client-go's default, with which every successor waits out the Lease.",
    "ReleaseOnCancel LeaderElectionReleaseOnCancel"};
constexpr Setting exit{
    "kubernetes.exit",
    Type::choice,
    "after-work",
    "after-work|at-once|never",
    "When a leader that could not renew exits. `after-work`: once it has left its critical section, as "
    "`on_loss` and `stop_takes` have it. `at-once`: as kube-scheduler does. `never`: it stands again under "
    "the same identity.",
    "OnStoppedLeading"};
constexpr Setting restart_delay{"kubernetes.restart_delay", Type::duration, "1s", "1ms..",
                                "How long after that exit the program runs again."};
constexpr Setting client_version{
    "kubernetes.client_version", Type::choice, "0.32", "0.32|0.34",
    "client-go's release. From 0.34, ReleaseOnCancel reads the Lease first, and clears it whoever holds it."};
constexpr Setting api_servers{"kubernetes.api_servers", Type::integer, "2", "1..51",
                              "They follow the members of etcd in number, and clients talk to them alone."};
constexpr Setting etcd_endpoints{
    "kubernetes.etcd_endpoints", Type::choice, "all", "all|one",
    "`all`: an API server's calls take turns among the members. `one`: the first API server knows only `s1`, "
    "the second only `s2`, and so on, as kubeadm sets them up."};

constexpr std::array all{&renew_deadline, &retry_period,   &request_timeout, &release,       &exit,
                         &restart_delay,  &client_version, &api_servers,     &etcd_endpoints};

// The scenario's own key, for a remedy that lengthens all three timings together.
constexpr Setting lease_duration{"lock.ttl", Type::duration};

}  // namespace key

// Those of Kubernetes' own components and of controller-runtime.
constexpr Duration usual_renew_deadline = 10s, usual_retry_period = 2s;

std::chrono::seconds stored_duration(Duration ttl) { return std::chrono::floor<std::chrono::seconds>(ttl); }

Duration whole_ms(Duration duration) { return std::max<Duration>(duration / 1ms * 1ms, 1ms); }

class Kubernetes : public protocols::Service {
 public:
  Kubernetes(const Table& table, const protocols::Cluster& cluster)
      : etcd_(etcd::read_config({}, cluster)),
        config_{etcd_.servers,
                static_cast<std::size_t>(table.integer(key::api_servers)),
                table.choice<Release>(key::release),
                table.choice<Exit>(key::exit),
                table.choice<Version>(key::client_version),
                table.duration(key::restart_delay)},
        shortest_ttl_(cluster.shortest_ttl > 0s ? cluster.shortest_ttl : cluster.longest_ttl),
        longest_ttl_(cluster.longest_ttl) {
    etcd_.endpoints = table.choice<etcd::Endpoints>(key::etcd_endpoints);
    etcd_.keepalive_time = etcd_keepalive_time;
    etcd_.keepalive_timeout = etcd_keepalive_timeout;
    if (table.has(key::renew_deadline)) renew_deadline_ = table.duration(key::renew_deadline);
    if (table.has(key::retry_period)) retry_period_ = table.duration(key::retry_period);
    if (table.has(key::request_timeout)) request_timeout_ = table.duration(key::request_timeout);
    validate(shortest_ttl_);
  }

  int observers() const override { return static_cast<int>(config_.api_servers); }
  std::unique_ptr<sim::Process> make_server(NodeId id) const override {
    if (sim::index(id) < etcd_.servers) return std::make_unique<etcd::Server>(etcd_, id);
    return std::make_unique<ApiServer>(etcd_, sim::node_id(sim::index(id) % etcd_.servers));
  }
  std::unique_ptr<protocols::LockClient> make_client(const protocols::ClientOptions& options) const override {
    return std::make_unique<Controller>(config_, timing(options.ttl), options.via);
  }

  protocols::Features features() const override { return {.renewal = true}; }
  // Nothing is renewed before a lock is held, so only etcd's timers need a phase.
  protocols::Periods periods(Duration /*ttl*/) const override { return {.server = etcd_.election_timeout()}; }
  Duration effective_ttl(Duration ttl) const override { return stored_duration(ttl); }
  std::string ttl_rule() const override { return "a Lease's duration is cut down to whole seconds"; }
  bool offers(protocols::Operation operation) const override {
    return operation != protocols::Operation::evict;
  }

  std::optional<std::vector<std::string_view>> compared() const override {
    return std::vector<std::string_view>{"API servers",
                                         "kubernetes.release=on-cancel",
                                         "kubernetes.release=never",
                                         "kubernetes.renew_deadline=1.5s",
                                         "kubernetes.renew_deadline=2s",
                                         "kubernetes.renew_deadline=3s",
                                         "kubernetes.renew_deadline=3.5s",
                                         "kubernetes.renew_deadline=10s",
                                         "kubernetes.retry_period=200ms",
                                         "kubernetes.retry_period=400ms",
                                         "kubernetes.retry_period=1s",
                                         "kubernetes.retry_period=2s"};
  }
  std::vector<std::string_view> compared_faults() const override {
    return {"pause", "crash", "partition", "delay", "stop of a client", "delete-lock"};
  }

  void declare(protocols::Semantics& semantics) const override {
    semantics.queue = false;
    semantics.gateways = true;
    semantics.expiry = protocols::Semantics::Expiry::rivals;
    semantics.words = {
        .lease = "Lease", .claim = "record", .validity = "time to renew", .observer = "API server"};
    const Timing longest = timing(longest_ttl_);
    semantics.remedies = {
        {.set = {{&key::exit, "at-once"}}, .against = {"slow_to_stop", "holder_cut_off"}},
        {.set = {{&key::release, "when-done"}}, .against = {"foreign_release", "orphan_claim"}},
        {.set = {{&key::renew_deadline, exact_text(whole_ms(shortest_ttl_ / 3))},
                 {&key::retry_period, exact_text(whole_ms(shortest_ttl_ / 15))}},
         .against = {"rival_clock"}},
        {.set = {{&key::lease_duration, exact_text(4 * std::min(longest_ttl_, max_duration / 4))},
                 {&key::renew_deadline, exact_text(4 * std::min(longest.renew_deadline, max_duration / 8))}},
         .against = {"quick_to_give_up", "blocked_storage", "renewal_unanswered"}}};
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    const Timing shortest = timing(shortest_ttl_);
    if ((!renew_deadline_ && shortest.renew_deadline != usual_renew_deadline) ||
        (!retry_period_ && shortest.retry_period != usual_retry_period)) {
      notes.push_back(
          fmt::format("client-go refuses its usual renew deadline of 10 s or retry period of 2 s with these "
                      "settings. For a Lease of {}, they are {} and {}.",
                      rounded_text(shortest.lease_duration), rounded_text(shortest.renew_deadline),
                      rounded_text(shortest.retry_period)));
    }
    for (const Timing& each : {shortest, timing(longest_ttl_)}) {
      const std::string warning = margin_warning(each);
      if (warning.empty()) continue;
      notes.push_back(warning);
      break;
    }
    if (config_.release == Release::when_done) {
      notes.emplace_back(
          "A holder clears the Lease when its work is over. client-go by default does not "
          "(kubernetes.release).");
    }
    return notes;
  }

  std::vector<protocols::Ignored> ignored(const protocols::Usage& /*usage*/) const override {
    std::vector<protocols::Ignored> all{{"clean_up", "a candidate that is cancelled releases nothing"}};
    if (config_.release != Release::on_cancel)
      all.push_back({key::client_version.key, "kubernetes.release is not on-cancel"});
    if (config_.exit == Exit::never) all.push_back({key::restart_delay.key, "kubernetes.exit is never"});
    return all;
  }

 private:
  // The usual timings hold wherever client-go accepts them. Otherwise they keep their ratios to 15 s.
  Timing timing(Duration ttl) const {
    Timing timing{stored_duration(ttl)};
    const bool scaled = !renew_deadline_ && ttl <= usual_renew_deadline;
    timing.renew_deadline = scaled ? whole_ms(Duration(timing.lease_duration) * 2 / 3)
                                   : renew_deadline_.value_or(usual_renew_deadline);
    const bool too_short = scaled || timing.renew_deadline <= most_jitter(usual_retry_period);
    timing.retry_period =
        retry_period_.value_or(too_short ? whole_ms(timing.renew_deadline / 5) : usual_retry_period);
    timing.request_timeout = request_timeout_.value_or(std::max<Duration>(timing.renew_deadline / 2, 1s));
    return timing;
  }

  void validate(Duration ttl) const {
    const Timing chosen = timing(ttl);
    if (chosen.lease_duration < 1s) {
      throw InputError(fmt::format("a TTL of {} is a Lease of 0 whole seconds, which the API server refuses",
                                   exact_text(ttl)));
    }
    if (ttl <= chosen.renew_deadline) {
      throw InputError(fmt::format("{} is {}, but client-go wants it below the lease duration, a TTL of {}",
                                   key::renew_deadline.key, exact_text(chosen.renew_deadline),
                                   exact_text(ttl)));
    }
    if (chosen.renew_deadline <= most_jitter(chosen.retry_period)) {
      throw InputError(fmt::format("{} is {}, but client-go wants it above 1.2 times {}, which is {}",
                                   key::renew_deadline.key, exact_text(chosen.renew_deadline),
                                   key::retry_period.key, exact_text(most_jitter(chosen.retry_period))));
    }
  }

  // client-go accepts timings under which a leader that is merely cut off outlasts its Lease.
  std::string margin_warning(const Timing& chosen) const {
    Duration leads = chosen.patience();
    if (config_.release == Release::on_cancel)
      leads += std::min(chosen.request_timeout, chosen.renew_deadline);
    // A candidate sees only the first renewal of each second.
    const Duration unseen = chosen.retry_period < 1s ? Duration(1s) : Duration(0);
    const Duration waits = chosen.lease_duration - unseen;
    if (leads < waits) return {};
    return fmt::format(
        "These timings leave no margin: a leader that is cut off goes on for {} after its last renewal, and "
        "a candidate may take over after {}{}.",
        rounded_text(leads), rounded_text(waits),
        unseen > 0s ? ", since renewals within one second look alike" : "");
  }

  etcd::Config etcd_;
  Config config_;
  Duration shortest_ttl_, longest_ttl_;
  std::optional<Duration> renew_deadline_, retry_period_, request_timeout_;
};

std::shared_ptr<const protocols::Service> configure(const Table& table, const protocols::Cluster& cluster) {
  return std::make_shared<Kubernetes>(table, cluster);
}

}  // namespace

const protocols::Protocol& protocol() {
  static constexpr protocols::Protocol kubernetes{
      "kubernetes", "Kubernetes", protocols::Structure::consensus, 3, key::all, configure};
  return kubernetes;
}

}  // namespace locksim::kubernetes
