#include "values/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <numeric>
#include <optional>

#include "sim/error.hpp"

namespace locksim {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> quotes{
    {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}};

// Takes a quoted name off the front of the text, if the end or a comma follows it.
std::optional<std::string> take_quoted(std::string_view& text) {
  for (const auto& [open, close] : quotes) {
    if (!text.starts_with(open)) continue;
    std::string name;
    std::string_view rest = text.substr(open.size());
    for (; !rest.empty() && !rest.starts_with(close); rest.remove_prefix(1)) {
      if (open == "\"" && (rest.starts_with("\\\"") || rest.starts_with("\\\\"))) rest.remove_prefix(1);
      name += rest[0];
    }
    if (rest.empty()) throw InputError(in_quotes(text) + " lacks its closing quote");
    rest = trimmed(rest.substr(close.size()));
    if (!rest.empty() && rest[0] != ',') return std::nullopt;
    text = rest;
    return name;
  }
  return std::nullopt;
}

// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t size = 0; size != text.size();) {
    size = text.size();
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0", "\u202f", "\u3000"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  for (const auto& [open, close] : quotes) {
    if (!text.starts_with(open)) continue;
    const std::size_t end = text.find(close, open.size());
    if (end != std::string_view::npos && end + close.size() == text.size()) {
      return trimmed(text.substr(open.size(), end - open.size()));
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (auto at = text.begin(); at != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) return false;
  }
  return true;
}

std::string plain_text(std::string_view content, std::string_view source) {
  if (content.starts_with("\ufeff")) content.remove_prefix(3);
  if (content.find('\0') != std::string_view::npos || !is_utf8(content)) {
    throw InputError(fmt::format("{} is not UTF-8 text; save it as UTF-8", source));
  }
  std::string text;
  text.reserve(content.size());
  char last = 0;
  for (const char c : content) {
    if (c != '\n' || last != '\r') text += c == '\r' ? '\n' : c;
    last = c;
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> pieces;
  if (trimmed(text).empty()) return pieces;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '[') ++depth;
    if (text[at] == ')' || text[at] == ']') --depth;
    if (text[at] != ',' || depth > 0) continue;
    pieces.push_back(trimmed(text.substr(start, at - start)));
    start = at + 1;
  }
  pieces.push_back(trimmed(text.substr(start)));
  return pieces;
}

std::vector<std::string> split_names(std::string_view text) {
  std::vector<std::string> names;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(text.empty() ? 0 : 1))) {
    // The quotes may also follow a label: column="a, b".
    const std::size_t equals = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz ");
    const std::string_view label =
        text.substr(0, equals < text.size() && text[equals] == '=' ? equals + 1 : 0);
    std::string_view rest = trimmed(text.substr(label.size()));
    if (const std::optional<std::string> name = take_quoted(rest)) {
      names.push_back(std::string(label) + *name);
      text = rest;
    } else {
      const std::size_t end = std::min(text.find(','), text.size());
      names.emplace_back(trimmed(text.substr(0, end)));
      text.remove_prefix(end);
    }
  }
  return names;
}

std::string in_quotes(std::string_view text) {
  std::size_t size = 60;
  if (text.size() <= size) return fmt::format("\"{}\"", text);
  while (size > 0 && boost::locale::utf::utf_traits<char>::is_trail(text[size])) --size;
  return fmt::format("\"{}...\"", text.substr(0, size));
}

std::string listed(std::span<const std::string_view> words, std::string_view last) {
  std::string result;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) result += i + 1 < words.size() ? ", " : fmt::format(" {} ", last);
    result += words[i];
  }
  return result;
}

std::string_view nearest(std::string_view typed, std::span<const std::string_view> known) {
  const std::string word = lower_case(typed.substr(0, 200));
  std::string_view best;
  std::size_t best_distance = std::min<std::size_t>(word.size() / 3, 3) + 2;
  for (const std::string_view candidate : known) {
    const std::size_t distance = edit_distance(word, lower_case(candidate));
    if (distance < best_distance && distance < std::max(word.size(), candidate.size()) / 2 + 1) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace locksim
