#include "playground/engine.hpp"

#include <fmt/core.h>

#include <charconv>

#include "playground/requests.hpp"
#include "scenarios/format/keys.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/format/toml.hpp"
#include "sim/error.hpp"

namespace locksim::playground {
namespace {

constexpr std::size_t largest_text = std::size_t{256} << 10U;

Json dispatch(const Json& request, const Progress& progress) {
  const std::string ask = request.at("ask");
  if (ask == "catalogue") return catalogue_json();
  if (ask == "play") return play(request);
  if (ask == "diagnose") return diagnose(request, progress);
  if (ask == "count") return count_failures(request, progress);
  LOCKSIM_ASSERT(ask == "grade");
  return grade(request, progress);
}

// The reader's messages begin with their line, and the planner's with their key. The line is 0 if unknown.
Json refusal(std::string_view message, const std::string& toml) {
  std::size_t line = 0;
  if (const std::string lead = fmt::format("{}:", scenario_source); message.starts_with(lead)) {
    message.remove_prefix(lead.size());
    std::from_chars(message.data(), message.data() + message.size(), line);
    message.remove_prefix(message.find(' ') + 1);
  } else if (const std::size_t colon = message.find(": "); colon != std::string_view::npos) {
    line = parse_toml(toml, scenario_source).line_of(message.substr(0, colon));
  }
  return {{"error", message}, {"line", line}};
}

Json answer_or_refusal(const Json& request, const Progress& progress) {
  try {
    return dispatch(request, progress);
  } catch (const LimitExceeded& error) {
    return {{"error", fmt::format("This is too much for the playground: {}", error.what())}, {"line", 0}};
  } catch (const InputError& error) {
    return refusal(error.what(), request.value("toml", ""));
  }
}

}  // namespace

const protocols::Registry& registry() {
  static const protocols::Registry built_in = protocols::built_in_protocols();
  return built_in;
}

Scenario read_text(const Json& toml, std::string_view source) {
  const auto& text = toml.get_ref<const std::string&>();
  if (text.size() > largest_text) {
    throw LimitExceeded(
        fmt::format("the {} is longer than the limit of {} KiB", source, largest_text >> 10U));
  }
  return read_scenario(text, source, registry(), [](std::string_view /*path*/) -> std::string {
    throw InputError(
        "a page cannot read other files; `locksim show` prints a scenario with its samples inlined");
  });
}

Plan plan_of(const Scenario& scenario) {
  return make_plan(scenario, protocols::find_protocol(registry(), scenario.settings.text(keys::protocol)));
}

std::string answer(std::string_view request, const Progress& progress) {
  Json reply;
  try {
    reply = answer_or_refusal(Json::parse(request), progress);
  } catch (const std::exception& error) {
    reply = {{"error", fmt::format("locksim could not answer: {}", error.what())}, {"line", 0}};
  }
  return reply.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace locksim::playground
