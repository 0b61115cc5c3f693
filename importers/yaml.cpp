#include "importers/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "sim/error.hpp"

namespace locksim::importers {
namespace {

class YamlWalk {
 public:
  explicit YamlWalk(std::string_view source) : source_(source) {}

  void read_document(std::string_view text) {
    try {
      walk(YAML::Load(std::string(text)), "", 0);
    } catch (const YAML::Exception& error) {
      throw InputError(
          fmt::format("{}:{}: this is not valid YAML; check the indentation, quotes and brackets", source_,
                      first_line_ + std::max(error.mark.line, 0)));
    }
    first_line_ += std::count(text.begin(), text.end(), '\n');
  }

  std::vector<YamlScalar> scalars;

 private:
  void walk(const YAML::Node& node, const std::string& path, int depth) {
    // Aliases can make a small file endless.
    bytes_ += 100 + path.size() + (node.IsScalar() ? node.Scalar().size() : 0);
    if (bytes_ > 100'000'000 || depth > 100)
      throw InputError(fmt::format("{}: the YAML is too large or too deeply nested", source_));
    if (node.IsScalar()) {
      scalars.push_back({path, node.Scalar(), first_line_ + node.Mark().line});
    } else if (node.IsMap() && node.size() == 1 && node.begin()->first.IsMap()) {
      // A template's {{ name }} reads as a map whose key is a map.
      scalars.push_back({path, "{{}}", first_line_ + node.Mark().line});
    } else if (node.IsMap()) {
      for (const auto& pair : node) walk(pair.second, path + '/' + pair.first.Scalar(), depth + 1);
    } else if (node.IsSequence()) {
      for (const YAML::Node& item : node) {
        const bool is_pair = item.IsMap() && item["name"] && item["value"];
        walk(is_pair ? item["value"] : item, is_pair ? path + '/' + item["name"].Scalar() : path, depth + 1);
      }
    }
  }

  std::string_view source_;
  std::size_t first_line_ = 1, bytes_ = 0;
};

}  // namespace

std::vector<YamlScalar> yaml_scalars(std::string_view text, std::string_view source) {
  YamlWalk walk(source);
  // YAML::LoadAll never returns from some broken files, so the documents are loaded one by one.
  while (!text.empty()) {
    const std::size_t size = std::min(text.find("\n---"), text.size() - 1) + 1;
    walk.read_document(text.substr(0, size));
    text.remove_prefix(size);
  }
  return std::move(walk.scalars);
}

}  // namespace locksim::importers
