#include "importers/input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "sim/error.hpp"
#include "values/words.hpp"

namespace locksim::importers {
namespace {

constexpr std::size_t block_size = std::size_t{1} << 16U;
constexpr std::size_t longest_line = std::size_t{1} << 20U;
constexpr std::size_t largest_whole = std::size_t{16} << 20U;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

Input::Input(std::istream& stream, std::string name) : stream_(&stream), name_(std::move(name)) {}

bool Input::read_block() {
  std::string block(block_size, '\0');
  stream_->read(block.data(), std::ssize(block));
  if (stream_->bad()) refuse("it cannot be read");
  block.resize(stream_->gcount());
  if (block.empty()) return false;
  if (is_first_block_) {
    if (block.starts_with("\x1f\x8b"))
      refuse("it is compressed; pipe it through zcat, and give - as the file");
    // PowerShell saves a command's output so.
    is_utf16_ = block.starts_with("\xff\xfe");
  }
  if (is_utf16_) {
    std::u16string units(block.size() / 2, 0);
    std::memcpy(units.data(), block.data(), 2 * units.size());
    block = boost::locale::conv::utf_to_utf<char>(units);
  }
  // A log that was cut while its writer had it open begins with a run of these.
  std::erase(block, '\0');
  // Text that was pasted from a page has these.
  if (has(block, "\u00a0")) boost::replace_all(block, "\u00a0", " ");
  if (std::exchange(is_first_block_, false)) {
    if (block.starts_with("\ufeff")) block.erase(0, 3);
    head_ = block;
  }
  buffer_.erase(0, std::exchange(taken_, 0));
  buffer_ += block;
  return true;
}

std::optional<std::string_view> Input::next_line() {
  const auto line_end = [this] {
    if (taken_ < buffer_.size() && std::exchange(after_return_, false) && buffer_[taken_] == '\n') ++taken_;
    const std::string_view rest = std::string_view(buffer_).substr(taken_);
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    return taken_ + (std::find_if(rest.begin(), rest.end(), ends_line) - rest.begin());
  };
  std::size_t end = line_end();
  for (; end == buffer_.size() && read_block(); end = line_end()) {
    if (buffer_.size() > longest_line) refuse("a line is longer than the limit of 1 MiB");
  }
  if (taken_ == buffer_.size()) return std::nullopt;
  const std::string_view line = std::string_view(buffer_).substr(taken_, end - taken_);
  after_return_ = end < buffer_.size() && buffer_[end] == '\r';
  taken_ = std::min(end + 1, buffer_.size());
  ++line_;
  return trimmed(line);
}

std::string Input::whole() {
  while (read_block()) {
    if (buffer_.size() > largest_whole) refuse("it is larger than the limit of 16 MiB");
  }
  // The parsers that take a whole text do not all end a line at a lone carriage return.
  std::string text = boost::replace_all_copy(buffer_.substr(taken_), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

std::string Input::place(std::size_t line) const { return fmt::format("{}:{}", name_, line); }

void Input::refuse(std::string_view cause) const { throw InputError(fmt::format("{}: {}", name_, cause)); }

void Input::refuse_line(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place(line_), cause));
}

std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == std::string_view::npos ? "" : text.substr(at + mark.size());
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view gaps) {
  std::vector<std::string_view> words;
  for (std::size_t from = 0; (from = text.find_first_not_of(gaps, from)) != std::string_view::npos;) {
    words.push_back(text.substr(from, text.find_first_of(gaps, from) - from));
    from += words.back().size();
  }
  return words;
}

std::optional<double> take_number(std::string_view& text) {
  if (text.empty() || !is_digit(text[0])) return std::nullopt;
  std::array<char, 48> copy{};
  const std::size_t size = text.copy(copy.data(), copy.size() - 1);
  char* const mark = std::find_if_not(copy.data(), copy.data() + size, is_digit);
  if (*mark == ',' && is_digit(mark[1])) *mark = '.';
  double number = 0;
  const auto [end, error] = std::from_chars(copy.data(), copy.data() + size, number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - copy.data());
  return number;
}

std::optional<double> number_in(std::string_view text) {
  const std::optional<double> number = take_number(text);
  return text.empty() ? number : std::nullopt;
}

std::optional<Duration> duration_of(std::optional<double> number, Duration unit) {
  const double nanoseconds = number.value_or(0) * static_cast<double>(unit.count());
  if (!number || nanoseconds > static_cast<double>(max_duration.count())) return std::nullopt;
  return Duration(std::llround(nanoseconds));
}

std::optional<Duration> leading_duration(std::string_view text, std::string_view suffix, Duration unit) {
  const std::optional<double> number = take_number(text);
  return text.starts_with(suffix) ? duration_of(number, unit) : std::nullopt;
}

std::optional<Duration> trailing_duration(std::string_view text, std::string_view suffix, Duration unit) {
  if (!text.ends_with(suffix)) return std::nullopt;
  text.remove_suffix(suffix.size());
  return duration_of(number_in(text.substr(text.find_last_not_of("0123456789.,") + 1)), unit);
}

}  // namespace locksim::importers
