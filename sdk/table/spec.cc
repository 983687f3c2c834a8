#include "sdk/table/spec.h"

#include <algorithm>
#include <cstdlib>

#include "mr/internal/graph.h"
#include "sdk/table/layout/head.h"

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
  if (job.RepeatedParam("where", "").size() > 1) {
    return job.Refuse("this job takes one -D where; for more, pipe mrctl run select into it");
  }
  if (where.empty()) return;
  const size_t equals = where.find('=');
  spec.filter = ParseChoice(job, "where", where.substr(0, equals));
  if (equals == std::string::npos || !spec.filter.given()) {
    return job.RefuseParam("where", "COLUMN=VALUE, such as where=3=TMAX");
  }
  spec.filter_value = TrimCell(std::string_view(where).substr(equals + 1));
  spec.filter_matches = job.AddCheck("where", CheckRule::kAnyInJob);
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
  static_cast<Punctuation&>(*spec) = ParsePunctuation(job, DeclarePunctuation(job));
  JobAccess::JobOf(job).quoting.insert_or_assign(
      "", [spec](const FileHead& head) -> std::optional<Quoting> {
        if (head.is_whole && head.text.find('"') == std::string_view::npos) return std::nullopt;
        return QuotingOf(Head(head.text.substr(0, kHeadBytes), *spec).dialect);
      });
  return spec;
}

}  // namespace mr::internal
