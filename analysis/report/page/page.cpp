#include "analysis/report/page/page.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "analysis/report/page/assets.hpp"
#include "analysis/report/page/escape.hpp"
#include "analysis/report/page/picture.hpp"

namespace locksim::page {

std::string html(std::string_view kind, const Source& source, nlohmann::ordered_json page) {
  page["kind"] = kind;
  page["source"] = {
      {"title", source.title}, {"lesson", source.lesson}, {"toml", source.toml}, {"command", source.command}};
  const std::string data = page.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return fmt::format(fmt::runtime(page_asset("shell")),
                     fmt::arg("title", markup_text(source.title.empty() ? "locksim" : source.title)),
                     fmt::arg("styles", fmt::format("{}{}", page_asset("diagram"), page_asset("page"))),
                     fmt::arg("patterns", page_asset("patterns")),
                     // Nothing in a scenario can then end the script element, or open a comment in it.
                     fmt::arg("data", boost::replace_all_copy(data, "<", "\\u003c")),
                     fmt::arg("d3", page_asset("d3.min")), fmt::arg("script", page_asset("script")));
}

std::string run_page(const Source& source, const Picture& picture) {
  nlohmann::ordered_json page;
  page["run"] = run_json(picture, picture.plan->protocol->title, source.command);
  return html("run", source, std::move(page));
}

std::string comparison_page(const Source& source, const std::vector<ComparedRun>& runs,
                            const nlohmann::ordered_json& summary, const sim::Limits& limits) {
  constexpr std::size_t most_drawn = 12;
  const std::size_t drawn = std::min(runs.size(), most_drawn);
  PictureOptions options{.limits = limits};
  options.most_events /= drawn;
  options.most_state_bytes /= drawn;
  nlohmann::ordered_json page{{"study", summary}};
  for (const ComparedRun& run : runs) {
    page["variants"].push_back({{"label", run.label}, {"hasTtl", run.plan->semantics.has_ttl()}});
    if (page["runs"].size() == drawn) continue;
    page["runs"].push_back(run_json(make_picture(*run.plan, run.seed, options), run.label, run.command));
    page["scenarios"].push_back(run.toml);
  }
  return html("comparison", source, std::move(page));
}

std::string sweep_page(const Source& source, const nlohmann::ordered_json& sweep) {
  return html("sweep", source, {{"study", sweep}});
}

}  // namespace locksim::page
