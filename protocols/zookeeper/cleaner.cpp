#include "protocols/zookeeper/cleaner.hpp"

namespace locksim::zookeeper {

void Cleaner::remove_if_created(const Path& path, SessionId owner, Xid create) {
  const bool awaits = create != 0 && path.sequence != Path::fixed;
  jobs_.push_back({awaits ? Step::await_create : after_lost_create(path), path, owner, awaits ? create : 0});
  forget_done();
}

void Cleaner::remove_once(const Path& path, SessionId owner, Xid in_flight, bool creating) {
  const Step await = creating ? Step::await_create : Step::await_read;
  jobs_.push_back({in_flight != 0 ? await : after_lost_create(path), path, owner, in_flight, Unlock::once});
  forget_done();
}

void Cleaner::resume(sim::Context& context, Handle& handle) {
  for (Job& job : jobs_) {
    if (job.xid == 0) send(context, handle, job);
  }
  forget_done();
}

void Cleaner::on_reply(const Reply& reply) {
  for (Job& job : jobs_) {
    if (job.xid != reply.xid) continue;
    job.xid = 0;
    job.step = next(job, reply);
  }
  forget_done();
}

void Cleaner::on_disconnected() {
  for (Job& job : jobs_) {
    if (job.step == Step::await_create || job.step == Step::await_read || job.guarded()) {
      job.step = after_lost_create(job.path);
    } else if (job.unlock == Unlock::once && job.xid != 0) {
      job.step = Step::done;
    }
    job.xid = 0;
  }
  forget_done();
}

bool Cleaner::working_on(const Path& path) const {
  return std::any_of(jobs_.begin(), jobs_.end(), [&path](const Job& job) { return job.path == path; });
}

bool Cleaner::working_under(LockId lock) const {
  return std::any_of(jobs_.begin(), jobs_.end(), [lock](const Job& job) { return job.path.lock == lock; });
}

void Cleaner::describe(Fields& out) const {
  for (const Job& job : jobs_) job.path.describe(out.row("deleting"));
}

Cleaner::Step Cleaner::after_lost_create(const Path& path) {
  if (path.sequence == Path::fixed) return Step::check_owner;
  if (path.sequence != Path::sequential) return Step::remove;
  // Without a GUID there is no telling which node it made, if any.
  return path.guid != 0 ? Step::find_guid : Step::done;
}

Cleaner::Step Cleaner::next(Job& job, const Reply& reply) {
  if (job.step == Step::await_read) return after_lost_create(job.path);
  if (reply.error != Error::ok) return Step::done;
  switch (job.step) {
    case Step::await_create:
      job.path = reply.path;
      return Step::remove;
    case Step::find_guid:
      if (const Znode* node = find_guid(reply.listing(), job.path.guid)) {
        job.path = node->path;
        return Step::remove;
      }
      return Step::done;
    case Step::check_owner:
      return reply.stat.ephemeral_owner == job.owner ? Step::remove : Step::done;
    default:
      return Step::done;
  }
}

void Cleaner::send(sim::Context& context, Handle& handle, Job& job) const {
  if (job.guarded() && job.owner != handle.session()) {
    // It goes with its session, which could be at any moment.
    job.step = Step::done;
  } else if (job.step == Step::find_guid) {
    if (config_->sync_before_list) handle.submit(context, Op::sync, {job.path.lock});
    job.xid = handle.submit(context, Op::get_children, {job.path.lock});
  } else if (job.step == Step::check_owner) {
    // Only a write is sure to be ordered after the one whose answer was lost.
    handle.submit(context, Op::set_data, {});
    job.xid = handle.submit(context, Op::exists, job.path);
  } else {
    job.xid = handle.submit(context, Op::remove, job.path);
  }
}

void Cleaner::forget_done() {
  std::erase_if(jobs_, [](const Job& job) { return job.step == Step::done; });
}

}  // namespace locksim::zookeeper
