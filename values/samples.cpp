#include "values/samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/tokenizer.hpp>

#include "sim/error.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t longest_line = 100'000;

struct Line {
  std::size_t number = 0;
  std::string_view text;
};

// Without the empty ones at its end, which spreadsheets add freely.
Row fields_of(std::string_view line, std::string_view separators) {
  using Csv = boost::escaped_list_separator<char>;
  const boost::tokenizer<Csv, std::string_view::const_iterator> tokens(
      line, Csv("", std::string(separators), "\""));
  Row fields;
  for (const std::string& field : tokens) fields.emplace_back(trimmed(field));
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

// Empty for a line of one column. The comma comes last, since it may be a decimal mark.
std::string_view separator_of(std::string_view line) {
  for (const std::string_view separator : {"\t", ";", "|", ","}) {
    if (fields_of(std::string(line) + "x", separator).size() > 1) return separator;
  }
  return "";
}

// What a spreadsheet or a script writes where it has no number. It is neither a comment nor a title.
bool is_failed_value(std::string_view line) {
  constexpr std::array words{"#div/0!", "#n/a", "#name?", "#null!", "#num!", "#ref!",
                             "#value!", "nan",  "inf",    "n/a",    "na",    "null"};
  return std::find(words.begin(), words.end(), lower_case(trimmed(line))) != words.end();
}

bool has_number(std::string_view line) {
  const Row fields = fields_of(line, separator_of(line));
  return std::any_of(fields.begin(), fields.end(),
                     [](const auto& field) { return starts_with_number(field); });
}

// "pause_ms", "Pause (s)", "pauseMs". A last word such as "min" or "d" more likely means something else.
std::optional<Duration> unit_in_title(std::string_view title) {
  const bool bracketed = title.ends_with(')') || title.ends_with(']');
  if (bracketed) title.remove_suffix(1);
  const std::size_t gap = title.find_last_of(bracketed ? "([" : " _-.");
  std::optional<Duration> unit = find_unit(trimmed(title.substr(gap + 1)));
  const std::size_t capital = title.find_last_of("MNS");
  if (!unit && capital != std::string_view::npos && capital + 1 < title.size())
    unit = find_unit(title.substr(capital));
  return unit && (bracketed || *unit <= 1s) ? unit : std::nullopt;
}

bool three_digits_follow(std::string_view value, std::size_t mark) {
  return std::min(value.find_first_not_of("0123456789", mark + 1), value.size()) == mark + 4;
}

// What a column's values show its commas and points to be. 1,5 and 1,250.5 show it; 1,250 does not.
struct Marks {
  bool decimal_comma = false;
  char thousands = 0;

  void learn(std::string_view value) {
    const std::size_t comma = value.find(',');
    const std::size_t point = value.find('.');
    if (comma == std::string_view::npos) return;
    if (point != std::string_view::npos) thousands = value[std::min(comma, point)];
    const bool may_group = three_digits_follow(value, comma) && comma <= 3 && !value.starts_with('0');
    if (point == std::string_view::npos ? !may_group : point < comma) decimal_comma = true;
  }

  std::string without_thousands(std::string_view value) const {
    std::string text;
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (value[i] != thousands || value.starts_with('0') || !three_digits_follow(value, i)) text += value[i];
    }
    return text;
  }
};

// So that pause_ms finds "Pause (ms)".
std::string bare_title(std::string_view title) {
  std::string text = lower_case(title);
  std::erase_if(text, [](char c) { return std::string_view(" _-()[]").find(c) != std::string_view::npos; });
  return text;
}

class SampleFile {
 public:
  SampleFile(std::string_view content, std::string_view source, const SampleOptions& options)
      : content_(plain_text(content, source)), rest_(content_), source_(source), options_(options) {}

