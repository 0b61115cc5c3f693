#include "protocols/zookeeper/data_tree.hpp"

#include <algorithm>

#include "protocols/shown_rows.hpp"

namespace locksim::zookeeper {

Children& DataTree::ParentNode::edit() {
  if (children.use_count() > 1) children = std::make_shared<Children>(*children);
  return *children;
}

void DataTree::prepare(Request& request) const {
  Path& path = request.path;
  if (request.op == Op::create) {
    if (path.sequence != Path::fixed && !has_parent(path.lock)) {
      request.error = Error::no_node;
    } else if (path.sequence == Path::sequential) {
      const auto parent = parents_.find(path.lock);
      path.sequence =
          parent == parents_.end() ? first_sequence_ : static_cast<std::int32_t>(counter(parent->second));
    } else if (find(path) != nullptr) {
      request.error = Error::node_exists;
    }
  } else if (request.op == Op::create_container) {
    if (has_parent(path.lock)) request.error = Error::node_exists;
  } else if (request.op == Op::remove || request.op == Op::set_data) {
    if (path.lock != LockId::none && find(path) == nullptr) request.error = Error::no_node;
  }
}

void DataTree::apply(const Request& txn, Zxid zxid, Changes& changes) {
  changes.clear();
  last_zxid_ = zxid;
  if (txn.error != Error::ok) return;
  switch (txn.op) {
    case Op::create:
      create(txn, changes);
      break;
    case Op::remove:
      remove(txn.path, changes);
      break;
    case Op::set_data:
      set_data(txn, changes);
      break;
    case Op::create_container:
      parent_of(txn.path.lock);
      break;
    case Op::delete_container:
      if (const auto listing = children(txn.path.lock); listing && listing->empty()) {
        parents_.erase(txn.path.lock);
        if (first_sequence_ != 0) swept_.insert(txn.path.lock);
      }
      break;
    case Op::create_session:
      sessions_.try_emplace(txn.session, Session{txn.client, std::chrono::milliseconds(txn.value), {}});
      break;
    case Op::close_session:
      close_session(txn.session, changes);
      break;
    default:
      break;
  }
}

bool DataTree::has_overflowed(LockId lock) const {
  const auto parent = parents_.find(lock);
  return parent != parents_.end() && parent->second.creates > Path::highest;
}

const Znode* DataTree::find(const Path& path) const {
  const auto parent = parents_.find(path.lock);
  return parent == parents_.end() ? nullptr : zookeeper::find(*parent->second.children, path);
}

std::shared_ptr<const Children> DataTree::children(LockId lock) const {
  const auto parent = parents_.find(lock);
  return parent == parents_.end() ? nullptr : parent->second.children;
}

std::vector<LockId> DataTree::empty_containers() const {
  std::vector<LockId> locks;
  for (const auto& [lock, parent] : parents_) {
    if (parent.creates > 0 && parent.children->empty()) locks.push_back(lock);
  }
  return locks;
}

void DataTree::describe(Fields& out) const {
  std::size_t count = 0;
  for_each_znode([&](const Znode& node) {
    if (++count > shown_rows) return;
    Fields& row = out.row("znodes");
    node.path.describe(row);
    row.add("owner", node.client).add("session", zab::hex(node.stat.ephemeral_owner));
    row.add("czxid", zab::hex(node.stat.czxid)).add("version", node.version).add("count", node.count);
  });
  count_the_rest(out, "znodes", count);
  out.add("ephemeral_nodes", count).add("open_sessions", sessions_.size());
}

DataTree::ParentNode& DataTree::parent_of(LockId lock) {
  const auto [parent, is_new] = parents_.try_emplace(lock);
  if (is_new && !swept_.contains(lock)) parent->second.creates = parent->second.counter = first_sequence_;
  return parent->second;
}

// The stored count is only ever raised, so it sticks at its highest value. The leader's record of a change
// that has yet to commit has no such rule, and wraps round.
std::int64_t DataTree::counter(const ParentNode& parent) const {
  return parent.changed > committed_ ? parent.counter : std::min<std::int64_t>(parent.counter, Path::highest);
}

Children& DataTree::change_children(ParentNode& parent) {
  parent.counter = counter(parent);
  parent.changed = last_zxid_;
  return parent.edit();
}

void DataTree::create(const Request& txn, Changes& changes) {
  const auto session = sessions_.find(txn.session);
  if (session == sessions_.end() || find(txn.path) != nullptr) return;
  ParentNode& parent = parent_of(txn.path.lock);
  Children& siblings = change_children(parent);
  const auto at = lower_bound(siblings, txn.path);
  const bool shares_place =
      at != siblings.begin() && std::prev(at)->path.sequence == txn.path.sequence && !txn.path.out_of_order();
  const Zxid place = shares_place ? std::prev(at)->place : last_zxid_;
  changes.push_back({txn.path, {last_zxid_, txn.session}, last_zxid_, place, 0, txn.client});
  siblings.insert(at, changes.back());
  ++parent.creates;
  ++parent.counter;
  session->second.ephemerals.push_back(txn.path);
}

void DataTree::remove(const Path& path, Changes& changes) {
  const Znode* node = find(path);
  if (node == nullptr) return;
  changes.push_back(*node);
  Children& siblings = change_children(parents_[path.lock]);
  siblings.erase(lower_bound(siblings, path));
  const auto owner = sessions_.find(changes.back().stat.ephemeral_owner);
  if (owner != sessions_.end()) std::erase(owner->second.ephemerals, path);
}

void DataTree::set_data(const Request& txn, Changes& changes) {
  if (find(txn.path) == nullptr) return;
  Children& siblings = parents_[txn.path.lock].edit();
  Znode& node = *(siblings.begin() + (lower_bound(siblings, txn.path) - siblings.cbegin()));
  node.mzxid = last_zxid_;
  node.count = txn.value;
  ++node.version;
  changes.push_back(node);
}

void DataTree::close_session(SessionId id, Changes& changes) {
  const auto session = sessions_.find(id);
  if (session == sessions_.end()) return;
  const std::vector<Path> ephemerals = std::move(session->second.ephemerals);
  sessions_.erase(session);
  for (const Path& path : ephemerals) remove(path, changes);
}

}  // namespace locksim::zookeeper
