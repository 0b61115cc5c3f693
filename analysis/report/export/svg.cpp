#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "analysis/report/export/exports.hpp"
#include "analysis/report/export/labels.hpp"
#include "analysis/report/page/assets.hpp"
#include "analysis/report/page/escape.hpp"
#include "analysis/report/page/layout.hpp"
#include "analysis/report/text.hpp"

namespace locksim::page {
namespace {

constexpr double width = 960, margin = 18, right = width - margin - 8;
// As in the page: beyond these, arrows are left out, and those stalled on one link are drawn as stubs.
constexpr std::size_t most_arrows = 1500, most_stalled = 16;

struct Point {
  double x, y;
};

std::string text_at(Point at, std::string_view classes, std::string_view text, std::string_view more = "") {
  return fmt::format("<text class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\"{}>{}</text>\n", classes, at.x, at.y, more,
                     markup_text(text));
}

std::string path(std::string_view classes, std::string_view outline, std::string_view more = "") {
  return outline.empty() ? "" : fmt::format("<path class=\"{}\"{} d=\"{}\"/>\n", classes, more, outline);
}

std::string box(Point corner, double across, double down) {
  return fmt::format("M{:.1f} {:.1f}h{:.1f}v{:.1f}h{:.1f}Z", corner.x, corner.y, across, down, -across);
}

std::string arrow_head(Point from, Point tip) {
  const double length = std::hypot(tip.x - from.x, tip.y - from.y);
  const double dx = (tip.x - from.x) / length, dy = (tip.y - from.y) / length;
  return fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}L{:.1f} {:.1f}", tip.x - 6.5 * dx - 2.7 * dy,
                     tip.y - 6.5 * dy + 2.7 * dx, tip.x, tip.y, tip.x - 6.5 * dx + 2.7 * dy,
                     tip.y - 6.5 * dy - 2.7 * dx);
}

// The lanes, with the top of the first at 0.
class Drawing {
 public:
  explicit Drawing(const Picture& picture)
      : picture_(&picture), focus_(picture.focus), layout_(lay_out(picture, Density::full)) {
    double longest = 62;
    for (const NodeId node : picture.lanes)
      longest = std::max(longest, text_width(picture.plan->name(node), 15));
    for (const CounterRow& row : layout_.counters)
      longest = std::max(longest, text_width(picture.plan->name(row.lock)));
    left_ = margin + std::min(longest, width / 4) + 10;
    for (const PlacedSpan& span : layout_.spans) add(span);
    for (const PlacedMark& mark : layout_.marks) add(mark);
    for (const Trouble& trouble : layout_.troubles) add(trouble);
    add_messages();
  }

  int height() const { return layout_.height; }
  bool uses(Ink ink) const { return !paths_[index(ink)].empty(); }
  bool crowded() const { return arrows_ > most_arrows; }
  std::string text() const { return axis() + lanes() + shapes() + labels(); }

 private:
  double x(TrueTime at) const {
    return left_ + (right - left_) * seconds(at - focus_.from) / seconds(focus_.to - focus_.from);
  }

  // What falls on the same pixels as something earlier adds only to the file's size.
  void paint(Ink ink, const std::string& outline) {
    if (painted_.emplace(ink, outline).second) paths_[index(ink)] += outline;
  }

  void add(const PlacedSpan& placed) {
    const Span& span = *placed.span;
    if (span.to < focus_.from || span.from > focus_.to) return;
    const double from = std::max(x(span.from), left_), to = std::max(std::min(x(span.to), right), from + 1.5);
    if (span.ink == Ink::waiting && to - from < 3) return;
    const double top = placed.top;
    paint(span.ink, box({from, top}, to - from, placed.height));
    const Lane& lane = *layout_.lane(span.node);
    if (span.ink == Ink::bridge) {
      requests_.push_back({&span.labels, span.ink, from, {1.0 * lane.above, 1.0 * lane.below}});
    } else if (style(span.ink).shape == Shape::bar && placed.height >= 12) {
      requests_.push_back({&span.labels, span.ink, from, {top + placed.height / 2.0}, to});
    }
  }

  void add(const Trouble& trouble) {
    if (trouble.to < focus_.from || trouble.from > focus_.to) return;
    const Lane& lane = *layout_.lane(trouble.node);
    requests_.push_back({&trouble.labels,
                         Ink::stopped,
                         std::max(x(trouble.from), left_),
                         {1.0 * lane.above, 1.0 * lane.below},
                         std::nullopt,
                         x(trouble.room.from),
                         x(trouble.room.to)});
  }

