#include "cli/shell/completion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "analysis/challenge/library.hpp"
#include "analysis/result.hpp"
#include "cli/failure.hpp"
#include "cli/help.hpp"
#include "cli/options.hpp"
#include "scenarios/format/reader.hpp"
#include "scenarios/format/schema.hpp"
#include "scenarios/library.hpp"
#include "values/words.hpp"

namespace locksim::cli {
namespace {

constexpr std::string_view bash_script = R"sh(# Completion of locksim for bash.
_locksim() {
  local line=${COMP_LINE:0:COMP_POINT} words offers word before
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  words=("${words[@]#[\'\"]}")
  mapfile -t offers < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
  # bash replaces only the part of the word after its last "=".
  word=${words[${#words[@]} - 1]}
  before=${word%"$2"}
  COMPREPLY=()
  for word in "${offers[@]:1}"; do
    COMPREPLY+=("${word#"$before"}")
    [[ $word != *[.=] ]] || compopt -o nospace
  done
  if [[ ${offers[0]-} == files ]]; then
    compopt -o filenames
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
  fi
}
complete -F _locksim locksim
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef locksim
_locksim() {
  local -a offers
  offers=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  compadd -S '' -- ${(M)offers[2,-1]:#*[.=]}
  compadd -- ${offers[2,-1]:#*[.=]}
  if [[ $offers[1] == files ]]; then
    compset -P '--*='
    _files
  fi
}
if [[ $funcstack[1] == _locksim ]]; then _locksim; else compdef _locksim locksim; fi
)sh";

constexpr std::string_view fish_script = R"sh(# Completion of locksim for fish.
function __locksim_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l offers ($words[1] --complete $words[2..-1] "$word" 2>/dev/null)
    string join \n -- $offers[2..-1]
    test "$offers[1]" != files; or __fish_complete_path "$word"
end
complete -c locksim -f -a '(__locksim_complete)'
)sh";

// What can stand in one word.
class Offers {
 public:
  Offers(std::string_view word, const protocols::Registry& registry) : rest_(word), registry_(registry) {}

  void add(std::string_view offer) {
    if (offer.starts_with(rest_)) words_.insert(fmt::format("{}{}", settled_, offer));
  }

  // The start of the word is settled, up to and with the mark at this place.
  void settle(std::size_t mark) {
    if (mark == std::string_view::npos) return;
    settled_ += rest_.substr(0, mark + 1);
    rest_.remove_prefix(mark + 1);
  }

  // A flag's placeholder says what it takes.
  void add_values_of(const Flag& flag) {
    constexpr std::array<std::string_view, 7> files{"SCENARIO", "FILE",  "F",    "[F]",
                                                    "FOLDER",   "SHARD", "OTHER"};
    const std::string_view placeholder = flag.positional() ? flag.name : flag.value;
    files_ = std::ranges::count(files, placeholder) > 0;
    if (placeholder.ends_with(",...")) settle(rest_.rfind(','));
    if (placeholder == flags::scenario.name) {
      for (const EmbeddedFile& file : built_in_scenarios()) add(file.name);
      for (const EmbeddedFile& file : built_in_challenges()) add(file.name);
    } else if (placeholder.starts_with("KEY=")) {
      add_assignments(placeholder.ends_with("VALUES"));
    } else if (placeholder == "KEY") {
      add_keys("");
    } else if (flag.name == flags::protocol.name) {
      add_protocols();
    } else if (flag.name == flags::property.name) {
      for (const Property property : finding_kinds) add(name(property));
    } else if (flag.name == program_flags::completion.name) {
      for (const std::string_view shell : split(flag.value, '|')) add(shell);
    }
  }

  std::string text() const {
    std::string lines = files_ ? "files\n" : "words\n";
    for (const std::string& word : words_) lines += fmt::format("{}\n", word);
    return lines;
  }

 private:
  void add_protocols() {
    for (const protocols::Protocol* protocol : registry_) add(protocol->name);
  }

  // There are hundreds, so it goes one table at a time.
  void add_key(const std::string& key) {
    const std::size_t dot = key.find('.', rest_.size());
    add(dot == std::string::npos ? key : key.substr(0, dot + 1));
  }

  void add_keys(std::string_view ending) {
    for (const Setting* setting : plain_settings(registry_))
      add_key(fmt::format("{}{}", setting->key, ending));
    const std::vector<std::string_view> parts = split(rest_, '.');
    const std::string_view number = parts.size() > 1 && !parts[1].empty() ? parts[1] : "1";
    if (number.find_first_not_of("0123456789") != std::string_view::npos) return;
    for (const TableArray& array : table_arrays) {
      for (const Setting* setting : array.settings)
        add_key(fmt::format("{}.{}.{}{}", array.name, number, setting->key, ending));
    }
  }

  // Null if there is no such key.
  const Setting* setting_named(std::string_view key) const {
    try {
      return &find_setting(key, registry_);
    } catch (const InputError&) {
      return nullptr;
    }
  }

  void add_assignments(bool takes_list) {
    const std::size_t equals = rest_.find('=');
    if (equals == std::string_view::npos) return add_keys("=");
    const Setting* setting = setting_named(rest_.substr(0, equals));
    if (setting == nullptr) return;
    settle(equals);
    if (takes_list) settle(rest_.rfind(','));
    if (setting == &keys::protocol) return add_protocols();
    if (setting->type != Setting::Type::choice && setting->type != Setting::Type::boolean) return;
    for (const std::string_view choice :
         split(setting->type == Setting::Type::choice ? setting->range : "true|false", '|'))
      add(choice);
  }

  std::string settled_;
  std::string_view rest_;
  const protocols::Registry& registry_;
  std::set<std::string> words_;
  bool files_ = false;
};

const Flag* flag_with_value(std::span<const Flag> flags, std::string_view name) {
  const auto found = std::ranges::find(flags, name, &Flag::name);
  return found == flags.end() || found->value.empty() ? nullptr : &*found;
}

// Null if the command takes no more arguments.
const Flag* next_argument(std::span<const Flag> flags, std::span<const std::string> before) {
  std::size_t given = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!before[i].starts_with("--") && (i == 0 || flag_with_value(flags, before[i - 1]) == nullptr)) ++given;
  }
  for (const Flag& flag : flags) {
    if (flag.positional() && (flag.repeats || given-- == 0)) return &flag;
  }
  return nullptr;
}

void offer_arguments(Offers& offers, std::span<const Flag> flags, std::span<const std::string> words) {
  const std::string_view word = words.back();
  const std::span<const std::string> before = words.first(words.size() - 1);
  const Flag* taking = nullptr;
  if (const std::size_t equals = word.find('='); word.starts_with("--") && equals != std::string_view::npos) {
    taking = flag_with_value(flags, word.substr(0, equals));
    if (taking != nullptr) offers.settle(equals);
  } else if (!word.starts_with("--")) {
    if (!before.empty()) taking = flag_with_value(flags, before.back());
    if (taking == nullptr && !word.starts_with('-')) taking = next_argument(flags, before);
  }
  if (taking != nullptr) return offers.add_values_of(*taking);
  for (const Flag& flag : flags) {
    if (!flag.positional()) offers.add(flag.name);
  }
  offers.add(program_flags::help.name);
}

}  // namespace

std::string_view completion_script(std::string_view shell) {
  if (shell == "bash") return bash_script;
  if (shell == "zsh") return zsh_script;
  if (shell == "fish") return fish_script;
  throw InputError(fmt::format("{}: name a shell, which is {}", program_flags::completion.name,
                               listed(split(program_flags::completion.value, '|'))));
}

std::string completions(std::span<const std::string> words, std::span<const Command> commands,
                        const protocols::Registry& registry) {
  if (words.empty()) throw InputError(fmt::format("{} needs the word to complete", complete_flag));
  Offers offers(words.back(), registry);
  const bool names_command =
      words.size() == 2 && (words[0] == "help" || words[0] == program_flags::help.name);
  if (words[0].starts_with('-') && !names_command) {
    offer_arguments(offers, program_flags::all, words);
  } else if (words.size() == 1 || names_command) {
    for (const Command& command : commands) offers.add(command.name);
  } else if (const auto command = std::ranges::find(commands, words[0], &Command::name);
             command != commands.end()) {
    offer_arguments(offers, command->flags, words.subspan(1));
  }
  return offers.text();
}

}  // namespace locksim::cli
