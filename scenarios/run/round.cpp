// The steps of a round, as numbered in application.hpp.

#include <algorithm>

#include "scenarios/run/application.hpp"

namespace locksim {
namespace {

constexpr const char* timed_out = "its acquire timed out";

}  // namespace

void Application::handle(sim::Context& context, const Due& due) {
  if (due.turn != turn_) return;
  switch (phase_) {
    case Phase::idle:
      return begin_round(context);
    case Phase::acquiring:
    case Phase::downgrading:
      if (stop_waiting(context, true)) give_up(context, timed_out);
      return;
    case Phase::granted:
      if (round_.held.size() > round_.locks.size()) return drop_write_lock(context);
      if (round_.held.size() == round_.locks.size()) return access_resource(context, Phase::reading);
      return enter(context, Phase::between_locks, workload_->between_locks.draw(holds_));
    case Phase::between_locks:
      return acquire(context);
    case Phase::reading:
    case Phase::writing:
    case Phase::marking:
      return leave(context, How::resource_timeout);
    case Phase::read:
      return enter(context, Phase::working,
                   std::exchange(long_hold_, std::nullopt).value_or(workload_->hold.draw(holds_)));
    case Phase::working:
      return reenter(context);
    case Phase::checked:
      return access_resource(context, Phase::writing);
    case Phase::about_to_mark:
      return mark(context);
    case Phase::working_as_reader:
      return leave(context, How::completed);
    case Phase::leaving:
      return release_all(context);
    default:
      LOCKSIM_ASSERT(false);
  }
}

void Application::handle(sim::Context& context, const Outcome& outcome) {
  const bool answers_wait = waiting() && outcome.lock == wanted().lock;
  switch (outcome.kind) {
    case Outcome::Kind::ready:
      return context.emit(facts::ClientReady{});
    case Outcome::Kind::acquired:
      LOCKSIM_ASSERT(answers_wait);
      return take(context, outcome.grant, false);
    case Outcome::Kind::busy:
      LOCKSIM_ASSERT(answers_wait);
      return give_up(context, wanted().try_only ? "the lock is busy" : timed_out);
    case Outcome::Kind::failed:
      LOCKSIM_ASSERT(answers_wait);
      return give_up(context, outcome.why != nullptr ? outcome.why : "its retries are used up");
    case Outcome::Kind::unavailable:
      if (answers_wait) service_down(context);
      return;
    case Outcome::Kind::lost:
      return lose(context, outcome);
    case Outcome::Kind::released:
      return released(context);
    case Outcome::Kind::counted:
      if (phase_ == Phase::counting) reenter(context);
      return;
    case Outcome::Kind::needless:
      LOCKSIM_ASSERT(answers_wait);
      context.emit(facts::JobSkipped{outcome.lock, due_job_});
      context.emit(facts::GaveUp{outcome.lock, "another has done the job", true});
      return leave(context, How::completed);
    case Outcome::Kind::marked:
      if (phase_ == Phase::marking) after_mark(context);
      return;
    case Outcome::Kind::not_marked:
      if (phase_ == Phase::marking) leave(context, How::lost);
      return;
    case Outcome::Kind::refused:
    case Outcome::Kind::in_doubt:
      return fail_access(context, outcome);
    case Outcome::Kind::not_counted:
      if (phase_ == Phase::counting) leave(context, How::lost);
      return;
  }
}

// ---- 1. Acquire ----

void Application::schedule_round(sim::Context& context, Duration delay) {
  const bool finished = workload_->rounds && rounds_done_ >= *workload_->rounds;
  enter(context, Phase::idle, finished ? std::nullopt : std::optional(delay));
  // The service would go on handing the jobs to a client that stayed.
  if (stopping_ || (finished && workload_->jobs && jobs().marked_in_service)) shut_down(context);
}

void Application::begin_round(sim::Context& context) {
  ++round_id_;
  round_.reentry_moves = 0;
  round_.winding_down = false;
  round_.job = 0;
  if (workload_->jobs) note_due_job(context);
  round_.queued = workload_->arrival_gap && !retrying_ ? context.monotonic() - arrival_ : 0s;
  if (!retrying_) {
    const bool reads = workload_->read_chance > 0 && choices_.chance(workload_->read_chance);
    round_.mode = reads ? RoundMode::read : workload_->mode;
    choose_locks();
  }
  acquire(context);
}

void Application::choose_locks() {
  std::vector<LockId>& locks = round_.locks;
  locks = fixed_locks_;
  if (!locks.empty()) return;
  const std::vector<double>& totals = *workload_->popularity;
  const auto chosen = [&locks](std::size_t lock) {
    return std::count(locks.begin(), locks.end(), static_cast<LockId>(lock)) > 0;
  };
  for (int n = 0; n < workload_->locks_per_round; ++n) {
    // Draw again on a repeat. Under a steep skew that could go on for ever, so then take the next that is
    // free.
    std::size_t lock = 0;
    for (int tries = 0; tries < 100; ++tries) {
      const double point = choices_.fraction() * totals.back();
      lock = static_cast<std::size_t>(std::upper_bound(totals.begin(), totals.end() - 1, point) -
                                      totals.begin());
      if (!chosen(lock)) break;
    }
    while (chosen(lock)) lock = (lock + 1) % totals.size();
    locks.push_back(static_cast<LockId>(lock));
  }
  if (workload_->sort_locks) {
    std::sort(locks.begin(), locks.end());
  } else {
    choices_.shuffle(locks);
  }
}

protocols::Request Application::wanted() const {
  if (round_.held.size() == round_.locks.size()) return {round_.locks.front(), Mode::read};
  const Mode mode = round_.mode == RoundMode::read ? Mode::read : Mode::write;
  return {round_.locks[round_.held.size()], mode, workload_->try_lock, workload_->clean_up, due_job_};
}

void Application::acquire(sim::Context& context) {
  const protocols::Request request = wanted();
  const bool downgrade = round_.held.size() == round_.locks.size();
  enter(context, downgrade ? Phase::downgrading : Phase::acquiring, workload_->acquire_timeout);
  context.emit(facts::Requested{request.lock, request.mode, std::exchange(round_.queued, 0s)});
  library_->acquire(context, request);
  context.emit(facts::Stepped{Step::request});
}

void Application::take(sim::Context& context, const protocols::Grant& grant, bool cached) {
  const protocols::Request request = wanted();
  round_.held.push_back({request.lock, request.mode, grant.token, cached});
  if (workload_->when_down == WhenDown::cached) last_grants_[request.lock] = grant;
  context.emit(facts::Granted{request.lock, request.mode, cached, grant});
  context.emit(facts::Stepped{Step::grant});
  enter(context, Phase::granted, 0s);
}

void Application::service_down(sim::Context& context) {
  if (workload_->when_down == WhenDown::fail_fast) {
    if (stop_waiting(context)) give_up(context, "the service is down");
  } else if (const auto last = last_grants_.find(wanted().lock); last != last_grants_.end()) {
    if (stop_waiting(context)) take(context, last->second, true);
  }
}

// False if the acquire ends with an outcome after all: it is in the inbox already, or the library's call has
// more to do before it returns.
bool Application::stop_waiting(sim::Context& context, bool at_deadline) {
  const auto is = [](Outcome::Kind kind) {
    return [kind](const auto& input) {
      return std::holds_alternative<Outcome>(input) && std::get<Outcome>(input).kind == kind;
    };
  };
  if (std::any_of(inbox_.begin(), inbox_.end(), is(Outcome::Kind::acquired)) ||
      std::any_of(inbox_.begin(), inbox_.end(), is(Outcome::Kind::busy)) ||
      std::any_of(inbox_.begin(), inbox_.end(), is(Outcome::Kind::needless)) ||
      std::any_of(inbox_.begin(), inbox_.end(), is(Outcome::Kind::failed))) {
    return false;
  }
  std::erase_if(inbox_, is(Outcome::Kind::unavailable));
  if (at_deadline) return library_->time_out(context, wanted().lock, workload_->clean_up);
  library_->abandon(context, wanted().lock, workload_->clean_up);
  return true;
}

void Application::give_up(sim::Context& context, const char* why) {
  context.emit(facts::GaveUp{wanted().lock, why});
  leave(context, How::not_acquired);
}

void Application::lose(sim::Context& context, const Outcome& outcome) {
  const auto held = std::find_if(round_.held.begin(), round_.held.end(), [&outcome](const Held& h) {
    return h.lock == outcome.lock && h.mode == outcome.mode && !h.cached;
  });
  if (held == round_.held.end() || held->lost) return;
  held->lost = true;
  context.emit(facts::LossReported{held->lock});
  if (workload_->stop_on_loss && !wind_down(context)) stop_round(context);
}

// False if the program stops at once.
bool Application::wind_down(sim::Context& context) {
  if (round_.winding_down) return true;
  const Duration delay = workload_->stop_takes.draw(stops_);
  if (delay <= 0s) return false;
  round_.winding_down = true;
  context.set_timer(delay, Stopped{round_id_});
  return true;
}

void Application::handle(sim::Context& context, const Stopped& stopped) {
  if (stopped.round != round_id_) return;
  round_.winding_down = false;
  if (std::ranges::any_of(round_.held, &Held::lost)) stop_round(context);
}

void Application::stop_round(sim::Context& context) {
  // Once the last check has passed, the write goes out whatever the library finds next.
  if (phase_ == Phase::checked || phase_ == Phase::about_to_mark) return;
  if (waiting()) {
    if (!stop_waiting(context)) return;
    context.emit(facts::GaveUp{wanted().lock, "it has lost a lock that it held"});
  }
  if (phase_ != Phase::leaving) round_.how = How::lost;
  release_all(context);
}

// ---- 2 and 6. Read and write ----

void Application::access_resource(sim::Context& context, Phase phase) {
  enter(context, phase, workload_->resource_timeout);
  for (Held& held : round_.held) held.awaited = true;
  send_awaited(context, false);
}

void Application::send_awaited(sim::Context& context, bool resent) {
  for (const Held& held : round_.held) {
    if (!held.awaited) continue;
    if (phase_ == Phase::reading) {
      send_to_resource(context, held.lock, Mode::read,
                       Resource::Read{round_id_, held.lock, held.mode, held.token});
    } else {
      send_to_resource(context, held.lock, Mode::write,
                       Resource::Write{round_id_, held.lock, resent, held.token, held.read.value + 1,
                                       held.read.version, held.read.mark, part_to_write(), round_.job});
    }
  }
}

void Application::send_to_resource(sim::Context& context, LockId lock, Mode access, sim::Payload request) {
  carried_ = library_->carry(context, lock, access, request.view());
  if (!carried_) context.send(connection_, std::move(request));
}

// The service that keeps the resource has failed a request, or the commit.
void Application::fail_access(sim::Context& context, const Outcome& outcome) {
  const bool refused = outcome.kind == Outcome::Kind::refused;
  const How how = refused ? How::refused : How::resource_timeout;
  if (!blocked() && phase_ != Phase::releasing) return;
  if (refused) {
    context.speaking_for(resource_).emit(
        facts::AccessRefused{outcome.lock, context.self(), outcome.mode, outcome.why});
  }
  if (blocked()) return leave(context, how);
  if (round_.how == How::completed) round_.how = how;
}

void Application::handle(sim::Context& context, const Resource::Reply& reply) {
  const Phase answered = reply.access == Mode::read           ? Phase::reading
                         : reply.part == Resource::Part::mark ? Phase::marking
                                                              : Phase::writing;
  if (reply.round != round_id_ || phase_ != answered) return;
  if (!reply.accepted) return leave(context, How::refused);
  for (Held& held : round_.held) {
    if (held.lock != reply.lock) continue;
    held.awaited = false;
    held.read = reply;
  }
  if (std::any_of(round_.held.begin(), round_.held.end(), [](const Held& held) { return held.awaited; }))
    return;
  if (phase_ == Phase::reading) return workload_->jobs ? choose_job(context) : begin_work(context);
  if (phase_ == Phase::marking) {
    after_mark(context);
  } else if (workload_->jobs) {
    after_effect(context);
  } else if (round_.mode == RoundMode::downgrade) {
    acquire(context);
  } else {
    leave(context, How::completed);
  }
}

// ---- 3. Work ----

void Application::begin_work(sim::Context& context) {
  context.emit(facts::Stepped{Step::read});
  enter(context, Phase::read, 0s);
}

// ---- 4. Re-enter ----

// Counts up to 1 + `reenter` and back down to 1. A count in the node takes a round trip for each move.
void Application::reenter(sim::Context& context) {
  const Held& held = round_.held.front();
  const int depth = workload_->reenter;
  const bool blind = !workload_->count_in_node && library_->reenters_lost_lock();
  while (round_.reentry_moves < 2 * depth) {
    if (!blind && !vouched_for(context, held)) return leave(context, How::lost);
    const int moves = ++round_.reentry_moves;
    const int count = 1 + std::min(moves, 2 * depth - moves);
    context.emit(facts::Reentered{held.lock, count});
    if (workload_->count_in_node && !held.cached) {
      enter(context, Phase::counting);
      return library_->store_count(context, held.lock, held.mode, count);
    }
  }
  check(context);
}

// ---- 5. Check ----

bool Application::vouched_for(const sim::Context& context, const Held& held) const {
  return held.cached || (!held.lost && library_->holds(context, held.lock, held.mode));
}

void Application::check(sim::Context& context) {
  if (workload_->stop_on_loss) {
    for (Held& held : round_.held) {
      if (vouched_for(context, held)) continue;
      const bool news = !std::exchange(held.lost, true);
      if (news) context.emit(facts::LossReported{held.lock});
      if (news ? wind_down(context) : round_.winding_down) continue;
      round_.how = How::lost;
      return release_all(context);
    }
  }
  if (round_.mode == RoundMode::read) return leave(context, How::completed);
  context.emit(facts::Stepped{Step::write});
  enter(context, Phase::checked, 0s);
}

// ---- 7. Downgrade ----

void Application::drop_write_lock(sim::Context& context) {
  const Held write_lock = round_.held.front();
  round_.held.erase(round_.held.begin());
  enter(context, Phase::dropping_write_lock);
  ++round_.releases;
  release(context, write_lock);
  released(context);
}

// ---- 8. Release ----

void Application::leave(sim::Context& context, How how) {
  round_.how = how;
  if (round_.held.empty()) return end_round(context);
  context.emit(facts::Stepped{Step::release});
  enter(context, Phase::leaving, 0s);
}

void Application::release(sim::Context& context, const Held& held) {
  context.emit(facts::Left{held.lock, held.mode});
  if (held.cached) return;
  ++round_.releases;
  library_->release(context, held.lock, held.mode);
}

void Application::release_all(sim::Context& context) {
  // One more than the library will answer, so that the round goes on even if it is asked for none.
  ++round_.releases;
  for (; !round_.held.empty(); round_.held.pop_back()) release(context, round_.held.back());
  enter(context, Phase::releasing);
  released(context);
}

void Application::released(sim::Context& context) {
  LOCKSIM_ASSERT(round_.releases > 0);
  if (--round_.releases > 0) return;
  if (phase_ == Phase::dropping_write_lock) {
    enter(context, Phase::working_as_reader, workload_->hold.draw(holds_));
  } else {
    end_round(context);
  }
}

void Application::end_round(sim::Context& context) {
  retrying_ = round_.how == How::refused && workload_->retry_refused;
  context.emit(facts::RoundEnded{round_.how, retrying_});
  if (retrying_) return schedule_round(context, 0s);
  ++rounds_done_;
  if (workload_->jobs) return schedule_round(context, after_job_round(context));
  if (!workload_->arrival_gap) return schedule_round(context, workload_->think.draw(gaps_));
  arrival_ += workload_->arrival_gap->draw(gaps_);
  schedule_round(context, arrival_ - context.monotonic());
}

}  // namespace locksim
