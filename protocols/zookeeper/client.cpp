#include "protocols/zookeeper/client.hpp"

#include <map>
#include <utility>

#include "protocols/give_up_timer.hpp"
#include "protocols/zookeeper/herd_recipe.hpp"
#include "protocols/zookeeper/queue_recipe.hpp"

namespace locksim::zookeeper {
namespace {

using Kind = protocols::Outcome::Kind;

enum class Standing : std::uint8_t { connected, suspended, lost, starting, unreachable };

const char* name(Standing standing, Library library) {
  using Names = std::array<const char*, 3>;
  constexpr std::array names{Names{"RECONNECTED", "SUSPENDED", "LOST"},
                             Names{"SyncConnected", "Disconnected", "Expired"},
                             Names{"CONNECTED", "SUSPENDED", "LOST"}};
  if (standing > Standing::lost) return "connecting";
  return names[static_cast<std::size_t>(library)][static_cast<std::size_t>(standing)];
}

struct SuspendedTooLong {
  static constexpr std::string_view kind = "checkSessionExpiration";
};

struct LockRetry {
  static constexpr std::string_view kind = "KazooRetry";
};

// Runs the recipes over a handle, and tells the application how its session stands.
class Client : public sim::Copyable<Client, protocols::LockClient> {
 public:
  Client(const Config& config, const protocols::ClientOptions& options)
      : config_(&config),
        via_(options.via),
        policy_(options.policy),
        handle_(config, options.ttl, policy_.give_up_after.has_value()),
        cleaner_(config),
        give_up_(policy_.give_up_after) {}

  void acquire(sim::Context& context, const protocols::Request& request) override {
    LOCKSIM_ASSERT(!acquire_ && !timed_out_);
    if (handle_.closed()) handle_.open(context, via_);
    if (config_->recipe == RecipeKind::herd) {
      acquire_ = {request, HerdRecipe(request)};
    } else if (const auto kept = stepped_down_.extract(request.lock)) {
      acquire_ = {request, QueueRecipe(request, kept.mapped())};
    } else {
      const auto write = held_.find({request.lock, Mode::write});
      const bool downgrades = request.mode == Mode::read && write != held_.end();
      const auto write_node = downgrades ? std::optional(write->second.node) : std::nullopt;
      acquire_ = {request, QueueRecipe(tools(context), request, write_node)};
    }
    if (!handle_.connected()) await_connection(context);
    if (standing_ != Standing::connected && standing_ != Standing::starting) report_unavailable();
    resume(context);
  }

  void abandon(sim::Context& context, LockId lock, bool clean_up) override {
    if (timed_out_ && timed_out_->request.lock == lock) timed_out_.reset();
    if (!acquire_ || acquire_->request.lock != lock) return;
    if (clean_up) with_recipe([&](const auto& recipe) { recipe.clean_up(tools(context)); });
    context.cancel(acquire_->sleep);
    acquire_.reset();
    resume(context);
  }

  // The deadline of Curator's and kazoo's locks covers only the wait for a watch. Their requests block.
  bool time_out(sim::Context& context, LockId lock, bool clean_up) override {
    const protocols::Request request = acquire_.value().request;
    abandon(context, lock, clean_up);
    if (!clean_up || config_->library == Library::java || config_->recipe != RecipeKind::queue) return true;
    const bool deletes = cleaner_.working_under(lock);
    if (deletes || !handle_.connected()) timed_out_ = {request, deletes};
    return !timed_out_;
  }

  void release(sim::Context& context, LockId lock, Mode mode) override {
    const auto held = held_.extract({lock, mode});
    if (held.empty()) return report(Kind::released, lock, mode);
    const OwnNode& node = held.mapped().node;
    if (count_ && count_->path == node.path) count_.reset();
    if (held_.empty()) give_up_.stop(context);
    const bool latch = config_->recipe == RecipeKind::latch;
    if (latch && held.mapped().lost && !handle_.connected()) {
      stepped_down_[lock] = node;
    } else {
      cleaner_.remove(node.path, node.owner, policy_.unlock);
    }
    // A latch does not wait for its delete.
    if (latch) {
      report(Kind::released, lock, mode);
    } else {
      releasing_.push_back(node.path);
    }
    resume(context);
  }

  bool holds(const sim::Context& context, LockId lock, Mode mode) const override {
    const auto held = held_.find({lock, mode});
    return held != held_.end() && !held->second.lost && !give_up_.passed(context);
  }

