#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "analysis/study/envelope.hpp"
#include "tests/fuzz/target.hpp"

namespace locksim::fuzz {

// The file with the right checksum for its content. Otherwise no changed byte would get past that.
inline std::string resealed(std::string_view input, const std::string& key) {
  using Json = nlohmann::ordered_json;
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < 32; };
  Json file = Json::parse(input, shallow, false);
  if (!file.is_object() || !file.contains(key)) return std::string(input);
  file["checksum"] = Json::parse(Envelope{.key = key}.seal(0, file[key])).at("checksum");
  return file.dump();
}

}  // namespace locksim::fuzz