  void add(const PlacedMark& placed) {
    const Mark& mark = *placed.mark;
    const Lane* lane = layout_.lane(mark.node);
    if (mark.at < focus_.from || mark.at > focus_.to) return;
    paint(mark.ink, fmt::format("M{:.0f} {}{}", x(mark.at), placed.y, style(mark.ink).glyph));
    // On a thin lane, a note would cover the bars.
    if (mark.ink == Ink::note && lane->above == lane->line) return;
    requests_.push_back({&mark.labels, mark.ink, x(mark.at), {1.0 * placed.above, 1.0 * placed.below}});
  }

  TrueTime end_of(const Message& message) const {
    return message.end == EventId::none ? picture_->window.to : picture_->log[message.end].at;
  }

  void add_messages() {
    std::vector<Message> shown;
    for (const Message& message : picture_->log.messages) {
      const Event& send = picture_->log[message.send];
      if (send.rank == Rank::folded || send.at > focus_.to || end_of(message) < focus_.from) continue;
      if (layout_.lane(send.node) != nullptr && layout_.lane(send.peer) != nullptr) shown.push_back(message);
    }
    arrows_ = shown.size();
    if (crowded()) return;
    const auto link = [&](const Message& message) {
      return std::pair(picture_->log[message.send].node, picture_->log[message.send].peer);
    };
    std::map<std::pair<NodeId, NodeId>, std::size_t> stalled;
    for (const Message& message : shown) stalled[link(message)] += message.fate == Fate::stalled ? 1 : 0;
    for (const Message& message : shown) add(message, stalled[link(message)] > most_stalled);
  }

  void add(const Message& message, bool stubs) {
    const Event& send = picture_->log[message.send];
    const Point start{x(send.at), 1.0 * layout_.lane(send.node)->line};
    Point tip{x(end_of(message)), 1.0 * layout_.lane(send.peer)->line};
    const bool lost = message.fate == Fate::lost, stalled = message.fate == Fate::stalled;
    const bool cut_short = lost || message.end == EventId::none || (stalled && stubs);
    if (cut_short) tip = {start.x + 4, start.y + std::copysign(20, tip.y - start.y)};
    if (tip.x < left_) return;
    const auto at = [&](double edge) {
      return Point{edge, start.y + (tip.y - start.y) * (edge - start.x) / (tip.x - start.x)};
    };
    const Point from = start.x < left_ ? at(left_) : start, to = tip.x > right ? at(right) : tip;
    std::string outline = fmt::format("M{:.0f} {:.0f}L{:.0f} {:.0f}", from.x, from.y, to.x, to.y);
    if (cut_short) {
      outline += lost ? style(Ink::lost).glyph : "m-3 0h6";
    } else if (tip.x <= right && to.x - from.x > 3) {
      outline += arrow_head(from, to);
    }
    paint(lost ? Ink::lost : stalled ? Ink::stalled : Ink::delivered, outline);
  }

  std::string axis() const {
    // The first of 1, 2 and 5 times a power of ten that gives at most ten ticks.
    Duration step = 1ns;
    for (int turn = 0; (focus_.to - focus_.from) / step >= 10; ++turn)
      step = turn % 3 == 1 ? step / 2 * 5 : step * 2;
    int decimals = 9;
    for (Duration rest = step; decimals > 0 && rest.count() % 10 == 0; rest /= 10) --decimals;
    std::string rules, out = text_at({margin, -8}, "ink-soft", "true time");
    for (TrueTime tick((focus_.from.time_since_epoch() + step - 1ns) / step * step); tick <= focus_.to;
         tick += step) {
      rules += fmt::format("M{:.1f} 0V{}", x(tick), layout_.height);
      out += text_at({x(tick), -8}, "ink-soft", fmt::format("{:.{}f} s", seconds(tick), decimals),
                     " text-anchor=\"middle\"");
    }
    return out + path("rule", rules) + path("divider", fmt::format("M{:.1f} 0H{}", left_, right));
  }

