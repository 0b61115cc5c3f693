#include "analysis/debug/trace/trace.hpp"

#include <nlohmann/json.hpp>

#include "analysis/story/narration.hpp"

namespace locksim {

void TraceWriter::on_record(const sim::Record& record) { sink_(record_json(*plan_, record).dump() + '\n'); }

}  // namespace locksim