  // InterProcessMutex only counts, and never looks at the state of the connection.
  bool reenters_lost_lock() const override {
    return config_->library == Library::curator && config_->recipe != RecipeKind::latch;
  }

  void store_count(sim::Context& context, LockId lock, Mode mode, int count) override {
    const auto held = held_.find({lock, mode});
    if (held == held_.end()) return report(Kind::not_counted, lock, mode);
    count_ = {held->second.node.path, count};
    resume(context);
  }

  void background_write(sim::Context& context) override {
    if (handle_.connected()) handle_.submit(context, Op::set_data, {});
  }

  void shut_down(sim::Context& context) override { close_session(context); }

  void on_start(sim::Context& context) override { handle_.open(context, via_); }

  void on_connected(sim::Context& context, ConnectionId connection) override {
    handle_.on_connected(context, connection);
  }

  void on_message(sim::Context& context, ConnectionId connection, NodeId /*from*/,
                  sim::View message) override {
    const Handle::Event event = handle_.on_message(context, connection, message);
    if (event != Handle::Event::heard) return on_event(context, event);
    state_deadline(context);
    if (const auto* reply = message.get_if<Reply>()) {
      on_reply(context, *reply);
    } else if (const auto* watch = message.get_if<WatchEvent>()) {
      with_recipe([&](auto& recipe) { recipe.on_watch(tools(context), watch->path); });
    }
    resume(context);
  }

  void on_closed(sim::Context& context, ConnectionId connection, sim::CloseReason /*reason*/) override {
    on_event(context, handle_.on_closed(context, connection));
  }

  void on_timer(sim::Context& context, sim::View tag) override {
    if (tag.is<LockRetry>()) {
      acquire_.value().sleep = sim::TimerId::none;
      return resume(context);
    }
    if (tag.is<protocols::GiveUpTimer::Due>()) return on_event(context, Handle::Event::expired);
    if (!tag.is<SuspendedTooLong>()) return on_event(context, handle_.on_timer(context, tag));
    // Curator measures this on the wall clock, so a rollback puts LOST off.
    const Duration left = longest_suspension() - (context.wall() - suspended_since_);
    if (left >= 1ms) {
      lost_timer_ = context.set_timer(left, SuspendedTooLong{});
    } else {
      on_event(context, Handle::Event::expired);
    }
  }

  void describe(Fields& out) const override {
    const char* state = standing_ == Standing::connected ? "connected" : name(standing_, config_->library);
    out.add("state", handle_.closed() ? "closed" : state);
    handle_.describe(out);
    if (acquire_) {
      std::visit([&out](const auto& recipe) { recipe.describe(out.row("acquiring")); }, acquire_->recipe);
    }
    for (const auto& [key, held] : held_) {
      Fields& row = out.row("held");
      held.node.path.describe(row);
      row.add("token", held.node.token).add("reported_lost", held.lost);
    }
    for (const auto& [lock, node] : stepped_down_) node.path.describe(out.row("stepped down"));
    cleaner_.describe(out);
  }

 private:
  struct Acquire {
    protocols::Request request;
    std::variant<HerdRecipe, QueueRecipe> recipe;
    KazooRetry retry{};
    sim::TimerId sleep = sim::TimerId::none;
    std::int64_t failed_tries = 0;
    MonotonicTime first_try{};  // Of a call that waits for a connection.

    bool awaits_reply() const {
      return std::visit([](const auto& each) { return each.awaits_reply(); }, recipe);
    }
    bool awaits_watch() const {
      return std::visit([](const auto& each) { return each.awaits_watch(); }, recipe);
    }
  };
  // Past its deadline, and blocked in the delete of its node, or else in a create that awaits a connection.
  struct TimedOut {
    protocols::Request request;
    bool deletes = false;
  };
  struct Held {
    OwnNode node;
    bool lost = false;
  };
  // A count is stored in two steps: read the node's owner, then write.
  struct Count {
    Path path;
    int value = 0;
    bool owner_checked = false;
    Xid xid = 0;
  };

  Tools tools(sim::Context& context) { return {context, *config_, handle_, cleaner_}; }

  template <class Action>
  void with_recipe(const Action& action) {
    if (acquire_) std::visit(action, acquire_->recipe);
  }

