#include "jobs/tables/rows/row_order.h"

#include "jobs/tables/bytes/cell_bytes.h"
#include "jobs/tables/bytes/exact.h"
#include "jobs/tables/rows/lists.h"

namespace millrace::tables {

std::vector<std::string> RowOrder::Param(mr::JobSettings& job) {
  return ListParam(job, "order",
                   "The columns to order by: COLUMN or COLUMN:desc, with commas between");
}

OrderItem::OrderItem(std::string_view typed) {
  while (typed.ends_with(' ')) typed.remove_suffix(1);
  const auto take = [&](std::string_view suffix) {
    const bool has_it = mr::FoldCase(typed).ends_with(suffix);
    if (has_it) typed = typed.substr(0, typed.rfind(':'));
    return has_it;
  };
  is_text = take(":text");
  is_descending = !take(":asc") && take(":desc");
  is_text = is_text || take(":text");
  column = typed;
}

void OrderItem::AppendNumber(Buffer& key, std::string_view number) const {
  key.Append(kNumber);
  key.Append(number);
  InvertIfDescending(key, key.size() - number.size());
}

void OrderItem::AppendText(Buffer& key, std::string_view cell) const {
  key.Append(kText);
  const size_t start = key.size();
  key.Commit(WriteEscaped(key.Reserve(2 * cell.size()), cell));
  key.Append(kEndOfCells);
  InvertIfDescending(key, start);
}

void OrderItem::InvertIfDescending(Buffer& key, size_t start) const {
  for (size_t at = start; is_descending && at < key.size(); ++at) key.data()[at] ^= '\xFF';
}

RowOrder::RowOrder(mr::JobSettings& job, mr::Rows& rows, const std::vector<std::string>& items) {
  for (const std::string& typed : items) {
    const OrderItem item(typed);
    AddTerm(job, rows.Column(item.column), item);
  }
}

void RowOrder::AddTerm(mr::JobSettings& job, int column, const OrderItem& item) {
  terms_.push_back(
      {column, item, job.AddCheck("order " + item.column, mr::CheckRule::kMostInEachFile)});
}

Spelling RowOrder::CheckText(const Term& term, mr::RowCursor& row) const {
  const std::string_view cell = row[term.column];
  const Spelling spelling = SpellingOf(cell);
  // Such a cell is allowed only in a column that is mostly words. Among numbers or dates, even one
  // would be sorted out of place.
  if (spelling == Spelling::kOther) term.is_sortable.Pass();
  if (RemedyFor(spelling).empty()) return spelling;
  term.is_sortable.Fail([&] {
    return "column " + term.item.column + " has cells such as " + std::string(cell) +
           ", which are text and would be ordered by their bytes; " +
           std::string(RemedyFor(spelling)) + ", or ask for that order with " + term.item.column +
           ":text";
  });
  return spelling;
}

void RowOrder::Append(Buffer& key, mr::RowCursor& row) const {
  for (const Term& term : terms_) {
    const int column = term.column;
    if (row[column].empty()) {
      OrderItem::AppendEmpty(key);
      continue;
    }
    const std::string_view numeral = term.item.is_text ? "" : row.Numeral(column).value_or("");
    key.Append(numeral.empty() ? OrderItem::kText : OrderItem::kNumber);
    const size_t start = key.size();
    if (numeral.empty()) {
      const bool is_time = !term.item.is_text && CheckText(term, row) == Spelling::kSortableTime;
      AppendCell(key, row[column]);
      if (is_time && row[column].find('T') == kPlaceOfT) key.data()[start + kPlaceOfT] = ' ';
      key.Append(kEndOfCells);
    } else {
      AppendNumberOrder(key, numeral);
    }
    term.item.InvertIfDescending(key, start);
  }
}

}  // namespace millrace::tables
