// Which cell of a file's rows is which of a table's columns. It depends on the file's head alone.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sdk/table/layout/widths.h"
#include "sdk/table/spec.h"

namespace mr::internal {

struct Layout {
  // Its rows are those that pass the filter, if any do. If there are none, nothing below is set.
  Sheet sheet;
  std::vector<Places> columns;  // The cells of each; none if the file lacks it.
  int filter_place = kAbsent;
  Widths widths;
};

// Throws Unreadable.
Layout InferLayout(std::string_view head, const TableSpec& spec);

// Sets the layout's columns and its filter's place. Throws Unreadable.
void FindColumns(const TableSpec& spec, Layout& layout);

// Users' text for a message: in quotes, and cut short if it is long.
std::string Quoted(std::string_view text);

// To end a message about `text`: what to do if it is not UTF-8, or else nothing.
const char* AdviceOnEncoding(std::string_view text);

}  // namespace mr::internal