  SampleColumn read() {
    const Line first = read_header();
    column_ = choose_column(options_.column, first);
    if (!options_.weight.empty()) weight_ = choose_column(options_.weight, first);
    choose_unit();
    for (std::optional<Line> line = first; line; line = next_line()) read_row(*line);
    if (cells_.empty()) throw InputError(fmt::format("{}: the column is empty", source_));
    Marks marks;
    for (const Cell& cell : cells_) marks.learn(cell.text);
    SampleColumn column;
    for (const Cell& cell : cells_) column.samples.push_back({value_of(cell, marks), cell.count});
    return column;
  }

 private:
  struct Cell {
    std::size_t line = 0;
    std::string text;
    std::int64_t count = 1;
  };

  [[noreturn]] void refuse(std::size_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", source_, line, cause));
  }

  // Passes over comments and rows with nothing in them.
  std::optional<Line> next_line() {
    while (!rest_.empty()) {
      const Line line{++lines_read_, rest_.substr(0, rest_.find('\n'))};
      rest_.remove_prefix(std::min(line.text.size() + 1, rest_.size()));
      if (line.text.size() > longest_line) refuse(line.number, "the line is too long; put one value on each");
      const std::string_view text = trimmed(line.text);
      const bool comment = text.starts_with('#') && !is_failed_value(text) &&
                           (text.size() == 1 || text.find_first_of(",;\t") != 1);
      if (!comment && text.find_first_not_of(",;\t\"| -") != std::string_view::npos) return line;
    }
    return std::nullopt;
  }

  // The header is the last line before the numbers begin, and lines above it are titles. Returns the first
  // row.
  Line read_header() {
    header_ = named_header();
    const bool is_known = header_.has_value();
    std::optional<Line> line = next_line();
    for (; line && !has_number(line->text) && !is_failed_value(line->text); line = next_line()) {
      if (!is_known) header_ = line;
    }
    if (!line) throw InputError(fmt::format("{}: no line has a measurement, such as 12ms", source_));
    separator_ = separator_of(header_.value_or(*line).text);
    if (header_) titles_ = fields_of(header_->text, separator_);
    return *line;
  }

  // A title may have numbers in it, so a line that names the column is the surer sign.
  std::optional<Line> named_header() {
    constexpr std::size_t most_titles = 100;
    for (auto line = next_line(); line && line->number <= most_titles; line = next_line()) {
      if (names_the_column(*line)) return line;
    }
    rest_ = content_;
    lines_read_ = 0;
    return std::nullopt;
  }

  bool is_wanted(std::string_view title, std::string_view column) const {
    const std::string wanted = bare_title(column);
    return !wanted.empty() && bare_title(title) == wanted;
  }

  bool names_the_column(const Line& line) const {
    const Row fields = fields_of(line.text, separator_of(line.text));
    return !column_number(options_.column) &&
           std::any_of(fields.begin(), fields.end(),
                       [this](const auto& field) { return is_wanted(field, options_.column); });
  }

  std::optional<std::size_t> column_number(const std::string& column) const {
    if (column.empty() || column.size() > 6 || column.find_first_not_of("0123456789") != std::string::npos)
      return {};
    return std::stoul(column);
  }

  std::size_t choose_column(const std::string& column, const Line& first) {
    const Row row = fields_of(first.text, separator_);
    columns_ = header_ ? titles_.size() : row.size();
    const std::size_t line = header_.value_or(first).number;
    std::vector<std::size_t> fitting;
    for (std::size_t i = 0; i < columns_; ++i) {
      const std::string& title = header_ ? titles_[i] : row[i];
      const bool fits = column.empty()          ? !title.empty()
                        : column_number(column) ? *column_number(column) == i + 1
                                                : header_ && is_wanted(title, column);
      if (fits) fitting.push_back(i);
    }
    if (fitting.size() == 1) return fitting[0];
    const std::string known =
        header_ ? "the header is " + in_quotes(trimmed(header_->text)) : std::string("there is no header");
    if (column.empty()) {
      refuse(line,
             fmt::format("there are {} columns, and {}; choose one, as in samples({}, column={}){}", columns_,
                         known, source_, header_ && columns_ > 0 ? titles_.back() : std::to_string(columns_),
                         header_ || separator_ != "," ? "" : ", or write decimals with a point"));
    }
    refuse(line, fmt::format("{} column is {}; {}", fitting.empty() ? "no" : "more than one",
                             in_quotes(column), known));
  }