  // Sends whatever waits for its turn or for a connection.
  void resume(sim::Context& context) {
    const bool connected = handle_.connected();
    if (connected) {
      cleaner_.resume(context, handle_);
      if (acquire_ && acquire_->sleep == sim::TimerId::none) {
        with_recipe([&](auto& recipe) { recipe.resume(tools(context)); });
      }
      if (count_ && count_->xid == 0) {
        const Op op = count_->owner_checked ? Op::set_data : Op::exists;
        count_->xid = handle_.submit(context, op, count_->path, count_->value);
      }
    }
    if (timed_out_ && (timed_out_->deletes ? !cleaner_.working_under(timed_out_->request.lock) : connected)) {
      report(Kind::busy, timed_out_->request.lock, timed_out_->request.mode);
      timed_out_.reset();
    }
    // Without a connection the delete goes on in the background.
    std::erase_if(releasing_, [&](const Path& path) {
      if (connected && cleaner_.working_on(path)) return false;
      report(Kind::released, path.lock, path.mode);
      return true;
    });
    const bool idle = ready_ && !acquire_ && !timed_out_ && held_.empty() && releasing_.empty();
    if (policy_.lease_per_acquire && idle) close_session(context);
  }

  // Its nodes go with it.
  void close_session(sim::Context& context) {
    handle_.close(context);
    context.cancel(lost_timer_);
    cleaner_ = Cleaner(*config_);
    stepped_down_.clear();
    standing_ = Standing::starting;
  }

  Duration longest_suspension() const { return handle_.timeout() * config_->expiration_percent / 100; }

  void await_connection(const sim::Context& context) {
    if (config_->library == Library::curator)
      acquire_->first_try = context.monotonic() + curator_connection_timeout;
  }

  // Whether this failure of a connection, or of a try to connect, fails a request of the acquire. The Java
  // client fails those that wait to be sent too. kazoo keeps them for as long as the session lasts.
  bool fails_try(const sim::Context& context, bool ended) {
    if (acquire_->awaits_watch()) {
      await_connection(context);
      return false;
    }
    if (acquire_->awaits_reply()) {
      acquire_->first_try = context.monotonic();
      return true;
    }
    return config_->library == Library::kazoo ? ended : context.monotonic() >= acquire_->first_try;
  }

  void count_failed_try(sim::Context& context) {
    if (!policy_.retries || ++acquire_->failed_tries <= *policy_.retries) return;
    const protocols::Request request = acquire_->request;
    abandon(context, request.lock, request.clean_up);
    report(Kind::failed, request.lock, request.mode);
  }

  // kazoo's Lock sleeps before it tries again, and longer each time within one acquire.
  void back_off(sim::Context& context) {
    if (config_->library != Library::kazoo) return;
    const Duration sleep = acquire_->retry.next_sleep(context.random(), kazoo_max_lock_retry_delay);
    acquire_->sleep = context.set_timer(sleep, LockRetry{});
  }

  void on_reply(sim::Context& context, const Reply& reply) {
    cleaner_.on_reply(reply);
    if (count_ && count_->xid == reply.xid) on_count_reply(reply);
    Progress progress = Progress::pending;
    with_recipe([&](auto& recipe) { progress = recipe.on_reply(tools(context), reply); });
    if (progress == Progress::pending) return;
    if (progress == Progress::started_over) {
      back_off(context);
      return count_failed_try(context);
    }

    const protocols::Request request = acquire_->request;
    if (progress == Progress::busy) {
      abandon(context, request.lock, request.clean_up);
      return report(Kind::busy, request.lock, request.mode);
    }
    const OwnNode node = std::visit([](const auto& recipe) { return recipe.node(); }, acquire_->recipe);
    acquire_.reset();
    held_[{request.lock, request.mode}] = {node};
    give_up_.renewed(context, handle_.last_answered());
    report(Kind::acquired, request.lock, request.mode, {node.token, node.owner, handle_.deadline()});
  }

  void on_count_reply(const Reply& reply) {
    const Count count = *count_;
    count_.reset();
    if (reply.error == Error::ok && count.owner_checked) {
      report(Kind::counted, count.path.lock, count.path.mode);
    } else if (reply.error == Error::ok && reply.stat.ephemeral_owner == handle_.session()) {
      count_ = {count.path, count.value, true};
    } else {
      report(Kind::not_counted, count.path.lock, count.path.mode);
    }
  }

