#include "jobs/tables/rows/lists.h"

namespace millrace::tables {

size_t FindUnquoted(std::string_view text, std::string_view marks) {
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!is_quoted && marks.find(text[at]) != std::string_view::npos) return at;
    // A lone quote, as in a heading of inches, is text.
    if (text[at] == '"') is_quoted = !is_quoted && text.find('"', at + 1) != std::string_view::npos;
  }
  return std::string_view::npos;
}

std::vector<std::string> ListParam(mr::JobSettings& job, std::string_view name,
                                   std::string_view help) {
  std::vector<std::string> items;
  for (const std::string& list : job.RepeatedParam(name, help)) {
    for (std::string_view rest = list;;) {
      const size_t comma = FindUnquoted(rest, ",");
      items.emplace_back(rest.substr(0, comma));
      if (items.back().find_first_not_of(' ') == std::string::npos) {
        job.RefuseParam(name, "columns, with commas between them");
      }
      if (comma == std::string_view::npos) break;
      rest.remove_prefix(comma + 1);
    }
  }
  return items;
}

std::vector<int> AskFor(mr::Rows& rows, const std::vector<std::string>& columns) {
  std::vector<int> indexes;
  for (const std::string& column : columns) indexes.push_back(rows.Column(column));
  return indexes;
}

std::vector<std::string> NamesOf(const mr::Rows& rows, const std::vector<int>& columns) {
  std::vector<std::string> names;
  for (const int column : columns) names.push_back(rows.name(column));
  return names;
}

}  // namespace millrace::tables