  std::string lanes() const {
    std::string out;
    std::string_view role = "resource";
    for (const Lane& lane : layout_.lanes) {
      if (std::exchange(role, lane.role) != lane.role) {
        out += path("rule", fmt::format("M{} {}H{}", margin, lane.top, width - margin));
      }
      const std::string& name = picture_->plan->name(lane.node);
      out += path("lifeline", fmt::format("M{:.1f} {}H{}", left_, lane.line, right));
      out += text_at({margin, lane.line + 4.5}, lane.height < 30 ? "ink" : "ink name", name);
      if (lane.height >= 40 && name != role)
        out += text_at({margin, lane.line + 17.5}, "ink-soft small", role);
    }
    for (const CounterRow& row : layout_.counters)
      out += text_at({margin, row.line + 4.5}, "ink-soft", picture_->plan->name(row.lock));
    return out;
  }

  std::string shapes() const {
    const double faint = std::clamp(100.0 / static_cast<double>(arrows_ + 1), 0.3, 0.75);
    std::string out;
    for (std::size_t ink = 0; ink < paths_.size(); ++ink) {
      out += path(ink_styles[ink].name, paths_[ink],
                  ink == index(Ink::delivered) ? fmt::format(" opacity=\"{:.2f}\"", faint) : "");
    }
    return out;
  }

  std::string labels() const {
    std::string halos, texts;
    for (const Label& label : place_labels(requests_, left_, right)) {
      if (label.free) halos += box({label.x - 2, label.y - 6.5}, label.width + 4, 13);
      texts += text_at({label.x + (label.before ? label.width : 0), label.y + 4.2},
                       style(label.ink).label_class, label.text, label.before ? " text-anchor=\"end\"" : "");
    }
    return path("halo", halos) + texts;
  }

  const Picture* picture_;
  Interval focus_;
  Layout layout_;
  double left_ = 0;
  std::size_t arrows_ = 0;
  std::array<std::string, ink_styles.size()> paths_;
  std::set<std::pair<Ink, std::string>> painted_;
  std::vector<LabelRequest> requests_;
};

// Moves `y` down by the lines that it takes.
std::string paragraph(double& y, std::string_view text, std::string_view classes, double size) {
  std::string out;
  for (const std::string& line :
       wrap_lines(text, static_cast<std::size_t>((width - 2 * margin) / (0.58 * size)))) {
    y += size * 1.35;
    out += text_at({margin, y}, classes, line);
  }
  return out;
}

std::string legend(double& y, const Drawing& drawing) {
  std::string out;
  double x = width;
  std::vector<std::size_t> order(ink_styles.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_partition(order, [](std::size_t ink) { return ink_styles[ink].shape == Shape::bar; });
  for (const std::size_t ink : order) {
    const InkStyle& look = ink_styles[ink];
    if (look.meaning.empty() || !drawing.uses(static_cast<Ink>(ink))) continue;
    const double across = 40 + text_width(look.meaning);
    if (x + across > width) {
      x = margin;
      y += 20;
    }
    out += path(look.name,
                look.shape == Shape::mark    ? fmt::format("M{:.1f} {:.1f}{}", x + 11, y - 4, look.glyph)
                : look.shape == Shape::arrow ? fmt::format("M{:.1f} {:.1f}h20{}", x, y - 4, look.glyph)
                                             : box({x, y - 10}, 22, 12));
    out += text_at({x + 28, y}, "ink", look.meaning);
    x += across;
  }
  return out;
}

}  // namespace

std::string svg_text(const Picture& picture) {
  const Plan& plan = *picture.plan;
  const Drawing drawing(picture);
  const std::string run = fmt::format("{}, seed {}", plan.protocol->title, picture.result.seed);
  double y = 10;
  std::string body =
      paragraph(y, plan.title.empty() ? run : fmt::format("{} ({})", plan.title, run), "ink-soft", 12);
  body += paragraph(y, picture.headline, "ink title", 18);
  y += 36;
  body += fmt::format("<g transform=\"translate(0 {:.0f})\">\n{}</g>\n", y, drawing.text());
  y += drawing.height() + 6;
  body += legend(y, drawing);
  y += 4;
  if (drawing.crowded()) body += paragraph(y, "There are too many messages here to draw.", "ink-soft", 12);
  for (const std::string& notice : picture.notices) body += paragraph(y, notice, "ink-soft", 12);
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"diagram\" width=\"{0}\" height=\"{1:.0f}\" "
      "viewBox=\"0 0 {0} {1:.0f}\" role=\"img\">\n<title>{2}</title>\n<style>\n{3}</style>\n{4}"
      "<rect class=\"paper\" width=\"{0}\" height=\"{1:.0f}\"/>\n{5}</svg>\n",
      width, y + 12, markup_text(picture.headline), page_asset("diagram"), page_asset("patterns"), body);
}

}  // namespace locksim::page
