#include "values/samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "sim/error.hpp"
#include "values/csv.hpp"
#include "values/quantity.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t longest_line = 100'000;
constexpr std::string_view digit_marks = "0123456789";

struct Line {
  std::size_t number = 0;
  std::string_view text;
};

// Without the empty ones at its end, which spreadsheets add freely.
Row fields_of(std::string_view line, std::string_view separators) {
  Row fields = first_csv_row(line, separators).cells;
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

Row fields_of(std::string_view line) { return fields_of(line, csv_separator(line)); }

// `words` has a comma before and after each.
bool is_among(std::string_view words, std::string_view text) {
  return text.size() < 20 && text.find(',') == std::string_view::npos &&
         words.find(',' + lower_case(trimmed(text)) + ',') != std::string_view::npos;
}

// What a dashboard or a script writes where nothing was measured.
bool is_missing(std::string_view cell) { return is_among(",,-,nan,n/a,#n/a,na,null,undefined,", cell); }

// What a spreadsheet writes where a formula failed. It is neither a comment nor a title.
bool is_failed(std::string_view cell) {
  return is_among(",#div/0!,#name?,#null!,#num!,#ref!,#value!,inf,", cell);
}

bool stands_for_value(std::string_view cell) {
  return is_failed(cell) || (!cell.empty() && is_missing(cell));
}

// A number, a date or a time of day.
bool is_numeric(std::string_view cell) {
  return starts_with_number(cell) && cell.find_first_not_of("0123456789.,:+-/ TZ") == std::string_view::npos;
}

// A number, with or without a unit, and not a sentence that begins with one.
bool is_measurement(std::string_view cell) {
  if (!starts_with_number(cell)) return false;
  cell.remove_prefix(std::min(cell.find_first_not_of("0123456789.,_eE+-"), cell.size()));
  return cell.empty() || find_unit(trimmed(cell.substr(0, cell.find_first_of(digit_marks))));
}

bool begins_the_rows(std::string_view line) {
  const Row fields = fields_of(line);
  return (!fields.empty() && stands_for_value(fields.back())) ||
         std::any_of(fields.begin(), fields.end(), starts_with_number);
}

// "about 28" or "<1ms", but not "p99" or "node 1 (ms)".
bool ends_with_measurement(std::string_view title) {
  for (std::size_t at = 1; at < title.size() && title.size() < 200; ++at) {
    const bool follows_gap = std::string_view(" ~<>=\"'").find(title[at - 1]) != std::string_view::npos;
    if (follows_gap && is_measurement(title.substr(at))) return true;
  }
  return false;
}

// "#1" or "#pr-12", as the first of several cells.
bool begins_with_id(const Row& fields) {
  if (fields.size() < 2 || !fields[0].starts_with('#')) return false;
  return fields[0].find_first_of(digit_marks) != std::string::npos &&
         fields[0].find(' ') == std::string::npos &&
         std::any_of(fields.begin() + 1, fields.end(), is_measurement);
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
  bool decimal_point = false;
  bool whole_numbers = false;
  char thousands = 0;

  static bool may_group(std::string_view value, std::size_t mark) {
    return three_digits_follow(value, mark) && mark <= 3 && !value.starts_with('0');
  }

  void learn(std::string_view value) {
    const std::size_t comma = value.find(',');
    const std::size_t point = value.find('.');
    if (comma == std::string_view::npos) {
      if (point == std::string_view::npos) whole_numbers = true;
      if (point != std::string_view::npos && !may_group(value, point)) decimal_point = true;
      return;
    }
    if (point != std::string_view::npos) thousands = value[std::min(comma, point)];
    if (point == std::string_view::npos ? !may_group(value, comma) : point < comma) decimal_comma = true;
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
  std::erase_if(text,
                [](char c) { return std::string_view(" _-()[]\"\n").find(c) != std::string_view::npos; });
  return text;
}

std::optional<std::size_t> column_number(const std::string& column) {
  if (column.empty() || column.size() > 6 || column.find_first_not_of(digit_marks) != std::string::npos)
    return {};
  return std::stoul(column);
}

bool is_title_of(std::string_view title, std::string_view column) {
  const std::string wanted = bare_title(column);
  return !wanted.empty() && bare_title(title) == wanted;
}

class SampleFile {
 public:
  SampleFile(std::string_view content, std::string_view source, const SampleOptions& options)
      : content_(plain_text(content, source)), rest_(content_), source_(source), options_(options) {}

  SampleColumn read() {
    require_a_measurement();
    const Line first = read_header();
    column_ = choose_column(options_.column, first);
    if (!options_.weight.empty()) weight_ = choose_column(options_.weight, first);
    check_header();
    for (std::optional<Line> line = first; line; line = next_line()) read_row(*line);
    if (summary_) refuse_summary(*summary_);
    if (cells_.empty()) throw InputError(fmt::format("{}: the column is empty", source_));
    Marks marks;
    for (const Cell& cell : cells_) marks.learn(cell.text);
    SampleColumn column{.passed_over = passed_over()};
    for (const Cell& cell : cells_) column.samples.push_back({value_of(cell, marks), cell.count});
    return column;
  }

 private:
  struct Cell {
    std::size_t line = 0;
    std::string text;
    std::int64_t count = 1;
  };

  struct Passed {
    std::size_t first_line = 0, rows = 0;
  };

  [[noreturn]] void refuse(std::size_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", source_, line, cause));
  }

  [[noreturn]] void refuse_summary(const Cell& label) const {
    refuse(label.line, in_quotes(label.text) + " is not a measurement; remove the line");
  }

  // `otherwise` stands in where the file may not be quoted.
  std::string shown(std::string_view text, std::string_view otherwise = "the value") const {
    return options_.importing ? std::string(otherwise) : in_quotes(text);
  }

  void pass_over(std::size_t line, std::string_view why) {
    ++passed_.try_emplace(why, Passed{line}).first->second.rows;
  }

  std::string passed_over() const {
    std::string list;
    for (const auto& [why, passed] : passed_) {
      list += list.empty() ? "" : "; ";
      list += passed.rows == 1
                  ? fmt::format("line {}, {}", passed.first_line, why)
                  : fmt::format("{} rows from line {} on, {}", passed.rows, passed.first_line, why);
    }
    return list.empty() ? list : fmt::format("The samples from {} leave out {}.", source_, list);
  }

  void require_a_measurement() const {
    for (std::string_view rest = content_; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      const Row fields = fields_of(line.substr(0, longest_line), csv_separators);
      if (std::any_of(fields.begin(), fields.end(), is_measurement)) return;
    }
    throw InputError(fmt::format(
        "{} is not a file of samples: no line has a measurement, such as 12ms, by itself or in a column{}",
        source_, options_.importing ? "" : "; `locksim import` reads logs and ping's output"));
  }

  bool is_comment(std::string_view line) const {
    return line.starts_with('#') && !stands_for_value(line) && line.find_first_of(",;\t") != 1 &&
           !begins_with_id(separator_ ? fields_of(line, *separator_) : fields_of(line));
  }

  // Passes over comments and rows with nothing in them.
  std::optional<Line> next_line() {
    while (!rest_.empty()) {
      Line line{++lines_read_, rest_.substr(0, rest_.find('\n'))};
      if (line.text.size() > longest_line) refuse(line.number, "the line is too long; put one value on each");
      const bool comment = is_comment(trimmed(line.text));
      if (!comment && line.text.find('"') != std::string_view::npos) {
        const CsvRow row = first_csv_row(rest_, separator_.value_or(csv_separators));
        if (row.lacks_quote) refuse(line.number, "a cell begins with a quote, and does not end with one");
        line.text = row.text;
        lines_read_ += std::count(row.text.begin(), row.text.end(), '\n');
      }
      rest_.remove_prefix(std::min(line.text.size() + 1, rest_.size()));
      if (comment) {
        const Row fields = fields_of(trimmed(line.text).substr(1));
        if (std::any_of(fields.begin(), fields.end(), is_measurement))
          pass_over(line.number, "commented out");
      } else if (trimmed(line.text).find_first_not_of(",;\t\"| -") != std::string_view::npos) {
        return line;
      } else if (trimmed(line.text) == "-") {
        pass_over(line.number, "with no value");
      }
    }
    return std::nullopt;
  }

  // Up to `most` of the coming lines, which stay unread.
  std::vector<Line> look_ahead(std::size_t most) {
    const auto before = std::tuple(rest_, lines_read_, passed_);
    std::vector<Line> lines;
    for (std::optional<Line> line; lines.size() < most && (line = next_line());) lines.push_back(*line);
    std::tie(rest_, lines_read_, passed_) = before;
    return lines;
  }

  // The header is the last line before the numbers begin, and lines above it are titles. A title may have
  // numbers in it, so a line that names the column is the surer sign. Returns the first row.
  Line read_header() {
    constexpr std::size_t most_titles = 100;
    for (const Line& line : look_ahead(most_titles)) {
      if (!header_ && names_the_column(line)) header_ = line;
    }
    const bool is_named = header_.has_value();
    std::vector<Line> above;
    std::optional<Line> line = next_line();
    for (; line && ((is_named && line->number <= header_->number) || !begins_the_rows(line->text));
         line = next_line()) {
      above.push_back(*line);
    }
    if (line && !is_named && is_numbered_header(*line, above)) {
      above.push_back(*line);
      pass_over(line->number, "taken for the header");
      line = next_line();
    }
    if (!line) throw InputError(fmt::format("{}: no line has a measurement, such as 12ms", source_));
    if (!is_named && !above.empty()) header_ = above.back();
    separator_ = csv_separator(header_.value_or(*line).text);
    if (header_) titles_ = fields_of(header_->text, *separator_);
    for (const Line& other : above) {
      if (other.number > header_->number) pass_over(other.number, "with no value");
      if (other.number < header_->number && fields_of(other.text, *separator_).size() == titles_.size())
        pass_over(other.number, "above the header");
    }
    return *line;
  }

  bool names_the_column(const Line& line) const {
    const Row fields = fields_of(line.text);
    return !column_number(options_.column) &&
           std::any_of(fields.begin(), fields.end(),
                       [this](const auto& field) { return is_title_of(field, options_.column); });
  }

  // "time,1024" is a header if numbers stand below "time".
  bool is_numbered_header(const Line& line, const std::vector<Line>& above) {
    const std::string_view separator = csv_separator(line.text);
    const Row fields = fields_of(line.text, separator);
    if (fields.size() < 2 || (!above.empty() && fields_of(above.back().text).size() >= fields.size()))
      return false;
    const std::vector<Line> below = look_ahead(2);
    std::vector<Row> rows(below.size());
    std::transform(below.begin(), below.end(), rows.begin(),
                   [=](const Line& l) { return fields_of(l.text, separator); });
    for (std::size_t i = 0; i < fields.size() && !rows.empty(); ++i) {
      if (is_missing(fields[i]) || is_failed(fields[i]) ||
          fields[i].find_first_of(digit_marks) != std::string::npos)
        continue;
      const auto has_number = [i](const Row& row) { return i < row.size() && is_numeric(row[i]); };
      if (std::all_of(rows.begin(), rows.end(), has_number)) return true;
    }
    return false;
  }

  std::size_t choose_column(const std::string& column, const Line& first) {
    const Row row = header_ ? titles_ : fields_of(first.text, *separator_);
    columns_ = row.size();
    const std::optional<std::size_t> number = column_number(column);
    const auto is_date = [this](std::string_view title) {
      return options_.importing && columns_ > 1 && is_among(",time,timestamp,date,", title);
    };
    std::vector<std::size_t> fitting;
    for (std::size_t i = 0; i < columns_; ++i) {
      const bool fits = column.empty()                  ? !row[i].empty() && !is_date(row[i])
                        : number && *number <= columns_ ? *number == i + 1
                                                        : header_ && is_title_of(row[i], column);
      if (fits) fitting.push_back(i);
    }
    if (fitting.size() == 1) return fitting[0];
    const std::size_t line = header_.value_or(first).number;
    const std::string known =
        header_ ? "the header is " + shown(trimmed(header_->text), "on this line") : "there is no header";
    if (!column.empty()) {
      refuse(line, fmt::format("{} column is {}; {}", fitting.empty() ? "no" : "more than one",
                               in_quotes(column), known));
    }
    const std::string example =
        options_.importing ? "--column 2"
                           : fmt::format("samples({}, column={})", source_,
                                         header_ && columns_ > 0 ? row.back() : std::to_string(columns_));
    refuse(line, fmt::format("there are {} columns, and {}; choose one, as in {}{}", columns_, known, example,
                             header_ || separator_ != "," ? "" : ", or write decimals with a point"));
  }

  void check_header() {
    unit_ = options_.unit;
    if (!header_) return;
    const std::string& title = titles_[column_];
    if (!is_title_of(title, options_.column) && ends_with_measurement(title)) {
      if (columns_ == 1) {
        refuse(header_->number,
               shown(title, "this") +
                   " may be a header or a measurement; write the value alone, or a header such as pause_ms");
      }
      if (!passed_.contains("taken for the header")) pass_over(header_->number, "taken for the header");
    }
    const std::optional<Duration> in_title = unit_in_title(title);
    if (in_title && unit_ && in_title != unit_) {
      refuse(header_->number,
             fmt::format("the column {} names a unit other than the one given beside the file",
                         shown(title, std::to_string(column_ + 1))));
    }
    if (!unit_) unit_ = in_title;
  }

  void read_row(const Line& line) {
    Row fields = fields_of(line.text, *separator_);
    if (fields.size() > columns_) {
      refuse(line.number, fmt::format("this line has {} columns, and the first has {}; write decimals with a "
                                      "point, and quote text that has a separator in it",
                                      fields.size(), columns_));
    }
    fields.resize(columns_);
    if (is_missing(fields[column_])) return pass_over(line.number, "with no value");
    check_label(line.number, fields);
    check_sample_count(cells_.size() + 1);
    cells_.push_back({line.number, fields[column_], weight_ ? count_of(line.number, fields[*weight_]) : 1});
  }

  void check_label(std::size_t line, const Row& fields) {
    const auto label = std::find_if(fields.begin(), fields.end(), [](const auto& f) { return !f.empty(); });
    const bool has_id = label->starts_with('#') && !is_failed(*label);
    if (!cells_.empty() && has_id != has_ids_) {
      refuse(has_id ? line : cells_.back().line,
             "the # may begin an id or a comment, since other rows have none; remove it, or put a space "
             "after it");
    }
    has_ids_ = has_id;
    const Cell word{line, label->substr(0, label->find(':'))};
    if (is_among(",total,grand total,sum,mean,average,", word.text)) refuse_summary(word);
    // These may also be the names of things, so they count only in the last rows.
    constexpr std::string_view statistics =
        ",min,minimum,max,maximum,count,n,avg,median,std,stdev,stddev,std dev,p50,p90,p95,p99,p99.9,p999,";
    if (!is_among(statistics, word.text)) {
      summary_.reset();
    } else if (!summary_) {
      summary_ = word;
    }
  }

  std::int64_t count_of(std::size_t line, std::string_view weight) const {
    try {
      return parse_integer(weight);
    } catch (const InputError& error) {
      refuse(line, fmt::format("a weight is a count, and {}", error.what()));
    }
  }

  Duration value_of(const Cell& cell, const Marks& marks) const {
    std::string text = marks.without_thousands(cell.text);
    const bool has_point = text.find('.') != std::string::npos;
    if (marks.decimal_comma && has_point) {
      refuse(cell.line,
             shown(cell.text) + " has a point, but other values have a decimal comma; use points alone");
    }
    if (marks.decimal_comma) std::replace(text.begin(), text.end(), ',', '.');
    // Spreadsheets separate by semicolons where a point marks thousands.
    const bool may_group =
        has_point && separator_ == ";" && marks.whole_numbers && !marks.decimal_point && marks.thousands == 0;
    if ((may_group || text.find(',') != std::string::npos) && is_measurement(text)) {
      refuse(cell.line,
             fmt::format("the {} in {} may mark decimals or thousands; write {}, and thousands with nothing",
                         may_group ? "point" : "comma", shown(cell.text),
                         may_group ? "decimals with a fourth digit" : "decimals with a point"));
    }
    if (!unit_ && text.find_first_not_of("0123456789.eE+-") == std::string::npos &&
        text.find_first_not_of("0.") != std::string::npos) {
      const std::string column = options_.column.empty() ? "" : options_.column + ", ";
      refuse(
          cell.line,
          fmt::format("{} has no unit; give it beside the file's name, as in {}", in_quotes(cell.text),
                      options_.importing ? "--unit ms" : fmt::format("samples({}, {}ms)", source_, column)));
    }
    try {
      return parse_duration(text, unit_);
    } catch (const InputError& error) {
      if (is_measurement(text))
        refuse(cell.line, options_.importing ? "the value is out of range" : error.what());
      refuse(cell.line, shown(cell.text) + " is not a duration; write a number and a unit, as in 500ms");
    }
  }

  const std::string content_;
  std::string_view rest_;
  std::string_view source_;
  const SampleOptions& options_;
  std::size_t lines_read_ = 0;
  std::optional<Line> header_;
  Row titles_;
  std::optional<std::string_view> separator_;  // Known once the header is.
  std::size_t columns_ = 0, column_ = 0;
  std::optional<std::size_t> weight_;
  std::optional<Duration> unit_;
  std::vector<Cell> cells_;
  bool has_ids_ = false;
  std::optional<Cell> summary_;  // The first of the last rows, if all are labelled like statistics.
  std::map<std::string_view, Passed> passed_;  // By the reason.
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
