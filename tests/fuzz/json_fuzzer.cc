// A line is a row exactly if simdjson's DOM, which checks everything, takes it for an object.
// The scanner, which remembers keys from line to line, gives what the careful way does.
#include <simdjson.h>

#include <cstdlib>

#include "sdk/rows/json_fields.h"
#include "sdk/rows/spec.h"
#include "sdk/table/cells/cursor.h"

namespace {

using namespace mr::internal;

// REQUIRES: the text has kSlack.
void CompareScannerWithWalker(std::string_view text, std::span<const AskedColumn, 2> columns) {
  JsonFields fields(columns, columns[1].is_of_all ? 1 : -1);
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = TrimCell(text.substr(start, end - start));
    mr::Cell got[2], wanted[2];
    if (!fields.ReadQuickly(line, got)) continue;
    const auto is_same = [](const mr::Cell& a, const mr::Cell& b) {
      return a.text == b.text && a.type == b.type &&
             (a.text.data() == nullptr) == (b.text.data() == nullptr);
    };
    if (fields.ReadCarefully(line, wanted) != JsonFields::kRow ||
        !std::ranges::equal(got, wanted, is_same)) {
      std::abort();
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string padded = std::string(data, data + size) + std::string(kSlack, '}');
  const std::string_view line(padded.data(), size);
  const AskedColumn columns[] = {AskedColumn("a.b"), AskedColumn("a.0")};
  CompareScannerWithWalker(line, columns);
  AskedColumn with_all[] = {AskedColumn("a.b"), AskedColumn("a")};
  with_all[1].is_of_all = true;
  CompareScannerWithWalker(line, with_all);
  mr::Cell cells[2];
  JsonFields fields(columns, -1);
  const JsonFields::Outcome outcome = fields.Read(line, cells);
  JsonFields({}, -1).List(line, [](const std::string&, bool) {});

  simdjson::dom::parser parser;
  simdjson::dom::object object;
  const simdjson::error_code error = parser.parse(line.data(), size).get(object);
  const bool is_row = outcome == JsonFields::kRow;
  // The DOM also refuses numbers that are too large for it, and has no limits of ours.
  const bool is_limit = fields.why().find("not two") != std::string::npos ||
                        fields.why().find("deep") != std::string::npos;
  const bool may_be_large =
      std::ranges::count_if(line, [](char c) { return c >= '0' && c <= '9'; }) >= 19 ||
      line.find_first_of("eE") != std::string_view::npos;
  if (is_row ? error && !(error == simdjson::NUMBER_ERROR && may_be_large) : !error && !is_limit)
    std::abort();
  return 0;
}
