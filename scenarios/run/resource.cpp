#include "scenarios/run/resource.hpp"

#include <algorithm>

#include "protocols/shown_rows.hpp"
#include "scenarios/run/facts.hpp"

namespace locksim {
namespace {

constexpr const char* stale_token = "its token is below the highest seen";

bool fenced_off(std::optional<Token> token, std::optional<Token> highest) { return token && token < highest; }

}  // namespace

void Resource::on_message(sim::Context& context, sim::ConnectionId connection, NodeId from,
                          sim::View message) {
  context.send(connection, answer(context, from, message));
}

sim::Payload Resource::answer(sim::Context& context, NodeId client, sim::View request) {
  if (const auto* read = request.get_if<Read>()) return serve(context, client, *read);
  LOCKSIM_ASSERT(request.is<Write>());
  return serve(context, client, *request.get_if<Write>());
}

Resource::Reply Resource::serve(sim::Context& context, NodeId client, const Read& read) {
  Counter& counter = counters_[read.lock];
  if (guard_ == Guard::fence) {
    const auto highest = read.mode == Mode::write ? counter.highest_token : counter.highest_writer_token;
    if (fenced_off(read.token, highest)) {
      context.emit(facts::AccessRefused{read.lock, client, Mode::read, stale_token, read.token, highest});
      return {read.round, read.lock, Mode::read, false};
    }
    counter.highest_token = std::max(counter.highest_token, read.token);
    if (read.mode == Mode::write) counter.highest_writer_token = counter.highest_token;
  }
  if (read.mode == Mode::write) ++counter.mark;
  context.emit(facts::ReadServed{read.lock, client, counter.value, counter.version});
  return {read.round,    read.lock,       Mode::read,   true,
          counter.value, counter.version, counter.mark, counter.marked_job};
}

Resource::Reply Resource::serve(sim::Context& context, NodeId client, const Write& write) {
  std::vector<Reply>& latest = latest_writes_[client];
  if (!latest.empty() && latest.front().round > write.round) {
    // The client has moved on and ignores the answer. A first copy that was merely late still applies.
    const bool repeat = write.resent || overtaken_.erase({client, write.round, write.lock, write.part}) > 0;
    return repeat ? Reply{write.round, write.lock, Mode::write, false} : apply(context, client, write);
  }
  if (!latest.empty() && latest.front().round < write.round) latest.clear();
  for (const Reply& reply : latest) {
    if (reply.lock == write.lock && reply.part == write.part) return reply;
  }
  if (write.resent) overtaken_.emplace(client, write.round, write.lock, write.part);
  return latest.emplace_back(apply(context, client, write));
}

const char* Resource::objection(const Counter& counter, const Write& write) const {
  const bool fence = guard_ == Guard::fence || guard_ == Guard::fence_writes;
  if (fence && fenced_off(write.token, counter.highest_token)) return stale_token;
  if (guard_ == Guard::owner && write.mark != counter.mark) return "another read has marked the record since";
  if (guard_ == Guard::version && write.version != counter.version)
    return "the record has changed since its read";
  return nullptr;
}

Resource::Reply Resource::apply(sim::Context& context, NodeId client, const Write& write) {
  Counter& counter = counters_[write.lock];
  const auto reply = [&](bool accepted) {
    return Reply{write.round,     write.lock,   Mode::write,        accepted,  counter.value,
                 counter.version, counter.mark, counter.marked_job, write.part};
  };
  if (const char* why = objection(counter, write)) {
    context.emit(
        facts::AccessRefused{write.lock, client, Mode::write, why, write.token, counter.highest_token});
    return reply(false);
  }
  if (write.part == Part::counter) {
    context.emit(facts::WriteAccepted{write.lock, client, counter.writer, write.value, counter.value,
                                      write.version, counter.version});
    counter.value = write.value;
  } else {
    apply_to_job(context, client, write, counter);
  }
  counter.writer = client;
  ++counter.version;
  counter.highest_token = std::max(counter.highest_token, write.token);
  counter.highest_writer_token = std::max(counter.highest_writer_token, write.token);
  return reply(true);
}

void Resource::apply_to_job(sim::Context& context, NodeId client, const Write& write,
                            Counter& counter) const {
  if (write.part != Part::mark) {
    // To its sender a repeat looks like a success, so that it goes on to the mark.
    if (guard_ == Guard::unique && !counter.keys.insert(write.job)) {
      context.emit(facts::AccessRefused{write.lock, client, Mode::write, "the job's key is there already"});
    } else {
      context.emit(facts::JobDone{write.lock, client, write.job, ++counter.value});
    }
  }
  if (write.part != Part::effect) {
    counter.marked_job = std::max(counter.marked_job, write.job);
    context.emit(facts::JobMarked{write.lock, client, write.job});
  }
}

void Resource::describe(sim::Fields& out) const {
  for (const auto& [lock, counter] : counters_) {
    if (out.rows().size() == shown_rows) break;
    sim::Fields& row = out.row("counters")
                           .add("lock", lock)
                           .add("value", counter.value)
                           .add("writes", counter.version)
                           .add("highest token", counter.highest_token);
    if (counter.marked_job > 0) row.add("marked job", counter.marked_job);
  }
  count_the_rest(out, "counters", counters_.size());
}

}  // namespace locksim
