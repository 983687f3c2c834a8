#include "jobs/tables/rows/row_order.h"

#include "jobs/tables/bytes/cell_bytes.h"
#include "jobs/tables/bytes/exact.h"
#include "jobs/tables/rows/lists.h"

namespace millrace::tables {

std::vector<std::string> RowOrder::Param(mr::JobSettings& job) {
  return ListParam(job, "order",
                   "The columns to order by: COLUMN or COLUMN:desc, with commas between");
}

RowOrder::RowOrder(mr::JobSettings& job, mr::Rows& rows, const std::vector<std::string>& items) {
  for (std::string_view item : items) {
    while (item.ends_with(' ')) item.remove_suffix(1);
    const auto take = [&](std::string_view suffix) {
      const bool has_it = mr::FoldCase(item).ends_with(suffix);
      if (has_it) item = item.substr(0, item.rfind(':'));
      return has_it;
    };
    bool is_text = take(":text");
    const bool is_descending = !take(":asc") && take(":desc");
    is_text = is_text || take(":text");
    const std::string name(item);
    terms_.push_back({rows.Column(item), name, is_descending, is_text,
                      job.AddCheck("order " + name, mr::CheckRule::kMostInEachFile)});
  }
}

Spelling RowOrder::CheckText(const Term& term, mr::RowCursor& row) const {
  const std::string_view cell = row[term.column];
  const Spelling spelling = SpellingOf(cell);
  // Such a cell is allowed only in a column that is mostly words. Among numbers or dates, even one
  // would be sorted out of place.
  if (spelling == Spelling::kOther) term.is_sortable.Pass();
  if (RemedyFor(spelling).empty()) return spelling;
  term.is_sortable.Fail([&] {
    return "column " + term.name + " has cells such as " + std::string(cell) +
           ", which are text and would be ordered by their bytes; " +
           std::string(RemedyFor(spelling)) + ", or ask for that order with " + term.name + ":text";
  });
  return spelling;
}

void RowOrder::Append(Buffer& key, mr::RowCursor& row) const {
  enum Rank : char { kNumber = 1, kText, kEmpty };
  for (const Term& term : terms_) {
    const int column = term.column;
    if (row[column].empty()) {
      key.Append(kEmpty);
      continue;
    }
    const std::string_view numeral = term.is_text ? "" : row.Numeral(column).value_or("");
    key.Append(numeral.empty() ? kText : kNumber);
    const size_t start = key.size();
    if (numeral.empty()) {
      const bool is_time = !term.is_text && CheckText(term, row) == Spelling::kSortableTime;
      AppendCell(key, row[column]);
      if (is_time && row[column].find('T') == kPlaceOfT) key.data()[start + kPlaceOfT] = ' ';
      key.Append(kEndOfCells);
    } else {
      AppendNumberOrder(key, numeral);
    }
    for (size_t at = start; term.is_descending && at < key.size(); ++at) key.data()[at] ^= '\xFF';
  }
}

}  // namespace millrace::tables
