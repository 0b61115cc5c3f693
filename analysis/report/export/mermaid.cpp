#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <set>

#include "analysis/report/export/exports.hpp"
#include "analysis/report/text.hpp"
#include "analysis/story/narration.hpp"

namespace locksim::page {
namespace {

using sim::RecordKind;

// Mermaid refuses more than 50,000 characters, and a reader long before that.
constexpr std::size_t most_messages = 40, most_characters = 40'000, note_width = 38, most_note_lines = 8;

// Mermaid reads # and ; as the end of a text, %% as a directive, $$ as mathematics, and wrap: as an option.
// Its entities stand for any character, so only the harmless ones are left as they are.
std::string escaped(std::string_view text) {
  std::string out;
  for (const char character : printable(text)) {
    const bool option = character == ':' && boost::iends_with(out, "wrap");
    const bool harmless =
        !option && std::string_view("#;<>%&\"`$\\{}*@").find(character) == std::string_view::npos;
    out += harmless ? std::string(1, character) : fmt::format("#{};", static_cast<int>(character));
  }
  return out;
}

std::string note_text(std::string_view text) {
  std::vector<std::string> lines = wrap_lines(text, note_width);
  if (lines.size() > most_note_lines) {
    lines.resize(most_note_lines);
    lines.back() += " ...";
  }
  for (std::string& line : lines) line = escaped(line);
  return fmt::to_string(fmt::join(lines, "<br/>"));
}

// Names may be Mermaid's keywords, so they appear only as aliases.
std::string id(NodeId node) { return fmt::format("n{}", sim::index(node)); }

// For each key moment, the request and the reply that led to it.
std::vector<ChainEvent> messages_behind(const Picture& picture) {
  const EventLog& log = picture.log;
  std::vector<ChainEvent> chain;
  for (const ExplanationLine& line : picture.story) {
    int wanted = 2;
    for (EventId link = line.event; wanted > 0 && log.place(link) >= 0; link = log[link].cause) {
      const Event& event = log[link];
      if (event.kind == RecordKind::timer) break;
      if (event.kind != RecordKind::deliver) continue;
      chain.push_back(
          {link, event.cause, event.at, event.kind, event.node, event.peer, log.texts[event.payload]});
      --wanted;
    }
  }
  return chain;
}

class Diagram {
 public:
  explicit Diagram(const Picture& picture) : picture_(&picture) {
    std::vector<ChainEvent> arrows =
        picture.explanation ? picture.explanation->events : messages_behind(picture);
    std::erase_if(arrows, [](const ChainEvent& event) { return event.peer == NodeId::none; });
    left_out_ = arrows.size() - std::min(arrows.size(), most_messages);
    for (const ChainEvent& arrow : std::span(arrows).subspan(left_out_)) {
      nodes_.insert({arrow.peer, arrow.node});
      steps_[{arrow.at, arrow.id, 0}] =
          fmt::format("{}{}{}: {}", id(arrow.peer), arrow.kind == RecordKind::drop ? "-x" : "->>",
                      id(arrow.node), escaped(arrow.text));
    }
    for (const ExplanationLine& line : picture.story) nodes_.insert(line.node);
    nodes_.erase(NodeId::none);
    if (nodes_.empty()) nodes_.insert(picture.plan->resource);
    order_.assign(nodes_.begin(), nodes_.end());
    // As the lanes: the resource, the clients, the servers.
    std::ranges::rotate(order_, std::ranges::lower_bound(order_, picture.plan->resource));
    for (const ExplanationLine& line : picture.story) add(line);
  }

  std::string text() const {
    std::string out = "sequenceDiagram\n";
    for (const NodeId node : order_) {
      out += fmt::format("  participant {} as {}\n", id(node), escaped(picture_->plan->name(node)));
    }
    const std::string& title = picture_->plan->title;
    out += note_on_all(fmt::format("{}{}{}, seed {}", title, title.empty() ? "" : ": ",
                                   picture_->plan->protocol->title, picture_->result.seed));
    if (left_out_ > 0) out += note_on_all("Left out: " + counted(left_out_, "earlier message"));
    for (const auto& [when, step] : steps_) {
      if (out.size() + step.size() > most_characters) return out + note_on_all("The rest is left out.");
      out += "  " + step + '\n';
    }
    return out + note_on_all(picture_->headline);
  }

 private:
  std::string all() const { return id(order_.front()) + ',' + id(order_.back()); }
  std::string note_on_all(std::string_view text) const {
    return fmt::format("  Note over {}: {}\n", all(), note_text(text));
  }

  void add(const ExplanationLine& line) {
    std::string note = fmt::format("Note over {}: {}", line.node == NodeId::none ? all() : id(line.node),
                                   note_text(time_text(line.at) + ": " + line.text));
    if (line.breaks) {
      note = fmt::format("rect rgba(198, 40, 40, 0.25)\n    {}\n  end", note);
    }
    steps_[{line.at, line.event, steps_.size() + 1}] = note;
  }

  const Picture* picture_;
  std::set<NodeId> nodes_;
  std::vector<NodeId> order_;
  // A note comes after the arrow of the same event.
  std::map<std::tuple<TrueTime, EventId, std::size_t>, std::string> steps_;
  std::size_t left_out_ = 0;
};

}  // namespace

std::string mermaid_text(const Picture& picture) { return Diagram(picture).text(); }

}  // namespace locksim::page
