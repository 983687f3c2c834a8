#include "sdk/rows/first_file.h"

#include <unordered_map>

#include "common/text/ascii.h"
#include "mr/internal/record.h"
#include "sdk/rows/decimal_mark.h"
#include "sdk/rows/json_fields.h"
#include "sdk/rows/spec.h"
#include "sdk/table/cells/heading.h"

namespace mr::internal {
namespace {

// Few rows show how fields are spelled. It takes more to find them all, if they are to be columns.
constexpr size_t kRowsForSpellings = 200;
constexpr size_t kRowsForColumns = 10'000;
constexpr size_t kSurveyedBytes = 2 << 20;
constexpr size_t kMostNestedPathBytes = 1 << 20;

// Gathers the fields of JSON rows into a FirstFile.
class FieldLister {
 public:
  explicit FieldLister(FirstFile& first) : first_(first) {}

  void StartRow() { ++row_; }

  void Note(const std::string& path, bool is_top) {
    auto found = fields_.find(path);
    if (found == fields_.end()) {
      if (!is_top && (nested_bytes_ += path.size()) > kMostNestedPathBytes) return;
      found = fields_.emplace(path, Field{&last_seen_[Fold(path)]}).first;
      first_.paths.push_back(path);
    }
    Field& field = found->second;
    if (is_top && !std::exchange(field.is_top, true)) first_.names.push_back(path);
    Sighting& last = *field.last_in_any_case;
    if (last.row == row_ && last.field != &field && !std::exchange(last.is_twinned, true)) {
      first_.twinned_paths.push_back(Fold(path));
    }
    last.row = row_;
    last.field = &field;
  }

 private:
  struct Field;
  struct Sighting {
    size_t row = 0;
    const Field* field = nullptr;
    bool is_twinned = false;
  };
  struct Field {
    Sighting* last_in_any_case;
    bool is_top = false;
  };

  FirstFile& first_;
  size_t row_ = 0;
  size_t nested_bytes_ = 0;
  std::unordered_map<std::string, Field> fields_;
  std::unordered_map<std::string, Sighting> last_seen_;  // By folded path.
};

// Goes on from the current line, for as long as the files are JSON.
void SurveyJson(const RowsSpec& spec, Lines& lines, FirstFile& first) {
  FieldLister lister(first);
  JsonFields json({}, -1);
  const size_t most_rows = spec.wants_all ? kRowsForColumns : kRowsForSpellings;
  size_t rows = 0, bytes = 0;
  do {
    lister.StartRow();
    json.List(lines.current(), std::bind_front(&FieldLister::Note, &lister));
    bytes += lines.current().size();
  } while (++rows < most_rows && bytes < kSurveyedBytes && lines.Next() && spec.current.is_json);
}

void AppendSized(std::string& bytes, std::string_view text) {
  const auto size = static_cast<uint32_t>(text.size());
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(text);
}

std::string_view TakeSized(std::string_view& bytes) {
  const std::string_view text = bytes.substr(sizeof(uint32_t), Load<uint32_t>(bytes.data()));
  bytes.remove_prefix(sizeof(uint32_t) + text.size());
  return text;
}

}  // namespace

FirstFile FirstFile::Survey(RowsSpec& spec, Task& task, Inputs& inputs) {
  FirstFile first;
  first.has_header =
      spec.header.value_or(false) || std::ranges::any_of(spec.columns, &AskedColumn::by_name);
  spec.allows_unknown_header &= inputs.files(spec.input).size() == 1;
  std::string first_error;
  Lines lines = inputs.Read(spec.input);
  // A file of one line may be an empty part, whose header the next file shows to be one.
  for (int file_number = -1; lines.Next();) {
    const FileLayout& layout = spec.current;
    if (std::exchange(file_number, lines.file_number()) == lines.file_number()) {
      if (layout.error.empty()) continue;
      break;
    }
    if (first_error.empty()) first_error = layout.error;
    if (!layout.error.empty() || (!layout.is_json && layout.names.empty())) continue;
    const char separator = layout.dialect.separator;
    const bool is_tsv = layout.names.size() > 1 ? separator == '\t' || separator == kBlanks
                                                : millrace::HasSuffix(lines.file(), ".tsv");
    first.file = lines.file();
    first.format = layout.is_json ? TableFormat::kJsonLines
                   : is_tsv       ? TableFormat::kTsv
                                  : TableFormat::kCsv;
    first.has_header = layout.is_json || !layout.header_line.empty();
    first.header_is_unknown = layout.header_is_unknown;
    first.has_decimal_commas =
        spec.decimal_mark != 0 ? spec.decimal_mark == ',' : MayHaveDecimalCommas(layout);
    first.header_line = layout.header_line;
    first.names = layout.names;
    if (layout.is_json) SurveyJson(spec, lines, first);
    return first;
  }
  if (!first_error.empty()) task.Fail(first_error);
  return first;
}

std::string FirstFile::Pack() const {
  std::string bytes = {static_cast<char>(format), has_header, header_is_unknown,
                       has_decimal_commas};
  AppendSized(bytes, file);
  AppendSized(bytes, header_line);
  for (const auto* list : {&names, &paths, &twinned_paths}) {
    std::string items;
    for (const std::string& item : *list) AppendSized(items, item);
    AppendSized(bytes, items);
  }
  return bytes;
}

FirstFile FirstFile::Unpack(std::string_view bytes) {
  FirstFile first;
  first.format = static_cast<TableFormat>(bytes[0]);
  first.has_header = bytes[1] != 0;
  first.header_is_unknown = bytes[2] != 0;
  first.has_decimal_commas = bytes[3] != 0;
  bytes.remove_prefix(4);
  first.file = TakeSized(bytes);
  first.header_line = TakeSized(bytes);
  for (auto* list : {&first.names, &first.paths, &first.twinned_paths}) {
    for (std::string_view items = TakeSized(bytes); !items.empty();)
      list->emplace_back(TakeSized(items));
  }
  return first;
}

}  // namespace mr::internal
