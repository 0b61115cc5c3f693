#include "importers/flags.hpp"

#include <utility>

#include "importers/input.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

std::string name_of_flag(std::string_view word, const FlagSyntax& syntax) {
  if (take(word, "--") || take(word, "-")) return std::string(word);
  return syntax.name_of_variable != nullptr ? syntax.name_of_variable(word) : "";
}

}  // namespace

std::vector<GivenFlag> flags_in(std::string_view text, const FlagSyntax& syntax) {
  std::vector<GivenFlag> flags;
  std::string waiting;  // The flag whose value may be the next word.
  std::size_t number = 0;
  // The items of a YAML list in brackets need neither quotes nor spaces.
  std::string spaced(text);
  for (std::size_t i = 0; i + 1 < spaced.size(); ++i) {
    if ((spaced[i] == '[' || spaced[i] == ',') && spaced[i + 1] == '-') spaced[i] = ' ';
  }
  for (const std::string_view line : split(spaced, '\n')) {
    ++number;
    for (const std::string_view word : words_of(line, " \t\"'\\")) {
      if (word.starts_with('#')) break;
      if (word.find_first_not_of("-,[]") == std::string_view::npos) continue;
      const std::size_t equals = word.find('=');
      const std::string name = name_of_flag(word.substr(0, equals), syntax);
      std::string_view value = name.empty() ? word : after(word, "=");
      value = value.substr(0, value.find_last_not_of(",]") + 1);
      const std::string earlier = std::exchange(waiting, "");
      if (name.empty()) {
        if (!earlier.empty()) flags.push_back({earlier, std::string(value), number});
      } else if (!value.empty()) {
        flags.push_back({name, std::string(value), number});
      } else if (equals == std::string_view::npos && word.starts_with('-') && syntax.is_switch(name)) {
        flags.push_back({name, "true", number});
      } else if (equals != std::string_view::npos || word.starts_with('-')) {
        waiting = name;
      }
    }
  }
  return flags;
}

}  // namespace locksim::importers
