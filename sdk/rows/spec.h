// What a job has asked of an mr::Rows, and what is known of its files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mr/checks.h"
#include "mr/internal/definition.h"
#include "sdk/rows/file_layout.h"
#include "sdk/rows/first_file.h"
#include "sdk/table/punctuation.h"

namespace mr::internal {

struct AskedColumn {
  explicit AskedColumn(std::string_view as_typed);

  bool by_name() const { return number == 0; }

  std::string text;         // Without its quotes. For JSON, as the first rows spell it.
  int number = 0;           // From 1, or from -1 at the end; 0 if it is a name.
  bool is_signed = false;   // Typed with a sign, as +2 is, and so not a heading.
  bool is_of_all = false;   // It is from AllColumns, and `number` is its place in the first file.
  bool exact_case = false;  // JSON rows have another field that differs from it only in case.
  std::optional<Check> is_in_json = {};
};

struct RowsSpec : Punctuation {
  std::string input;
  std::optional<bool> header;
  bool allows_unknown_header = false;
  bool presumes_header = false;
  const std::vector<Parameter>* parameters = nullptr;  // The job's, for messages that name them.

  std::vector<AskedColumn> columns;
  bool wants_all = false;
  int first_of_all =
      -1;  // The index of the first from AllColumns, once the job has asked for them.

  std::optional<FirstFile> first;  // From the survey.
  FileLayout current;              // Of the file that this task is reading.
};

}  // namespace mr::internal
