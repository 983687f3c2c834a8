#include "mr/rows.h"

#include <algorithm>
#include <charconv>
#include <climits>

#include "sdk/rows/dialect.h"
#include "sdk/rows/reader.h"
#include "sdk/table/cells/heading.h"

namespace mr {

using internal::AskedColumn;

internal::AskedColumn::AskedColumn(std::string_view as_typed) {
  as_typed = TrimCell(as_typed);
  if (as_typed.size() >= 2 && as_typed.starts_with('"') && as_typed.ends_with('"')) {
    Splitter splitter;
    splitter.Split(as_typed, {.trim = Dialect::kNoCell});
    text = splitter.cells()[0];
    return;
  }
  text = as_typed;
  is_signed = as_typed.starts_with('+');
  const char* const end = as_typed.data() + as_typed.size();
  const auto [stop, error] = std::from_chars(as_typed.data() + is_signed, end, number);
  if (error != std::errc() || stop != end || number == INT_MIN) number = 0;
  is_signed &= number != 0;
}

RowOptions Rows::Params(JobSettings& job) {
  RowOptions options = internal::DeclarePunctuation(job);
  options.header = job.OptionalFlag(
      "header", "Whether the first row names the columns. By default, as each file shows");
  return options;
}

Rows::Rows(JobSettings& job, std::string_view input, const RowOptions& options)
    : job_(job), spec_(std::make_shared<internal::RowsSpec>()) {
  static_cast<internal::Punctuation&>(*spec_) = internal::ParsePunctuation(job, options);
  spec_->input = input;
  spec_->header = options.header;
  spec_->parameters = &internal::JobAccess::JobOf(job).parameters;
  internal::Definition& definition = internal::JobAccess::JobOf(job);
  definition.quoting.insert_or_assign(
      std::string(input),
      [spec = spec_](const internal::FileHead& head) -> std::optional<internal::Quoting> {
        const internal::FileLayout& layout = spec->current = FindFileLayout(head, *spec);
        if (!layout.error.empty() || layout.is_json || !spec->quotes) return std::nullopt;
        return internal::Quoting{layout.dialect.separator};
      });
  const auto surveyed = job.Survey([spec = spec_](Task& task, Inputs& inputs) {
    return internal::FirstFile::Survey(*spec, task, inputs).Pack();
  });
  if (!surveyed) return;
  spec_->first = internal::FirstFile::Unpack(*surveyed);
  if (spec_->first->has_decimal_commas) definition.expects_decimal_commas = true;
}

int Rows::Column(std::string_view typed) {
  AskedColumn column(typed);
  if (internal::TrimCell(typed).empty()) job_.Refuse("a column's name is empty");
  if (spec_->first && is_json()) {
    const std::vector<std::string>& paths = spec_->first->paths;
    const std::vector<int> spellings = internal::FindHeading(paths, column.text);
    column.exact_case = std::ranges::count(spec_->first->twinned_paths, FoldCase(column.text)) != 0;
    if (column.exact_case && spellings.size() > 1) {
      job_.Refuse("the fields " + paths[spellings[0]] + " and " + paths[spellings[1]] +
                  " are both named " + column.text +
                  "; give the letter case of the one that you mean");
    }
    if (!spellings.empty() && paths[spellings[0]].size() == column.text.size())
      column.text = paths[spellings[0]];
  } else if (spec_->first && column.by_name() && spec_->header == false) {
    job_.Refuse("with --header false a column has only a number, and " + column.text + " is none");
  }
  const auto same = std::ranges::find_if(spec_->columns, [&](const AskedColumn& other) {
    return !other.is_of_all && other.text == column.text &&
           (other.number == column.number || is_json());
  });
  if (same != spec_->columns.end()) return static_cast<int>(same - spec_->columns.begin());
  column.is_in_json =
      job_.AddCheck("field " + spec_->input + "=" + column.text, CheckRule::kAnyInJob);
  spec_->columns.push_back(std::move(column));
  return static_cast<int>(spec_->columns.size()) - 1;
}

std::vector<int> Rows::AllColumns() {
  spec_->wants_all = true;
  if (!spec_->first) return {};
  const std::vector<std::string>& names = spec_->first->names;
  if (names.size() > internal::kMaxCells) {
    job_.Refuse(spec_->first->file + " has more than " + std::to_string(internal::kMaxCells) +
                " fields, which is the limit for columns; name those that you want");
  }
  std::vector<int> indexes;
  const bool is_new = spec_->first_of_all < 0;
  if (is_new) spec_->first_of_all = static_cast<int>(spec_->columns.size());
  for (int place = 0; place < std::ssize(names); ++place) {
    indexes.push_back(spec_->first_of_all + place);
    if (!is_new) continue;
    AskedColumn& column = spec_->columns.emplace_back("");
    column.text = names[place];
    column.number = place + 1;
    column.is_of_all = true;
  }
  return indexes;
}

void Rows::AllowUnknownHeader() { spec_->allows_unknown_header = true; }

void Rows::PresumeHeader() { spec_->presumes_header = true; }

bool Rows::is_surveyed() const { return spec_->first.has_value(); }

bool Rows::is_json() const { return format() == TableFormat::kJsonLines; }

bool Rows::has_header() const { return spec_->first && spec_->first->has_header; }

TableFormat Rows::format() const { return spec_->first ? spec_->first->format : TableFormat::kCsv; }

bool Rows::Has(std::string_view typed) const {
  if (!spec_->first) return false;
  const AskedColumn column(typed);
  const internal::FirstFile& first = *spec_->first;
  if (!is_json() && !column.by_name() &&
      std::cmp_less_equal(std::abs(column.number), first.names.size())) {
    return true;
  }
  return first.has_header &&
         !internal::FindHeading(is_json() ? first.paths : first.names, column.text).empty();
}

std::optional<int> Rows::PlaceOf(int column) const {
  if (!spec_->first) return std::nullopt;
  const AskedColumn& asked = spec_->columns[column];
  const std::vector<std::string>& names = spec_->first->names;
  const int count = static_cast<int>(names.size());
  if (asked.is_of_all || (!is_json() && !asked.by_name() && std::abs(asked.number) <= count)) {
    return asked.number > 0 ? asked.number - 1 : count + asked.number;
  }
  const std::vector<int> headed = internal::FindHeading(names, asked.text);
  return headed.empty() ? std::nullopt : std::optional(headed[0]);
}

std::string Rows::name(int column) const {
  const std::optional<int> place = PlaceOf(column);
  return place ? spec_->first->names[*place] : spec_->columns[column].text;
}

std::string_view Rows::header_line() const {
  if (!spec_->current.header_line.empty() || !spec_->first) return spec_->current.header_line;
  return spec_->first->header_line;
}

std::string FoldCase(std::string_view heading) { return internal::Fold(heading); }

RowCursor::RowCursor(const Rows& rows, Task& task, Lines& lines)
    : rows_(rows),
      reader_(std::make_unique<internal::RowsReader>(*rows.spec_, task, lines)),
      cells_(reader_->cells()) {}

RowCursor::~RowCursor() = default;

bool RowCursor::Read() { return reader_->Read(); }

std::optional<std::string_view> RowCursor::Numeral(int column) {
  return reader_->NumeralAt(column);
}

std::optional<double> RowCursor::Number(int column) {
  const std::string_view text = Numeral(column).value_or("");
  double number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

void RowCursor::RejectNumber(int column) { reader_->RejectNumber(column, rows_.name(column)); }

void RowCursor::Reject(std::string_view why) { reader_->lines().Reject(why); }

bool RowCursor::is_json() const { return rows_.spec_->current.is_json; }

std::string_view RowCursor::line() const {
  const std::string_view line = reader_->lines().current();
  return is_json() ? internal::TrimCell(line) : line;
}

}  // namespace mr
