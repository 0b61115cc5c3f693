// What a link to the playground holds, once the browser has decoded it: a scenario, and then any challenge.
#include "playground/requests.hpp"
#include "tests/fuzz/target.hpp"

void locksim::fuzz::feed_link(std::string_view input) {
  using playground::Json;
  // A long run would only be slow.
  Json request{
      {"toml", take_part(input)}, {"states", true}, {"set", Json::array({Json::array({"duration", "3s"})})}};
  if (!input.empty()) request["challenge"] = input;
  LOCKSIM_ASSERT(playground::play(request).contains("run"));
}
