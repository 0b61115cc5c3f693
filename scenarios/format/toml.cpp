#include "scenarios/format/toml.hpp"

// toml++ asserts that a table's name begins well, ahead of the check that reports when it does not. Where it
// is compiled in, as in the playground, such a slip would abort the program.
#define TOML_ASSERT(expr) static_assert(true)

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

// toml++ nests a table for each dot of a key, by recursion and without a limit.
void check_depth(std::string_view text, std::string_view source) {
  constexpr int most_dots = 1000;
  int dots = 0;
  std::size_t line = 1;
  for (const char c : text) {
    line += c == '\n' ? 1 : 0;
    dots = c == '\n' || c == ',' ? 0 : dots + (c == '.' ? 1 : 0);
    if (dots > most_dots) {
      throw LimitExceeded(
          fmt::format("{}:{}: a key is nested deeper than the limit of {}", source, line, most_dots));
    }
  }
}

// Undoes what a word processor or a web page does to a line: curly quotes around values, and no-break spaces.
std::string as_typed(std::string_view text) {
  std::string result;
  for (const std::string_view original : split(text, '\n')) {
    std::string line = boost::replace_all_copy(std::string(original), "\u00a0", " ");
    const std::size_t start = line.find_first_not_of(" \t[", line.find('=') + 1);
    const std::string value = line.substr(std::min(start, line.size()), 3);
    if (value.starts_with("“") || value.starts_with("”")) {
      boost::replace_all(line, "“", "\"");
      boost::replace_all(line, "”", "\"");
    } else if (value.starts_with("‘") || value.starts_with("’")) {
      boost::replace_all(line, "‘", "'");
      boost::replace_all(line, "’", "'");
    }
    result += line + '\n';
  }
  return result;
}

std::string advice_on(std::string_view line) {
  const std::size_t equals = line.find('=');
  if (line.find("“") != std::string_view::npos || line.find("”") != std::string_view::npos) {
    return "; use straight quotes, not curly ones";
  }
  if (line.find('\\') != std::string_view::npos) return "; write a path with / rather than \\";
  if (equals == std::string_view::npos) return "; a line is `key = value`, `[table]` or `[[table]]`";
  const std::string_view value = trimmed(line.substr(equals + 1, line.find('#', equals) - equals - 1));
  if (value.empty() || value.size() > 60 || value.find_first_of("\"'{") != std::string_view::npos) return "";
  if (value == "true" || value == "false" || value.find_first_not_of("0123456789.") == std::string_view::npos)
    return "";
  return fmt::format("; text needs quotes, as in {} = \"{}\"", trimmed(line.substr(0, equals)), value);
}

toml::table parse(const std::string& text, std::string_view source) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    if (const std::string straight = as_typed(text); straight.size() <= text.size()) {
      return parse(straight, source);
    }
    const std::vector<std::string_view> lines = split(text, '\n');
    const std::size_t line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    const bool doubled = error.description().find("redefine") != std::string_view::npos;
    throw InputError(fmt::format("{}:{}: {} is not valid TOML ({}){}", source, line,
                                 in_quotes(trimmed(lines[line - 1])), error.description(),
                                 doubled ? "" : advice_on(lines[line - 1])));
  }
}

std::string text_of(const toml::node& node) {
  if (node.is_string()) return node.as_string()->get();
  if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  std::ostringstream out;
  out << toml::toml_formatter(node);
  return out.str();
}

TomlNode convert(const toml::node& node, std::string_view key) {
  TomlNode result{.key = std::string(key), .line = node.source().begin.line};
  if (const toml::table* table = node.as_table()) {
    result.kind = TomlNode::Kind::table;
    for (const auto& [name, child] : *table) result.children.push_back(convert(child, name.str()));
    std::sort(result.children.begin(), result.children.end(), [](const TomlNode& a, const TomlNode& b) {
      return std::tie(a.line, a.key) < std::tie(b.line, b.key);
    });
  } else if (const toml::array* array = node.as_array()) {
    result.kind = TomlNode::Kind::array;
    for (const toml::node& child : *array) result.children.push_back(convert(child, ""));
  } else {
    result.text = text_of(node);
  }
  return result;
}

}  // namespace

const TomlNode* TomlNode::find(std::string_view name) const {
  for (const TomlNode& child : children) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

std::size_t TomlNode::line_of(std::string_view dotted_key) const {
  const std::string_view first = dotted_key.substr(0, dotted_key.find('.'));
  for (std::size_t i = 0; i < children.size(); ++i) {
    const TomlNode& child = children[i];
    if (first != (kind == Kind::array ? std::to_string(i + 1) : child.key)) continue;
    if (first == dotted_key) return child.line;
    const std::size_t inner = child.line_of(dotted_key.substr(first.size() + 1));
    return inner == 0 && kind == Kind::array ? child.line : inner;
  }
  return 0;
}

TomlNode parse_toml(std::string_view content, std::string_view source) {
  const std::string text = plain_text(content, source);
  check_depth(text, source);
  return convert(parse(text, source), "");
}

std::string toml_string(std::string_view text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace locksim
