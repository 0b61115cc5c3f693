// Durations, distributions and the other values: a letter for the type, then the text.
#include "tests/fuzz/target.hpp"
#include "values/settings.hpp"

void locksim::fuzz::feed_value(std::string_view input) {
  constexpr std::string_view letters = "binpdDctN";  // In the order of Setting::Type.
  if (input.empty() || letters.find(input[0]) == std::string_view::npos) return;
  const auto type = static_cast<Setting::Type>(letters.find(input[0]));
  const Setting setting{"key", type, "",
                        type == Setting::Type::choice         ? "fence|fence-writes|3.4"
                        : type == Setting::Type::distribution ? "-365d.."
                                                              : ""};
  const std::string text = value_text(parse_value(setting, input.substr(1)));
  LOCKSIM_ASSERT(must_accept([&] { return value_text(parse_value(setting, text)); }) == text);
}
