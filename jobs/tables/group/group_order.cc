#include "jobs/tables/group/group_order.h"

#include "jobs/tables/bytes/cell_bytes.h"

namespace millrace::tables {
namespace {

std::string Plainly(std::string name) {
  std::erase(name, '"');
  return mr::FoldCase(name);
}

// How a column was typed goes before its name, so that two of one name can be told apart.
std::vector<size_t> PlacesOf(const std::string& wanted, const std::vector<OutputColumn>& columns) {
  std::vector<size_t> places;
  for (const auto spelling : {&OutputColumn::typed, &OutputColumn::name}) {
    for (size_t place = 0; place < columns.size(); ++place) {
      if (Plainly(columns[place].*spelling) == Plainly(wanted)) places.push_back(place);
    }
    if (!places.empty()) break;
  }
  return places;
}

}  // namespace

GroupOrder::GroupOrder(mr::JobSettings& job, const mr::Rows& rows,
                       const std::vector<std::string>& items,
                       const std::vector<OutputColumn>& columns) {
  for (const std::string& typed : items) {
    const OrderItem item(typed);
    const std::vector<size_t> places = PlacesOf(item.column, columns);
    if (places.size() == 1) {
      const Term& term = terms_.emplace_back(item, places[0], columns[places[0]]);
      if (term.column.key) key_orders_.emplace_back(job, *term.column.key, item);
    } else if (!places.empty()) {
      job.Refuse("--order " + item.column + " could be any of " + std::to_string(places.size()) +
                 " columns of the output; give --by that column's number, and order by either");
    } else if (rows.is_surveyed()) {  // Until then, a column that was given by number has no name.
      std::string known;
      for (const OutputColumn& column : columns) known += (known.empty() ? "" : ", ") + column.name;
      job.Refuse("--order " + item.column + ": the output has no column of that name; it has " +
                 known);
    }
  }
}

void GroupOrder::AppendHiddenCells(Buffer& key, mr::RowCursor& row, Buffer& scratch) const {
  for (const RowOrder& order : key_orders_) {
    scratch.Clear();
    order.Append(scratch, row);
    key.Append(&order == key_orders_.data() ? kEndOfCells : kBetweenCells);
    AppendCell(key, scratch.view());
  }
}

void GroupOrder::Append(Buffer& key, std::span<const mr::Cell> cells,
                        std::span<const mr::Cell> hidden, const Totals& totals,
                        Buffer& scratch) const {
  auto next_hidden = hidden.begin();
  for (const auto& [item, place, column] : terms_) {
    const std::string_view cell = cells[place].text;
    if (column.key) {
      key.Append(next_hidden++->text);
    } else if (cell.empty()) {
      OrderItem::AppendEmpty(key);
    } else if (item.is_text) {
      item.AppendText(key, cell);
    } else if (column.extreme) {
      item.AppendNumber(key, totals.OrderOfExtreme(*column.extreme));
    } else {
      scratch.Clear();
      AppendNumberOrder(scratch, cell);
      item.AppendNumber(key, scratch.view());
    }
  }
}

}  // namespace millrace::tables
