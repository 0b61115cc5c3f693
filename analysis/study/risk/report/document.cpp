#include "analysis/study/risk/report/document.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "analysis/study/risk/report/chart.hpp"
#include "analysis/study/risk/report/tables.hpp"
#include "analysis/study/risk/report/text.hpp"
#include "scenarios/format/keys.hpp"

namespace locksim::risk {
namespace {

constexpr std::size_t most_charts = 12;

void add_listing(Document& document, const Listing& listing) { document.table(listing.header, listing.rows); }

// One chart for each combination of the other varied keys.
void add_charts(Document& document, const Json& study) {
  std::map<std::string, std::vector<const Json*>> charts;
  for (const char* list : {"rows", "other_ttls"}) {
    if (!study.contains(list)) continue;
    for (const Json& row : study[list]) {
      if (row.at("status") != "ok") continue;
      std::string settings;
      for (const auto& item : row.at("values").items()) {
        if (item.key() != keys::ttl.key)
          settings += item.key() + "=" + item.value().at("text").get<std::string>() + ". ";
      }
      charts[settings].push_back(&row);
    }
  }
  std::erase_if(charts, [](const auto& chart) {
    return std::ranges::all_of(
        chart.second, [&](const Json* row) { return row->at("ttl_s") == chart.second.front()->at("ttl_s"); });
  });
  if (charts.empty() || charts.size() > most_charts) return;
  document.heading(2, "Choosing a TTL");
  document.paragraph(
      "A longer TTL outlasts more pauses, and keeps everybody waiting longer for a holder that has died.");
  for (const auto& [settings, rows] : charts) {
    document.picture(ttl_chart(rows),
                     settings +
                         "Both scales are logarithmic. Bars are 95% intervals. A hollow mark with an "
                         "arrow is an upper bound, where nothing was found.");
  }
}

}  // namespace

void add_row(Document& document, const Json& row) {
  add_listing(document, figures_of(row));
  add_listing(document, causes_of(row, 0));
  const Listing sensitivities = sensitivities_of(row, 1.25);
  if (sensitivities.rows.empty()) return;
  document.paragraph(
      "What the figures rest on: each pair is the yearly figure with that rate, or every length, halved and "
      "doubled. "
      "A change that moves nothing by a quarter is left out, and a question mark means that these episodes "
      "cannot tell.");
  add_listing(document, sensitivities);
}

Document risk_document(const Json& study) {
  Document document(study.at("title").get<std::string>());
  document.paragraph("How often a year this lock fails, under the scenario's load and fault rates.",
                     Style::bold);
  document.paragraph(
      "An incident is a stretch in which a property is violated; violations less than a minute apart are one "
      "incident. "
      "The intervals cover the chance in the sampling. They do not cover errors in the fault rates or in the "
      "models.");
  add_listing(document, overview_of(study));
  add_charts(document, study);
  for (const Json& row : study.at("rows")) {
    if (row.at("status") != "ok") continue;
    document.heading(2, label_of(row));
    document.paragraph(
        effort_text(study, row) +
            ". \"Unseen\" bounds what could be added by the kinds of episode in which nothing was found.",
        Style::dim);
    add_row(document, row);
  }
  document.heading(2, "Notes");
  document.list(notes_of(study));
  document.code(study.at("command").get<std::string>());
  document.folded_code("The scenario", study.at("scenario").get<std::string>());
  return document;
}

}  // namespace locksim::risk
