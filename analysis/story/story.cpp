#include "analysis/story/story.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/story/chronicle.hpp"
#include "analysis/story/narration.hpp"
#include "analysis/story/timeline.hpp"
#include "scenarios/run/run.hpp"

namespace locksim {
namespace {

constexpr std::size_t screen_lines = 40;
constexpr std::size_t fewest_story_lines = 10;

class Rewatcher : public sim::Observer {
 public:
  explicit Rewatcher(Chronicle& chronicle) : chronicle_(&chronicle) {}
  void on_record(const sim::Record& record) override { chronicle_->on_record(record); }

 private:
  Chronicle* chronicle_;
};

std::string heading(const Plan& plan, const Result& result, const Screen& screen) {
  std::vector<std::string> parts;
  const auto servers = static_cast<std::size_t>(plan.cluster.servers);
  if (servers > 0) parts.push_back(counted(servers, "server"));
  if (plan.server_count() > servers)
    parts.push_back(counted(plan.server_count() - servers, plan.semantics.words.observer));
  parts.push_back(counted(plan.nodes.size() - plan.first_client(), "client"));
  if (plan.locks.size() > 1) parts.push_back(counted(plan.locks.size(), "lock"));
  if (plan.semantics.has_ttl()) parts.push_back("TTL " + rounded_text(plan.effective_ttl));
  parts.push_back(rounded_text(plan.duration) + " simulated");
  parts.push_back(fmt::format("seed {}", result.seed));
  return (plan.title.empty() ? "" : hanging(screen, "", plan.title, Style::bold)) +
         fmt::format("{}: {}\n", plan.protocol->title, fmt::join(parts, ", "));
}

std::string verdict_detail(const Result& result, Property property) {
  const Metrics& metrics = result.metrics;
  std::vector<std::string> found;
  for (const Violation& violation : result.list_of(property)) {
    if (violation.property == property && std::ranges::count(found, violation.cause) == 0) {
      found.emplace_back(violation.cause);
    }
  }
  const std::string why = fmt::format("({})", fmt::join(found, ", "));
  const bool violated = result.violated(property);
  switch (property) {
    case Property::mutual_exclusion:
      if (!violated) return result.exercised() ? "" : "but nobody ever got the lock, so this shows nothing";
      return fmt::format("{}{} {} {}", counted(metrics.overlaps, "overlap"),
                         metrics.overlaps == 1 ? " of" : ", the longest",
                         rounded_text(metrics.longest_overlap), why);
    case Property::data_integrity: {
      std::vector<std::string> parts;
      if (metrics.due_jobs > 0) {
        parts.push_back(fmt::format("{} among {} due", job_harm_text(metrics), metrics.due_jobs));
      } else if (violated) {
        parts.push_back(counted(metrics.lost_updates, "lost update"));
      }
      parts.push_back(counted(metrics.accepted_writes, "write") + " accepted");
      if (metrics.refused_writes > 0) parts.push_back(counted(metrics.refused_writes, "write") + " refused");
      if (metrics.refused_reads > 0) parts.push_back(counted(metrics.refused_reads, "read") + " refused");
      return fmt::to_string(fmt::join(parts, ", "));
    }
    case Property::progress:
      if (!violated) return "the longest stall was " + rounded_text(metrics.longest_stall);
      return fmt::format("{}{} {} {}", counted(metrics.stalls, "stall"),
                         metrics.stalls == 1 ? " of" : ", the longest", rounded_text(metrics.longest_stall),
                         why);
    case Property::lost_locks:
      return fmt::format("{} taken from a healthy holder {}", counted(metrics.lost_locks, "grant"), why);
    case Property::consensus:
      break;
  }
  return violated ? why : "";
}

std::string verdicts(const Result& result, const Screen& screen) {
  std::string out;
  for (const Property property : properties) {
    const Verdict verdict = result.verdict(property);
    const bool violated = verdict == Verdict::violated;
    if (result.unsettled(property)) {
      out += fmt::format("{:<18}{}{}\n", name(property), screen.paint("unsettled ", Style::warning),
                         printable("the run ends too soon: " + result.ending.why[index(property)]));
      continue;
    }
    const Style tone = violated ? Style::bad : verdict == Verdict::held ? Style::good : Style::dim;
    const std::string detail = verdict_detail(result, property);
    const std::string word =
        fmt::format("{:{}}", violated ? "VIOLATED" : name(verdict), detail.empty() ? 1 : 10);
    out += fmt::format("{:<18}{}{}\n", name(property), screen.paint(word, tone), detail);
  }
  if (!result.losses.empty()) {
    out += hanging(screen, fmt::format("{:<18}{:<10}", name(Property::lost_locks), "FOUND"),
                   verdict_detail(result, Property::lost_locks), Style::warning);
  }
  return out;
}

std::string figures(const Metrics& metrics, const Screen& screen) {
  std::vector<std::string> parts{counted(metrics.grants, "grant")};
  if (metrics.acquire.count() > 0) {
    parts.push_back(fmt::format("acquire p50 {}, p99 {}", rounded_text(*metrics.acquire.quantile(0.5)),
                                rounded_text(*metrics.acquire.quantile(0.99))));
  }
  if (metrics.unfinished_waits > 0) parts.push_back(counted(metrics.unfinished_waits, "unfinished wait"));
  if (metrics.failed_acquires > 0) parts.push_back(counted(metrics.failed_acquires, "failed acquire"));
  if (metrics.elections > 0) parts.push_back(counted(metrics.elections, "election"));
  parts.push_back(counted(metrics.messages, "message"));
  return hanging(screen, "", fmt::to_string(fmt::join(parts, "; ")));
}

std::string footer(const Result& result, const StoryOptions& options) {
  std::string out;
  for (const std::string& note : result.notes) out += hanging(options.screen, "Note: ", note);
  if (!options.reproduce.empty()) out += "Reproduce: " + options.reproduce + '\n';
  if (!options.explain.empty() && !result.worst().empty()) out += "See why:   " + options.explain + '\n';
  return out;
}

}  // namespace

struct Story::Watchers {
  Chronicle chronicle;
  Timeline timeline;
};

Story::Story(const Plan& plan)
    : plan_(&plan), watchers_(std::make_unique<Watchers>(Watchers{{plan, TrueTime()}, Timeline(plan)})) {}

Story::~Story() = default;

void Story::on_record(const sim::Record& record) {
  if (record.kind > sim::RecordKind::resume) return;
  watchers_->chronicle.on_record(record);
  watchers_->timeline.on_record(record);
}

void Story::on_end(TrueTime end) { watchers_->timeline.on_end(end); }

std::string Story::text(const Result& result, const StoryOptions& options) const {
  Chronicle chronicle = watchers_->chronicle;
  if (!result.worst().empty() && !chronicle.covers(result.worst().front().at)) {
    chronicle = Chronicle(*plan_, result.worst().front().at);
    Rewatcher rewatcher(chronicle);
    run(*plan_, result.seed, rewatcher, options.limits);
  }

  std::vector<std::string> blocks{
      heading(*plan_, result, options.screen), watchers_->timeline.text(result, options.screen),
      verdicts(result, options.screen) + figures(result.metrics, options.screen), footer(result, options)};
  std::size_t used = blocks.size();
  for (const std::string& block : blocks) used += static_cast<std::size_t>(std::ranges::count(block, '\n'));
  const std::size_t room = screen_lines - std::min(used, screen_lines - fewest_story_lines);
  blocks.insert(blocks.begin() + 1, chronicle.text(result, room, options.screen));
  std::erase(blocks, "");
  return fmt::to_string(fmt::join(blocks, "\n"));
}

}  // namespace locksim
