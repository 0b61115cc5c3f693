// CLI11 is slow to compile, so this is the one file that includes it.
#include "cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "values/words.hpp"

namespace locksim::cli {
namespace {

void declare(CLI::App& app, const Flag& flag) {
  const std::string name(flag.name);
  if (!flag.positional() && flag.value.empty()) {
    app.add_flag(name)->disable_flag_override();
    return;
  }
  CLI::Option* option = app.add_option(name)->type_name(std::string(flag.value));
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (flag.value.starts_with('[')) option->expected(0, 1)->default_str("-");
  if (flag.positional() && flag.repeats) option->expected(1, -1)->allow_extra_args();
}

[[noreturn]] void refuse_extra(const Command& command, const std::string& word) {
  if (!word.starts_with('-')) throw InputError("unexpected argument " + in_quotes(word));
  std::vector<std::string_view> names;
  names.reserve(command.flags.size());
  for (const Flag& flag : command.flags) names.push_back(flag.name);
  const std::string name = word.substr(0, word.find('='));
  const std::string near(nearest(name, names));
  throw InputError("unknown flag " + name + (near.empty() ? "" : "; did you mean " + near + "?"));
}

}  // namespace

Arguments::Values parse_flags(const Command& command, std::span<const std::string> words,
                              Arguments::InOrder* in_order) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const Flag& flag : command.flags) declare(app, flag);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") refuse_extra(command, word);
  }

  Arguments::Values values;
  for (const Flag& flag : command.flags) {
    const std::string name(flag.name);
    const std::vector<std::string>& given = app.get_option(name)->results();
    if (given.empty() && flag.required) throw InputError(name + " is missing");
    if (given.size() > 1 && !flag.repeats && !flag.value.empty()) throw InputError(name + " is given twice");
    for (const std::string& value : given) {
      // CLI11 would take the next flag for the value.
      if (!flag.positional() && value.starts_with("--")) throw InputError(name + " needs a value");
      values[name].push_back(value);
    }
  }
  if (in_order == nullptr) return values;
  std::map<const CLI::Option*, std::size_t> taken;
  for (const CLI::Option* option : app.parse_order()) {
    for (const Flag& flag : command.flags) {
      if (app.get_option(std::string(flag.name)) == option && taken[option] < option->results().size())
        in_order->emplace_back(flag, option->results()[taken[option]++]);
    }
  }
  return values;
}

}  // namespace locksim::cli
