#include "analysis/study/sweep/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/study/sweep/data.hpp"
#include "analysis/study/sweep/report.hpp"
#include "analysis/study/sweep/wording.hpp"

namespace locksim::sweep {
namespace {

using Cell = TextTable::Cell;

constexpr std::size_t most_columns = 6;

struct Trait {
  std::string_view lack;
  bool (*has)(const Plan&);
};

bool is_renewed(const Plan& plan) {
  return plan.service->features().renewal && std::ranges::all_of(plan.nodes, [](const NodePlan& node) {
           return !node.workload || node.workload->policy.renew;
         });
}

constexpr std::array<Trait, 5> traits{{
    {"no leader", [](const Plan& plan) { return plan.semantics.leader; }},
    {"no consensus", [](const Plan& plan) { return plan.semantics.consensus; }},
    {"no fencing token", [](const Plan& plan) { return plan.service->features().tokens; }},
    {"no TTL", [](const Plan& plan) { return plan.semantics.has_ttl(); }},
    // A lock without a TTL has nothing to renew.
    {"no renewal",
     [](const Plan& plan) {
       return is_renewed(plan) || (plan.semantics.servers && !plan.semantics.has_ttl());
     }},
}};

// Of the rows that were not refused; those of all protocols if none is named.
std::vector<const Plan*> plans_of(const Sweep& sweep, std::string_view protocol = {}) {
  std::vector<const Plan*> plans;
  for (const Row& row : sweep.rows) {
    if (row.plan && (protocol.empty() || row.protocol == protocol)) plans.push_back(row.plan.get());
  }
  return plans;
}

std::vector<std::string> lacks(const std::vector<const Plan*>& own, const std::vector<const Plan*>& all) {
  std::vector<std::string> found;
  for (const Trait& trait : traits) {
    const auto has = [&](const Plan* plan) { return trait.has(*plan); };
    if (std::count_if(all.begin(), all.end(), has) == std::count_if(own.begin(), own.end(), has)) continue;
    if (std::all_of(own.begin(), own.end(), has)) continue;
    found.push_back(std::string(trait.lack) +
                    (std::any_of(own.begin(), own.end(), has) ? " in some rows" : ""));
  }
  return found;
}

Cell verdict_cell(const Row& row, Property property) {
  const Summary& summary = row.summary;
  const Summary::Outcome& outcome = summary.outcome(property);
  if (!outcome.applies) return {summary.verdict(property), Style::dim};
  if (outcome.violated.runs > 0) {
    return {fmt::format("VIOLATED {}/{}", outcome.violated.runs, summary.runs), Style::bad};
  }
  if (outcome.unsettled.runs > 0)
    return {fmt::format("unsettled {}/{}", outcome.unsettled.runs, summary.runs), Style::warning};
  return summary.without_grant.runs == summary.runs ? Cell("no grant", Style::warning)
                                                    : Cell("held", Style::good);
}

std::string cause_cell(const Row& row, Property property) {
  const std::size_t causes = row.summary.outcome(property).causes.size();
  return commonest_cause(row, property) + (causes > 1 ? fmt::format(" +{}", causes - 1) : "");
}

Cell loss_cell(const Row& row) {
  const Summary& summary = row.summary;
  if (summary.losses.violated.runs > 0)
    return {fmt::format("LOST {}/{}", summary.losses.violated.runs, summary.runs), Style::warning};
  if (summary.losses.unsettled.runs > 0)
    return {fmt::format("unsettled {}/{}", summary.losses.unsettled.runs, summary.runs), Style::warning};
  return "none";
}

// Those that never fired, or that mean nothing to the service.
std::size_t idle_faults(const Row& row) {
  const std::vector<std::size_t> never_fired = row.summary.never_fired();
  std::size_t idle = never_fired.size();
  for (std::size_t i = 0; i < row.plan->faults.size(); ++i)
    idle +=
        !row.plan->has_effect(row.plan->faults[i].kind) && std::ranges::count(never_fired, i) == 0 ? 1 : 0;
  return idle;
}

Cell idle_cell(const Row& row) {
  const std::size_t idle = idle_faults(row);
  if (idle == 0) return "none";
  return {fmt::format("{} of {}", idle, row.plan->faults.size()), Style::warning};
}

// A column for each row of the sweep.
class SideBySide {
 public:
  explicit SideBySide(const Sweep& sweep) : sweep_(sweep) {
    std::vector<std::string> titles{""};
    for (const Row& row : sweep.rows) titles.push_back(row.protocol);
    table_.add_header(titles);
    for (std::size_t i = 0; i < sweep.design.axes.size(); ++i) {
      Cells cells{Cell(sweep.design.axes[i].key, Style::bold)};
      for (const Row& row : sweep.rows) cells.emplace_back(row.values[i].text, Style::bold);
      table_.add_row(std::move(cells));
    }
    add_verdicts();
    table_.add_row({});
    add_figures();
    table_.add_row({});
    add_setup();
  }

  std::string render(const Screen& screen) const { return table_.render(screen); }

 private:
  void add(const std::string& title, const std::function<Cell(const Row&)>& cell,
           const Cell& without_figures = "") {
    Cells cells{title};
    for (const Row& row : sweep_.rows) cells.push_back(row.ok() ? cell(row) : without_figures);
    table_.add_row(std::move(cells));
  }

  bool any(const std::function<bool(const Summary&)>& test) const {
    return std::any_of(sweep_.rows.begin(), sweep_.rows.end(),
                       [&](const Row& row) { return test(row.summary); });
  }

