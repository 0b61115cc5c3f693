#include "analysis/report/document.hpp"

#include <fmt/core.h>

#include <cctype>

#include "analysis/report/page/assets.hpp"
#include "analysis/report/page/escape.hpp"
#include "values/words.hpp"

namespace locksim {
namespace {

using page::markup_text;

std::string markdown_text(std::string_view raw) {
  const std::string text = printable(raw);
  const auto in_word = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool special = text[i] == '_'
                             ? !in_word(i - 1) || !in_word(i + 1)
                             : std::string_view("\\`*[]<>|&~#$").find(text[i]) != std::string_view::npos;
    if (special) out += '\\';
    out += text[i];
  }
  return out;
}

std::string markdown_span(std::string_view text, Style style) {
  const bool strong = !text.empty() && (style == Style::bold || style == Style::bad);
  return fmt::format("{0}{1}{0}", strong ? "**" : "", markdown_text(text));
}

std::string html_element(std::string_view tag, std::string_view text, Style style = Style::plain) {
  constexpr std::array classes{"", "lead", "soft", "good", "doubt", "bad"};
  const std::string look =
      style == Style::plain ? "" : fmt::format(" class=\"{}\"", classes.at(static_cast<std::size_t>(style)));
  return fmt::format("<{0}{1}>{2}</{0}>", tag, look, markup_text(text));
}

std::string html_code(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(trimmed(text), '\n')) lines += markup_text(line) + '\n';
  return "<pre>" + lines + "</pre>\n";
}

}  // namespace

Document::Document(std::string title) : title_(std::move(title)) { heading(1, title_); }

void Document::heading(int level, std::string_view text) {
  html_ += html_element(fmt::format("h{}", level), text) + '\n';
  markdown_ += fmt::format("{} {}\n\n", std::string(level, '#'), markdown_text(text));
}

void Document::paragraph(std::string_view text, Style style) {
  html_ += html_element("p", text, style) + '\n';
  markdown_ += markdown_span(text, style) + "\n\n";
}

void Document::list(const std::vector<std::string>& items) {
  if (items.empty()) return;
  html_ += "<ul>\n";
  for (const std::string& item : items) {
    html_ += html_element("li", item) + '\n';
    markdown_ += "- " + markdown_text(item) + '\n';
  }
  html_ += "</ul>\n";
  markdown_ += '\n';
}

void Document::table(const std::vector<std::string>& header, const std::vector<Cells>& rows) {
  if (rows.empty()) return;
  html_ += "<div class=\"wide\"><table><thead><tr>";
  std::string rule;
  for (const std::string& title : header) {
    html_ += html_element("th", title);
    markdown_ += "| " + markdown_text(title) + ' ';
    rule += "|---";
  }
  html_ += "</tr></thead><tbody>\n";
  markdown_ += "|\n" + rule + "|\n";
  for (const Cells& row : rows) {
    html_ += "<tr>";
    for (const TextTable::Cell& cell : row) {
      html_ += html_element("td", cell.text, cell.style);
      markdown_ += "| " + markdown_span(cell.text, cell.style) + ' ';
    }
    html_ += "</tr>\n";
    markdown_ += "|\n";
  }
  html_ += "</tbody></table></div>\n";
  markdown_ += '\n';
}

void Document::code(std::string_view text) {
  html_ += html_code(text);
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  markdown_ += fmt::format("{0}\n{1}\n{0}\n\n", fence, trimmed(text));
}

void Document::folded_code(std::string_view summary, std::string_view text) {
  html_ += "<details>" + html_element("summary", summary) + html_code(text) + "</details>\n";
}

// As an image, its styles and ids stay its own.
void Document::picture(std::string_view svg, std::string_view description) {
  const auto escaped = [](std::string_view text) {
    std::string out;
    for (const char c : text) {
      const bool safe = c >= ' ' && c <= '~' && std::string_view("\"%#&<>").find(c) == std::string_view::npos;
      out += safe ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
    return out;
  };
  html_ += fmt::format(
      "<figure><img alt=\"A diagram, described below\" src=\"data:image/svg+xml,{}\">{}</figure>\n",
      escaped(svg), html_element("figcaption", description));
}

std::string Document::html() const {
  return fmt::format(fmt::runtime(page_asset("document")), fmt::arg("title", markup_text(title_)),
                     fmt::arg("styles", fmt::format("{}{}", page_asset("page"), page_asset("prose"))),
                     fmt::arg("body", html_));
}

}  // namespace locksim
