#pragma once

#include "analysis/report/text_table.hpp"

namespace locksim {

// Something to read from top to bottom, written once for a page and for Markdown. All text is plain.
class Document {
 public:
  using Cells = std::vector<TextTable::Cell>;

  explicit Document(std::string title);

  void heading(int level, std::string_view text);
  void paragraph(std::string_view text, Style style = Style::plain);
  void list(const std::vector<std::string>& items);
  // Without rows, nothing.
  void table(const std::vector<std::string>& header, const std::vector<Cells>& rows);
  void code(std::string_view text);
  // These two are for the page alone. What is folded is not printed.
  void folded_code(std::string_view summary, std::string_view text);
  void picture(std::string_view svg, std::string_view description);

  // Self-contained, and without a script.
  std::string html() const;
  const std::string& markdown() const { return markdown_; }

 private:
  std::string title_, html_, markdown_;
};

}  // namespace locksim