  void add_verdicts() {
    for (const Property property : properties) {
      add(words_of(name(property)), [&](const Row& row) { return verdict_cell(row, property); },
          {"no figures", Style::warning});
      if ((property != Property::data_integrity || sweep_.has_jobs()) &&
          any([&](const Summary& summary) { return !summary.outcome(property).causes.empty(); })) {
        add("  cause", [&](const Row& row) { return cause_cell(row, property); });
      }
    }
    if (any([](const Summary& summary) { return summary.losses.violated.runs > 0; })) {
      add("lost locks", loss_cell);
      add("  cause", [](const Row& row) { return cause_cell(row, Property::lost_locks); });
    }
    if (std::ranges::any_of(sweep_.rows, [](const Row& row) { return row.ok() && idle_faults(row) > 0; }))
      add("faults without effect", idle_cell);
    if (any([](const Summary& summary) { return summary.without_grant.runs > 0; })) {
      add("runs without a grant", [](const Row& row) { return with_commas(row.summary.without_grant.runs); });
    }
    if (any([](const Summary& summary) { return summary.unsettled.runs > 0; })) {
      add("runs that end too soon", [](const Row& row) { return with_commas(row.summary.unsettled.runs); });
    }
  }

  // Counts other than the grants are shown only if they are not all zero.
  void add_figures() {
    for (const std::string_view figure :
         {"grants", "overlaps", "lost_updates", "lost_locks", "refused_writes", "refused_reads",
          "failed_acquires", "overtakes", "unfinished_waits", "skipped_faults"}) {
      const auto total = [&](const Summary& summary) {
        return metric(figure).value(summary.metrics).value_or(0);
      };
      if (figure != "grants" && !any([&](const Summary& summary) { return total(summary) > 0; })) continue;
      add(words_of(figure) + " a run", [&](const Row& row) {
        return number_text(total(row.summary) / static_cast<double>(row.summary.runs));
      });
    }
    for (const char* figure : {"due_jobs", "duplicate_jobs", "missed_jobs"}) {
      if (!sweep_.has_jobs()) break;
      add(fmt::format("{} in all runs", words_of(figure)),
          [&](const Row& row) { return metric_text(row, figure); });
    }
    for (const char* figure :
         {"acquire_p50", "acquire_p99", "longest_stall", "availability", "requests_per_acquire"}) {
      add(words_of(figure), [&](const Row& row) { return metric_text(row, figure); });
    }
  }

  void add_setup() {
    add("servers", [&](const Row& row) {
      const protocols::Cluster& cluster = row.plan->cluster;
      if (!row.plan->semantics.servers) return std::string("-");
      if (cluster.servers == 1) return std::string("1");
      return row.plan->semantics.by_primary() ? fmt::format("{}, one primary", cluster.servers)
                                              : fmt::format("{}, quorum {}", cluster.servers, cluster.quorum);
    });
    add("granted TTL", [&](const Row& row) {
      if (!row.plan->semantics.servers) return Cell("-");
      return Cell(ttl_text(row) + (is_renewed(*row.plan) ? ", renewed" : ""),
                  row.ttl_s == row.effective_ttl_s ? Style::plain : Style::warning);
    });
  }

  const Sweep& sweep_;
  TextTable table_;
};

}  // namespace

std::vector<std::string> differences(const Sweep& sweep) {
  std::vector<std::string> sentences, sizes;
  std::set<int> distinct_sizes;
  for (const std::string& name : sweep.design.protocols) {
    const std::vector<const Plan*> own = plans_of(sweep, name);
    if (own.empty()) continue;
    const Plan& first = *own.front();
    if (!first.semantics.servers) {
      if (sweep.design.protocols.size() > 1)
        sentences.push_back(fmt::format("`{}` has no servers and takes no lock.", name));
      continue;
    }
    const std::vector<std::string> lacking = lacks(own, plans_of(sweep));
    if (!lacking.empty())
      sentences.push_back(fmt::format("As set up here, {} has {}.", first.protocol->title, joined(lacking)));
    if (std::ranges::any_of(own, [](const Plan* plan) { return plan->service->features().keeps_resource; }) &&
        sweep.design.protocols.size() > 1) {
      sentences.push_back(
          fmt::format("{} keeps the resource too, so the faults of its servers strike that as well.",
                      first.protocol->title));
    }
    const int servers = first.cluster.servers;
    if (std::all_of(own.begin(), own.end(),
                    [&](const Plan* plan) { return plan->cluster.servers == servers; })) {
      sizes.push_back(fmt::format("{} for {}", servers, first.protocol->title));
      distinct_sizes.insert(servers);
    }
  }
  if (distinct_sizes.size() > 1) sentences.push_back(fmt::format("The servers number {}.", joined(sizes)));
  return sentences;
}

std::string comparison_text(const Sweep& sweep, const Replay& replay, const Screen& screen) {
  std::string text = title_text(sweep, screen);
  if (sweep.rows.size() <= most_columns || sweep.design.axes.empty()) {
    const Seeds seeds = sweep.design.seeds;
    text += wrap(fmt::format("The same work and faults on {}. \"held\" means a chance below {} a run (95% "
                             "confidence).",
                             seeds_text(seeds), percent_text(clopper_pearson(0, seeds.count).high)),
                 screen.width);
    text += '\n' + SideBySide(sweep).render(screen);
  } else {
    text += chances_text(sweep, screen);
  }
  const std::vector<std::string> unlike = differences(sweep);
  if (!unlike.empty()) text += '\n' + screen.paint("Not alike", Style::bold) + '\n';
  for (const std::string& sentence : unlike) text += wrap(sentence, screen.width, "- ", "  ");
  return text + notes_text(sweep, screen) + replays_text(sweep, replay, screen);
}

}  // namespace locksim::sweep
