#pragma once

// Records and results in words and in JSON, with the plan's names.

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "analysis/report/text.hpp"
#include "analysis/result.hpp"

namespace locksim {

// To the millisecond: "11.304 s".
std::string time_text(TrueTime at);
// "a", "a and b", "a, b and c". Beyond `most` items: "a, b and 7 more".
std::string list_text(std::span<const std::string> items, std::size_t most = 6);
std::string names_text(const Plan& plan, std::span<const NodeId> nodes);
// "the lock" if the plan has only the default one, and otherwise its name.
std::string lock_text(const Plan& plan, LockId lock);

std::string field_text(const Plan& plan, const sim::Fields::Value& value);
// "term=3 index=7". Of a table, only the number of rows.
std::string fields_text(const Plan& plan, const sim::Fields& fields);
// An object, with each table as an array of objects. A duration or a clock's reading is a number of seconds,
// and its key ends in "_s".
nlohmann::ordered_json fields_json(const Plan& plan, const sim::Fields& fields);

// "c1 is paused for 20 s"
std::string fault_text(const Plan& plan, const facts::Firing& firing);
// "the pause of c1"
std::string fault_noun(const Plan& plan, const facts::Firing& firing);
// "the pause of c1 ends". It does not say that the node recovers: another fault may still hold it.
std::string fault_end_text(const Plan& plan, const facts::Firing& firing);

// A node's fact, without the node's name: "expires c1's lease".
std::string fact_text(const Plan& plan, sim::View fact);
// Any record as a clause, with no capital and no full stop: "s1 expires c1's lease".
std::string record_text(const Plan& plan, const sim::Record& record);
// One line of a trace.
nlohmann::ordered_json record_json(const Plan& plan, const sim::Record& record);

// "c1 and c2 both hold the lock for 3 s"
std::string violation_text(const Plan& plan, const Violation& violation);
// "mutual_exclusion is violated at 11.304 s (stale_holder): c1 and c2 both hold the lock for 3 s."
std::string headline_text(const Plan& plan, const Violation& violation);

// The lead of a line in a list of events: its time, wide enough for any in the run, and a sign.
std::string time_column(const Plan& plan, std::string_view time, char sign = ' ');
// `lead`, then the text wrapped to the screen, with its further lines indented as far as the lead.
std::string hanging(const Screen& screen, std::string_view lead, std::string_view text,
                    Style style = Style::plain);

// "1 duplicate job and 0 missed jobs"
std::string job_harm_text(const Metrics& metrics);

}  // namespace locksim
