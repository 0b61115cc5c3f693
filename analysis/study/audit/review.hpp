#pragma once

// An audit for its readers.

#include <nlohmann/json_fwd.hpp>

#include "analysis/report/document.hpp"
#include "analysis/report/junit.hpp"
#include "analysis/study/audit/audit.hpp"

namespace locksim::audit {

struct Review {
  std::string name;  // The scenario's, as typed.
  std::string title, toml;
  std::string program, command;
  std::vector<Row> rows{};
};

// One screen for each row.
std::string review_text(const Review& review, const Screen& screen);
// Pictures cost runs, and only the page shows them.
Document review_document(const Review& review, const protocols::Registry& registry, bool pictures);
nlohmann::ordered_json review_json(const Review& review);
// A case for each requirement or, if there is none, for each attack.
std::vector<TestSuite> review_tests(const Review& review);

}  // namespace locksim::audit