  void choose_unit() {
    const std::optional<Duration> in_title = header_ ? unit_in_title(titles_[column_]) : std::nullopt;
    if (in_title && options_.unit && in_title != options_.unit) {
      refuse(header_->number,
             fmt::format("the column {} names a unit other than the one given beside the file",
                         in_quotes(titles_[column_])));
    }
    unit_ = options_.unit ? options_.unit : in_title;
  }

  void read_row(const Line& line) {
    Row fields = fields_of(line.text, separator_);
    if (fields.size() > columns_) {
      refuse(line.number, fmt::format("this line has {} columns, and the first has {}; write decimals with a "
                                      "point, and quote text that has a separator in it",
                                      fields.size(), columns_));
    }
    if (column_ >= fields.size() || fields[column_].empty()) return;
    const std::string label = lower_case(fields[0].substr(0, fields[0].find(':')));
    for (const std::string_view summary : {"total", "grand total", "sum", "mean", "average"}) {
      if (label == summary)
        refuse(line.number, in_quotes(fields[0]) + " is not a measurement; remove the line");
    }
    check_sample_count(cells_.size() + 1);
    fields.resize(columns_);
    cells_.push_back({line.number, fields[column_], weight_ ? parse_integer(fields[*weight_]) : 1});
  }

  Duration value_of(const Cell& cell, const Marks& marks) const {
    std::string text = marks.without_thousands(cell.text);
    if (marks.decimal_comma && text.find('.') != std::string::npos) {
      refuse(cell.line,
             in_quotes(text) + " has a point, but other values have a decimal comma; use points alone");
    }
    if (marks.decimal_comma) std::replace(text.begin(), text.end(), ',', '.');
    if (text.find(',') != std::string::npos && starts_with_number(text)) {
      refuse(cell.line, fmt::format("the comma in {} may mark decimals or thousands; write decimals with a "
                                    "point, and thousands with nothing",
                                    in_quotes(text)));
    }
    if (!unit_ && text.find_first_not_of("0123456789.eE+-") == std::string::npos &&
        text.find_first_not_of("0.") != std::string::npos) {
      refuse(cell.line, fmt::format("{} has no unit; give it beside the file's name, as in samples({}, {}ms)",
                                    in_quotes(cell.text), source_,
                                    options_.column.empty() ? "" : options_.column + ", "));
    }
    try {
      return parse_duration(text, unit_);
    } catch (const InputError& error) {
      refuse(cell.line, error.what());
    }
  }

  const std::string content_;
  std::string_view rest_;
  std::string_view source_;
  const SampleOptions& options_;
  std::size_t lines_read_ = 0;
  std::optional<Line> header_;
  Row titles_;
  std::string_view separator_;
  std::size_t columns_ = 0, column_ = 0;
  std::optional<std::size_t> weight_;
  std::optional<Duration> unit_;
  std::vector<Cell> cells_;
};

}  // namespace

SampleColumn read_sample_column(std::string_view content, std::string_view source,
                                const SampleOptions& options) {
  return SampleFile(content, source, options).read();
}

std::vector<Duration> read_samples(std::string_view content, std::string_view source,
                                   const SampleOptions& options) {
  const std::vector<sim::WeightedSample> samples = read_sample_column(content, source, options).samples;
  std::vector<Duration> values(samples.size());
  std::transform(samples.begin(), samples.end(), values.begin(), [](const auto& one) { return one.value; });
  return values;
}

void check_sample_count(std::size_t count) {
  if (count > most_samples) {
    throw LimitExceeded(fmt::format("there are more samples than the limit of {}", most_samples));
  }
}

}  // namespace locksim
