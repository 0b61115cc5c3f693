#pragma once

// The figures of `risk` for programs to read. Its text, CSV and page are all made from this JSON, so that
// merged shards give them too.

#include <nlohmann/json_fwd.hpp>

#include "analysis/study/risk/risk.hpp"
#include "analysis/study/sweep/sweep.hpp"

namespace locksim::risk {

using Json = nlohmann::ordered_json;

// "mutual_exclusion", "lost_updates", "downtime_s".
std::string_view measure_name(std::size_t measure);

// Everything but the rows.
Json study_json(const sweep::Sweep& sweep, const Options& options, const std::string& command);
// A row's figures, causes and notes. They are null or empty without a risk. `files` is by cause, if given.
Json risk_json(const Risk* risk, std::span<const std::string> files = {});
std::string risk_csv(const Json& study);

// Reading it back. `object` is a row or one of its sensitivities.
std::optional<Figure> figure_in(const Json& object, std::size_t measure);
Figure figure_from(const Json& figure);
// "etcd with lock.ttl=5s".
std::string label_of(const Json& row);

}  // namespace locksim::risk
