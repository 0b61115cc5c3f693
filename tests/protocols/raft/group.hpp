#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "protocols/raft/raft.hpp"

namespace locksim::raft::test {

// Members that a test steps by hand, numbered from 1. Disks are instant, and a message moves only when told
// to.
class Group {
 public:
  Group(std::size_t members, Config config, const std::vector<std::vector<Term>>& logs = {})
      : config_(config) {
    config_.members = members;
    if (config_.quorum == 0) config_.quorum = members / 2 + 1;
    for (std::size_t index = 0; index < members; ++index) {
      Log log;
      if (index < logs.size()) {
        for (const Term term : logs[index]) log.append({term, {}});
      }
      config_.self = sim::node_id(index);
      rafts_.emplace_back(config_, sim::Random(index), HardState{log.last().term}, log);
    }
    reads_.resize(members);
  }

  static NodeId id(int member) { return sim::node_id(static_cast<std::size_t>(member - 1)); }
  Raft& operator[](int member) { return rafts_[sim::index(id(member))]; }
  Index commit(int member) { return (*this)[member].hard_state().commit; }
  Term term(int member) { return (*this)[member].hard_state().term; }
  const std::vector<ReadState>& reads(int member) {
    collect();
    return reads_[sim::index(id(member))];
  }
  // The term of each entry that it keeps.
  std::vector<Term> terms(int member) {
    const Log& log = (*this)[member].log();
    std::vector<Term> all;
    for (Index index = log.compacted().index + 1; index <= log.last().index; ++index) {
      all.push_back(log.term(index));
    }
    return all;
  }

  void tick(int member, int times) {
    for (; times > 0; --times) (*this)[member].tick();
  }
  void restart(int member) {
    collect();
    Raft& raft = (*this)[member];
    config_.self = id(member);
    raft = Raft(config_, sim::Random(7), raft.hard_state(), raft.log());
  }

  // Delivers the oldest message on that link, and returns it as text. Empty if there is none.
  std::string deliver(int from, int to) {
    collect();
    for (auto next = flying_.begin(); next != flying_.end(); ++next) {
      if (next->from != id(from) || next->to != id(to)) continue;
      const Flying found = std::move(*next);
      flying_.erase(next);
      (*this)[to].step(found.from, found.message.view());
      return text(found.message.view());
    }
    return {};
  }
  // Delivers among these members until all is quiet, and loses the rest. Returns how many were delivered.
  int settle(const std::set<int>& members) {
    int delivered = 0;
    for (collect(); !flying_.empty(); collect()) {
      const int from = static_cast<int>(flying_.front().from) + 1;
      const int to = static_cast<int>(flying_.front().to) + 1;
      if (members.contains(from) && members.contains(to)) {
        deliver(from, to);
        ++delivered;
      } else {
        flying_.pop_front();
      }
    }
    return delivered;
  }
  void lose_all() { settle({}); }
  void elect(int member, const std::set<int>& among) {
    (*this)[member].campaign();
    settle(among);
  }

 private:
  struct Flying {
    NodeId from, to;
    sim::Payload message;
  };

  void collect() {
    Ready ready;
    for (std::size_t index = 0; index < rafts_.size(); ++index) {
      rafts_[index].take_ready(ready);
      for (const Envelope& sent : ready.messages)
        flying_.push_back({sim::node_id(index), sent.to, sent.message});
      reads_[index].insert(reads_[index].end(), ready.reads.begin(), ready.reads.end());
    }
  }

  static std::string text(sim::View message) {
    std::string line(message.type().kind);
    const Fields fields = message.fields();
    for (const auto& [name, value] : fields.items()) {
      if (const auto* number = std::get_if<std::int64_t>(&value)) {
        line += " " + std::string(name) + "=" + std::to_string(*number);
      } else if (const auto* flag = std::get_if<bool>(&value); flag != nullptr && *flag) {
        line += " " + std::string(name);
      }
    }
    return line;
  }

  Config config_;
  std::vector<Raft> rafts_;
  std::vector<std::vector<ReadState>> reads_;
  std::deque<Flying> flying_;
};

}  // namespace locksim::raft::test
