// Finds fields in a line of JSON. A JsonScanner takes nearly every sound line. The rest go through
// simdjson, which has the last word on them and shows what is wrong.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "mr/row_format.h"
#include "sdk/rows/json_paths.h"
#include "sdk/rows/json_scanner.h"

namespace mr::internal {

class JsonFields {
 public:
  enum Outcome { kRow, kBad, kNewField };

  // `columns` must outlive this. `first_of_all` is as in RowsSpec.
  JsonFields(std::span<const AskedColumn> columns, int first_of_all);
  ~JsonFields();

  // Checks all of the line, and fills in a cell for each column. They last until the next call, and
  // as long as the line. That of an absent field has null data. REQUIRES: the line has kSlack.
  Outcome Read(std::string_view line, Cell* cells) {
    return ReadQuickly(line, cells) ? kRow : ReadCarefully(line, cells);
  }
  const std::string& why() const;  // Of the last kBad; or, of the last kNewField, its name.

  // The two halves of Read, which tests hold to the same answer. The first may decline any line.
  bool ReadQuickly(std::string_view line, Cell* cells) { return scanner_.Scan(line, cells); }
  Outcome ReadCarefully(std::string_view line, Cell* cells);

  // Calls `note(path, is_top)` for each field outside arrays, as far as the line is JSON.
  void List(std::string_view line, const std::function<void(const std::string&, bool)>& note);

 private:
  class Walker;

  JsonPaths paths_;
  JsonScanner scanner_;
  const std::unique_ptr<Walker> walker_;
};

}  // namespace mr::internal
