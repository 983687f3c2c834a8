#include "sdk/table/spec.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace mr::internal {
namespace {

Choice ParseChoice(JobSettings& job, std::string_view parameter, std::string_view typed) {
  Choice choice{std::string(TrimCell(typed))};
  if (int64_t number = 0; Scan(choice.typed, "{}", number)) {
    constexpr auto kMost = static_cast<int64_t>(kMaxCells);
    if (number == 0 || number > kMost || number < -kMost) {
      job.RefuseParam(parameter, "a header's name, a column's number from 1, or -1 for the last");
    } else {
      choice.place = static_cast<int>(number > 0 ? number - 1 : number);
    }
  }
  return choice;
}

void DeclareFilter(JobSettings& job, TableSpec& spec) {
  const std::string where = job.Param("where", "", "Read only the rows with COLUMN=VALUE");
  if (where.empty()) return;
  const size_t equals = where.find('=');
  spec.filter = ParseChoice(job, "where", where.substr(0, equals));
  if (equals == std::string::npos || !spec.filter.given()) {
    return job.RefuseParam("where", "COLUMN=VALUE, such as where=3=TMAX");
  }
  spec.filter_value = TrimCell(std::string_view(where).substr(equals + 1));
  spec.filter_matches = job.AddCheck("where", CheckRule::kAnyInJob);
}

void DeclarePunctuation(JobSettings& job, TableSpec& spec) {
  const std::string separator =
      job.Param("separator", "",
                "Between cells: tab, space or one character. By default, as each file shows");
  if (separator == "tab" || separator == "\\t" || separator == "\t") {
    spec.separator = '\t';
  } else if (separator == "space" || separator == " ") {
    spec.separator = kBlanks;
  } else if (separator.size() == 1 && separator[0] > 0 && std::isalnum(separator[0]) == 0 &&
             separator.find_first_of("\"\r\n") == std::string::npos) {
    spec.separator = separator[0];
  } else if (!separator.empty()) {
    job.RefuseParam("separator", "tab, space, or one punctuation mark other than a quote");
  }

  const std::string decimal = job.Param(
      "decimal", "", "point or comma: the decimal mark, where 1,234 or 1.234 is in doubt");
  if (decimal == "point" || decimal == ".") {
    spec.decimal_mark = '.';
  } else if (decimal == "comma" || decimal == ",") {
    spec.decimal_mark = ',';
  } else if (!decimal.empty()) {
    job.RefuseParam("decimal", "point or comma");
  }
  spec.quotes = job.Param("quotes", true, "Whether double quotes may enclose a cell");
  spec.ragged = job.Param("ragged", false, "Whether rows may differ in length, at their ends only");
}

WantedColumn DeclareColumn(JobSettings& job, ColumnSpec declared) {
  const std::string typed =
      job.Param(declared.name, "",
                "The " + declared.name + " column: its header, or its number from 1 or -1");
  WantedColumn column{std::move(declared), nullptr, {}, {}};
  column.kind = column.declare_kind(job);
  if (column.counts_bytes) column.kind = DeclareBytes(job, column.kind);
  column.synonyms.push_back(column.name);
  for (std::string& synonym : column.synonyms) synonym = Heading(synonym).Joined();
  column.choice = ParseChoice(job, column.name, typed);
  Splitter splitter;
  splitter.Split(typed, {.separator = ','});
  if (splitter.cells().size() > 1 && splitter.cells().size() <= column.kind->max_parts()) {
    for (const auto part : splitter.cells())
      column.parts.push_back(ParseChoice(job, column.name, part));
  }
  return column;
}

}  // namespace

std::shared_ptr<const TableSpec> DeclareTable(JobSettings& job, std::vector<ColumnSpec> columns) {
  auto spec = std::make_shared<TableSpec>();
  for (ColumnSpec& column : columns) {
    spec->required += column.optional ? 0 : 1;
    spec->columns.push_back(DeclareColumn(job, std::move(column)));
  }
  DeclareFilter(job, *spec);
  DeclarePunctuation(job, *spec);
  return spec;
}

}  // namespace mr::internal
