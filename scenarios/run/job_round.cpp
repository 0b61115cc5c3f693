// How a round differs when it is for a job. Every client wakes when a job falls due, and under the lock:
//
//   1. It reads the mark, which names the last job that counts as done. If that is the one due, it leaves.
//   2. It begins the job after the mark. With mark = "before" it moves the mark now.
//   3. It works, and sends the job's effect.
//   4. With mark = "after" it moves the mark now.
//
// If more jobs are due, the next round follows at once. Without marks a client does the latest job that is
// due.

#include <algorithm>

#include "scenarios/run/application.hpp"

namespace locksim {

Duration Application::begin_jobs(sim::Context& context, const Begin& begin) {
  zero_ = context.monotonic() - begin.since_zero;
  const std::int64_t due = jobs().due_by(begin.since_zero + begin.delay);
  // Only a mark can tell whether the jobs that fell due while it was away have been done.
  const bool looks_back = due > 0 && jobs().mark != Jobs::Mark::never;
  due_job_ = looks_back ? due : due + 1;
  return std::max(begin.delay, until_job(context));
}

Duration Application::until_job(const sim::Context& context) {
  const Duration wait = zero_ + due_job_ * jobs().every - context.monotonic();
  return std::max<Duration>(wait, 0s) + jobs().jitter.draw(gaps_);
}

Duration Application::after_job_round(sim::Context& context) {
  if (round_.how == How::completed && round_.job != 0 && round_.job < due_job_) return 0s;
  ++due_job_;
  return until_job(context);
}

void Application::note_due_job(const sim::Context& context) {
  due_job_ = std::max(due_job_, jobs().due_by(context.monotonic() - zero_));
}

void Application::choose_job(sim::Context& context) {
  const Held& held = round_.held.front();
  const std::int64_t at_service = jobs().marked_in_service ? library_->marked_job(held.lock) : 0;
  const std::int64_t marked = std::max(held.read.marked_job, at_service);
  if (marked >= due_job_) {
    context.emit(facts::JobSkipped{held.lock, marked});
    if (!jobs().marked_in_service || at_service == marked) return leave(context, How::completed);
    // The resource has the mark, and the service has yet to hear of it.
    round_.job = marked;
    return approach_mark(context);
  }
  if (jobs().mark == Jobs::Mark::never) note_due_job(context);
  round_.job = jobs().mark == Jobs::Mark::never ? due_job_ : marked + 1;
  context.emit(facts::JobBegun{held.lock, round_.job});
  if (jobs().mark == Jobs::Mark::before) return approach_mark(context);
  begin_work(context);
}

void Application::after_effect(sim::Context& context) {
  const bool to_mark =
      jobs().mark == Jobs::Mark::after || (jobs().mark == Jobs::Mark::together && jobs().marked_in_service);
  if (to_mark) return approach_mark(context);
  leave(context, How::completed);
}

void Application::approach_mark(sim::Context& context) {
  context.emit(facts::Stepped{Step::mark});
  enter(context, Phase::about_to_mark, 0s);
}

void Application::mark(sim::Context& context) {
  if (!jobs().marked_in_service) return access_resource(context, Phase::marking);
  enter(context, Phase::marking);
  library_->mark_job(context, round_.held.front().lock, round_.job);
}

void Application::after_mark(sim::Context& context) {
  if (jobs().mark == Jobs::Mark::before) return begin_work(context);
  leave(context, How::completed);
}

Resource::Part Application::part_to_write() const {
  if (!workload_->jobs) return Resource::Part::counter;
  if (phase_ == Phase::marking) return Resource::Part::mark;
  return jobs().mark == Jobs::Mark::together ? Resource::Part::effect_and_mark : Resource::Part::effect;
}

}  // namespace locksim