  void on_event(sim::Context& context, Handle::Event event) {
    if (event == Handle::Event::none) return;
    if (event == Handle::Event::connected) {
      on_session_up(context);
    } else {
      on_session_down(context, event == Handle::Event::expired);
    }
    resume(context);
  }

  void on_session_up(sim::Context& context) {
    context.cancel(lost_timer_);
    context.emit(facts::Attached{handle_.server()});
    state_deadline(context);
    // The handle has just restored the watch, which is one more request.
    if (const auto watched = acquire_ ? handle_.watched(acquire_->request.lock) : std::nullopt) {
      context.emit(facts::Asked{acquire_->request.lock, facts::Asked::Operation::watch, *watched});
    }
    // The application has not come back for these, so it has closed their latches.
    for (const auto& [lock, node] : std::exchange(stepped_down_, {}))
      cleaner_.remove(node.path, node.owner, policy_.unlock);
    if (standing_ > Standing::lost) {
      standing_ = Standing::connected;
      if (!std::exchange(ready_, true)) report(Kind::ready);
    } else {
      change_standing(context, Standing::connected);
    }
  }

  void on_session_down(sim::Context& context, bool ended) {
    cleaner_.on_disconnected();
    if (count_) count_ = {count_->path, count_->value};
    const bool try_failed = acquire_ && fails_try(context, ended);
    const auto* queue = acquire_ ? std::get_if<QueueRecipe>(&acquire_->recipe) : nullptr;
    if (queue != nullptr && queue->awaits_reply()) back_off(context);
    with_recipe([&](auto& recipe) { recipe.on_disconnected(tools(context), ended); });
    // A server that says "expired" is within reach.
    if (!ended) report_unavailable();

    if (ended) {
      context.cancel(lost_timer_);
      change_standing(context, Standing::lost);
      report_losses(context);
      handle_.open(context);
    } else if (standing_ == Standing::starting) {
      standing_ = Standing::unreachable;
    } else if (standing_ == Standing::connected) {
      change_standing(context, Standing::suspended);
      if (config_->loss_on == LossOn::suspended) report_losses(context);
      // Curator gives a session up without a server's word.
      if (config_->library == Library::curator) {
        suspended_since_ = context.wall();
        lost_timer_ = context.set_timer(longest_suspension(), SuspendedTooLong{});
      }
    }
    if (try_failed) count_failed_try(context);
  }

  void change_standing(sim::Context& context, Standing standing) {
    standing_ = standing;
    context.emit(facts::SessionChanged{name(standing, config_->library)});
  }

  void report_unavailable() {
    if (acquire_) report(Kind::unavailable, acquire_->request.lock, acquire_->request.mode);
  }

  void report_losses(sim::Context& context) {
    give_up_.stop(context);
    for (auto& [key, held] : held_) {
      if (!held.lost) report(Kind::lost, key.first, key.second);
      held.lost = true;
    }
  }

  void state_deadline(sim::Context& context) {
    context.emit(facts::DeadlineMoved{handle_.session(), handle_.deadline()});
    for (const auto& [key, held] : held_) {
      if (held.lost) continue;
      give_up_.renewed(context, handle_.last_answered());
      // A client that won on an abandoned session's node takes its present session to be keeping that alive.
      if (held.node.owner != handle_.session())
        context.emit(facts::DeadlineMoved{held.node.owner, handle_.deadline()});
    }
  }

  const Config* config_;
  std::optional<NodeId> via_;
  protocols::Policy policy_;
  Handle handle_;
  Cleaner cleaner_;
  protocols::GiveUpTimer give_up_;
  bool ready_ = false;
  Standing standing_ = Standing::starting;
  WallTime suspended_since_;
  sim::TimerId lost_timer_ = sim::TimerId::none;

  std::optional<Acquire> acquire_;
  std::optional<TimedOut> timed_out_;
  std::map<std::pair<LockId, Mode>, Held> held_;
  std::map<LockId, OwnNode> stepped_down_;  // A latch keeps its node when it stops leading.
  std::optional<Count> count_;
  std::vector<Path> releasing_;
};

}  // namespace

std::unique_ptr<protocols::LockClient> make_client(const Config& config,
                                                   const protocols::ClientOptions& options) {
  return std::make_unique<Client>(config, options);
}

}  // namespace locksim::zookeeper
