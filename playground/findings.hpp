#pragma once

#include "analysis/expect/expectations.hpp"
#include "playground/requests.hpp"

namespace locksim::playground {

inline Json seed_json(std::optional<std::uint64_t> seed) { return seed ? Json(*seed) : Json(); }

inline Json findings_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back({{"key", finding.key},
                    {"expected", finding.expected},
                    {"found", finding.found},
                    {"met", finding.met},
                    {"seed", seed_json(finding.seed)}});
  }
  return list;
}

}  // namespace locksim::playground
