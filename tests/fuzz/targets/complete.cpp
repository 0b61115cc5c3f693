// What a shell passes to --complete, with a space between two words.
#include "cli/commands.hpp"
#include "cli/shell/completion.hpp"
#include "tests/fuzz/target.hpp"
#include "values/words.hpp"

void locksim::fuzz::feed_complete(std::string_view input) {
  if (!fits_command_line(input) || input.find('\n') != std::string_view::npos) return;
  static const protocols::Registry registry = protocols::built_in_protocols();
  static const std::vector<cli::Command> commands = cli::all_commands();
  const std::vector<std::string_view> words = split(input, ' ');
  const std::string answer = must_accept([&] {
    return cli::completions(std::vector<std::string>(words.begin(), words.end()), commands, registry);
  });
  std::string_view lines = answer;
  take_line(lines);
  while (!lines.empty()) LOCKSIM_ASSERT(take_line(lines).starts_with(words.back()));
}
