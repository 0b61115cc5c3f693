#include "values/distribution_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sim/error.hpp"
#include "values/quantity.hpp"
#include "values/samples.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using sim::Distribution;
using DurationParser = Duration (*)(std::string_view);

constexpr std::array<std::string_view, 5> forms{"uniform(low, high)", "exp(mean)", "lognormal(median, p99)",
                                                "pareto(minimum, shape)", "samples(FILE)"};

// "1ms x 90" stands for 90 samples of 1ms.
Distribution inline_samples(std::string_view list, DurationParser parse) {
  if (!list.ends_with(']')) throw InputError("samples([...]) lacks its closing ]");
  check_sample_count(std::count(list.begin(), list.end(), ',') + 1);
  std::vector<sim::WeightedSample> values;
  bool after_weight = false;
  for (const std::string_view item : split_list(list.substr(1, list.size() - 2))) {
    if (after_weight && item == "000") throw InputError("write a weight without commas, as in 1ms x 1000");
    const std::size_t times = item.find_first_of("xX*");
    after_weight = times != std::string_view::npos;
    const Duration value = parse(item.substr(0, times));
    values.push_back({value, after_weight ? parse_integer(item.substr(times + 1)) : 1});
  }
  return Distribution::weighted(std::move(values));
}

// "weight=NAME", "column=NAME" or "unit=UNIT"; or one of the last two alone, since few columns are named like
// a unit.
void read_option(std::string_view option, SampleOptions& options) {
  const std::size_t equals = option.find('=');
  const std::string label =
      equals == std::string_view::npos ? "" : lower_case(trimmed(option.substr(0, equals)));
  const std::string_view value = unquoted(option.substr(equals + 1));
  if (label == "unit" || (label.empty() && !options.unit && find_unit(value))) {
    if (options.unit) throw InputError("samples(...) is given two units");
    options.unit = find_unit(value);
    if (!options.unit) throw InputError(in_quotes(value) + " is not a unit; write ns, us, ms, s, m, h or d");
  } else if ((label == "column" || label.empty()) && options.column.empty() && !value.empty()) {
    options.column = value;
  } else if (label == "weight" && options.weight.empty() && !value.empty()) {
    options.weight = value;
  } else {
    throw InputError(fmt::format("samples(...) cannot take {}; write samples(FILE, column=NAME, unit=ms)",
                                 in_quotes(option)));
  }
}

Distribution file_samples(std::string_view arguments, const FileReader& files) {
  std::vector<std::string> words = split_names(arguments);
  if (words.empty() || words[0].empty()) throw InputError("samples(FILE) needs the name of a file");
  // The system would stop reading the name there, and open another file.
  if (words[0].find('\0') != std::string::npos)
    throw InputError("the name of the file has a NUL character in it");
  SampleOptions options;
  for (std::size_t i = 1; i < words.size(); ++i) read_option(words[i], options);
  if (!files) throw InputError("no files can be read here; list the values, as in samples([1ms, 2ms])");
  SampleColumn column = read_sample_column(files(words[0]), words[0], options);
  return Distribution::weighted(std::move(column.samples), std::move(column.passed_over));
}

// "tail=THRESHOLD" comes last.
Distribution samples(std::string_view inside, const FileReader& files, DurationParser parse) {
  const std::size_t comma = inside.rfind(',');
  const std::vector<std::string_view> last = split(inside.substr(comma + 1), '=');
  if (comma != std::string_view::npos && last.size() == 2 && lower_case(trimmed(last[0])) == "tail")
    return samples(trimmed(inside.substr(0, comma)), files, parse).with_tail(parse(last[1]));
  return inside.starts_with('[') ? inline_samples(inside, parse) : file_samples(inside, files);
}

Distribution call(std::string_view form, std::string_view inside, const FileReader& files,
                  DurationParser parse) {
  if (form.starts_with("samples")) return samples(inside, files, parse);
  const std::vector<std::string_view> arguments = split_list(inside);
  if (arguments.size() != split(form, ',').size()) {
    throw InputError(fmt::format("{} cannot take {}; check the commas, and write decimals with a point", form,
                                 in_quotes(inside)));
  }
  const Duration first = parse(arguments[0]);
  if (form.starts_with("exp")) return Distribution::exponential(first);
  if (form.starts_with("pareto")) return Distribution::pareto(first, parse_number(arguments[1]));
  const Duration second = parse(arguments[1]);
  return form.starts_with("uniform") ? Distribution::uniform(first, second)
                                     : Distribution::lognormal(first, second);
}

Distribution read_distribution(std::string_view text, const FileReader& files, DurationParser parse) {
  text = unquoted(text);
  if (starts_with_number(text)) return parse(text);
  const std::size_t open = text.find('(');
  const std::string name = lower_case(trimmed(text.substr(0, open))) + "(";
  for (const std::string_view form : forms) {
    if (open == std::string_view::npos || !form.starts_with(name == "exponential(" ? "exp(" : name)) continue;
    if (!text.ends_with(')')) throw InputError(in_quotes(text) + " does not end with its closing bracket");
    return call(form, trimmed(text.substr(open + 1, text.size() - open - 2)), files, parse);
  }
  throw InputError(fmt::format("{} is not a distribution; write a duration such as 500ms, or {}",
                               in_quotes(text), listed(forms)));
}

}  // namespace

Distribution parse_distribution(std::string_view text, const FileReader& files) {
  return read_distribution(text, files, [](std::string_view part) { return parse_duration(part); });
}

Distribution parse_gaps(std::string_view text, const FileReader& files) {
  try {
    return parse_distribution(text, files);
  } catch (const LimitExceeded&) {
    // The limits on a file of samples stand.
    if (lower_case(unquoted(text)).starts_with("samples") && text.find('[') == std::string_view::npos) throw;
    return read_distribution(text, files, parse_thousandth).stretched();
  }
}

}  // namespace locksim
