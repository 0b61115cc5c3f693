#pragma once

// All that the importers need of YAML. yaml.cpp alone includes yaml-cpp.

#include <string>
#include <string_view>
#include <vector>

namespace locksim::importers {

struct YamlScalar {
  std::string path;  // The keys that lead to it, each after a slash: "/spec/containers/image".
  std::string value;
  std::size_t line = 0;
};

// Those of every document, in the file's order. A list's {name: A, value: B} counts as {A: B}, as Kubernetes
// means it. Throws InputError, which names `source` and the line.
std::vector<YamlScalar> yaml_scalars(std::string_view text, std::string_view source);

}  // namespace locksim::importers
