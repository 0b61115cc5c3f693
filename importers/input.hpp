#pragma once

// A file as a stream of lines, and the little that the readers need to pick a line apart.

#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/time.hpp"

namespace locksim::importers {

// Holds one block of the file at a time. Messages never quote the file, which may have passwords in it.
class Input {
 public:
  Input(std::istream& stream, std::string name);

  // Trimmed, and valid until the next call.
  std::optional<std::string_view> next_line();
  // All that is left, for a format that is not read by lines. Every line end becomes a line feed.
  std::string whole();

  const std::string& name() const { return name_; }
  // Of the line last read, from 1.
  std::size_t line() const { return line_; }
  // "zoo.cfg:2".
  std::string place(std::size_t line) const;
  // The file's first block.
  std::string_view head() const { return head_; }

  // These throw InputError, about the whole file or about the line last read.
  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse_line(std::string_view cause) const;

 private:
  bool read_block();

  std::istream* stream_;
  std::string name_, head_, buffer_;
  std::size_t taken_ = 0, line_ = 0;
  bool is_first_block_ = true, is_utf16_ = false, after_return_ = false;
};

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
// What follows the first `mark`. Empty if there is none.
std::string_view after(std::string_view text, std::string_view mark);
// Removes `prefix`, if the text begins with it.
bool take(std::string_view& text, std::string_view prefix);
// The pieces between any of the `gaps`, without the empty ones.
std::vector<std::string_view> words_of(std::string_view text, std::string_view gaps = " \t");

// Removes the number that the text begins with. It has no sign, and a decimal point or comma.
std::optional<double> take_number(std::string_view& text);
// Nothing unless the number is all of the text.
std::optional<double> number_in(std::string_view text);
// Nothing if it is beyond max_duration.
std::optional<Duration> duration_of(std::optional<double> number, Duration unit);
// Reads "12.5 ms" at the start or at the end of the text, given " ms" and 1ms.
std::optional<Duration> leading_duration(std::string_view text, std::string_view suffix, Duration unit);
std::optional<Duration> trailing_duration(std::string_view text, std::string_view suffix, Duration unit);

}  // namespace locksim::importers
