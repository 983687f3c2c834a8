// read_rows: dicts from text tables, JSON Lines and Parquet.
#include <mr/rows.h>

#include <charconv>
#include <set>

#include "engine/failure.h"
#include "engine/input/stored_file.h"
#include "python/engine/json_objects.h"
#include "python/engine/key_function.h"
#include "python/engine/sources.h"

namespace millrace::python {
namespace {

nb::object ConvertCell(nb::handle name, nb::handle type, nb::handle cell) {
  static const nb::handle convert = FromPackage("task.columns", "convert");
  return convert(name, type, cell);
}

nb::object ConvertJsonNumber(nb::handle name, nb::handle type, std::string_view line) {
  static const nb::handle convert = FromPackage("task.columns", "convert_json_number");
  return convert(name, type, line);
}

// The `types` of read_rows, by name.
nb::dict LoadTypes(nb::handle plan) {
  return plan["types"].is_none() ? nb::dict() : nb::cast<nb::dict>(LoadFunction(plan["types"]));
}

// Applies `columns` and `types` to rows that come whole, with types of their own.
class Reshaper {
 public:
  Reshaper(mr::JobSettings& job, nb::handle plan)
      : plan_(plan), picks_(Entry<bool>(plan, "picks")) {
    for (const nb::handle name : plan["names"]) columns_.emplace_back(job, name);
  }

  // `json` is the row's line, if it has one. A number's digits are there, where a float has lost
  // some.
  nb::object operator()(const nb::object& row, std::string_view json = {}) {
    if (columns_.empty()) return row;
    if (!types_.is_valid()) types_ = LoadTypes(plan_);
    nb::object shaped = picks_ ? nb::dict() : row;
    for (const Column& column : columns_) {
      nb::object cell = column.Find(row);
      const nb::handle type = PyDict_GetItem(types_.ptr(), column.name().ptr());
      if (cell.is_valid() && type.is_valid() && !cell.type().is(type)) {
        const bool wants_digits = !json.empty() && PyFloat_CheckExact(cell.ptr());
        cell = wants_digits ? ConvertJsonNumber(column.name(), type, json)
                            : ConvertCell(column.name(), type, cell);
      }
      if (cell.is_valid() || picks_) shaped[column.name()] = cell.is_valid() ? cell : nb::none();
    }
    return shaped;
  }

  void Excuse() const { std::ranges::for_each(columns_, &Column::Excuse); }

 private:
  nb::handle plan_;
  bool picks_;
  std::vector<Column> columns_;
  nb::object types_;
};

// A column of a text table.
struct Field {
  int index = 0;  // For RowCursor.
  nb::object name;
  nb::object type = {};
  bool is_number = false;
};

class TextRows final : public RecordSource {
 public:
  TextRows(mr::Task& task, SplitLines& lines, mr::Rows rows, std::vector<Field> fields,
           std::optional<Reshaper> reshaper, nb::handle plan)
      : RecordSource(lines),
        rows_(std::move(rows)),
        cursor_lines_(lines),
        cursor_(rows_, task, cursor_lines_),
        fields_(std::move(fields)),
        reshaper_(std::move(reshaper)) {
    const nb::dict types = LoadTypes(plan);
    for (Field& field : fields_) {
      if (!types.contains(field.name)) continue;
      field.type = types[field.name];
      field.is_number = nb::cast<bool>(Call(FromPackage("task.columns", "is_number"), field.type));
    }
  }

  ~TextRows() override {
    if (reshaper_ && lines_.has_line()) reshaper_->Excuse();
  }

  nb::object Next() override {
    while (lines_.Advance()) {
      try {
        if (cursor_.is_json() != rows_.is_json()) RefuseMixture();
        if (nb::object row = reshaper_ ? ReadJson() : ReadCells(); row.is_valid()) return row;
      } catch (const nb::python_error& error) {
        RejectOrRethrow(error);
      }
    }
    return {};
  }

 private:
  // Lets the table reader speak first, since the line may be empty, or its file unreadable.
  void RefuseMixture() {
    if (!cursor_.Read()) return;
    Refuse(
        "some of the files are JSON Lines and some are text tables, whose cells have other types; "
        "give each kind a read_rows of its own, and union the two");
  }

  // Python's own parser takes what simdjson will not, such as NaN and integers of any size. The
  // table reader says what is wrong with any other line, unless it is empty.
  nb::object ReadJson() {
    const std::string_view line = lines_.line();
    nb::object row = json_.Parse(line);
    if (!row.is_valid()) {
      static const nb::handle parse = FromPackage("task.columns", "parse_json_object");
      row = Call(parse, nb::bytes(line.data(), line.size()));
    }
    if (!row.is_none()) return (*reshaper_)(row, line);
    if (cursor_.Read()) cursor_.Reject("want JSON that Python's json module can read");
    return {};
  }

  nb::object ReadCells() {
    if (!cursor_.Read()) return {};
    nb::dict row;
    for (const Field& field : fields_) {
      const nb::object cell = field.is_number ? ReadNumber(field) : ReadText(field);
      if (!cell.is_valid()) return {};
      row[field.name] = cell;
    }
    return row;
  }

  nb::object ReadText(const Field& field) {
    nb::object text = TextOf(cursor_[field.index]);
    if (!text.is_valid()) cursor_.Reject(kNotUtf8);
    return text.is_valid() && field.type.is_valid() ? ConvertCell(field.name, field.type, text)
                                                    : text;
  }

  nb::object ReadNumber(const Field& field) {
    const std::optional<std::string_view> numeral = cursor_.Numeral(field.index);
    if (!numeral) {
      cursor_.RejectNumber(field.index);
      return {};
    }
    if (numeral->empty()) return nb::none();
    const auto parses = [&](auto& number) {
      const auto [end, error] = std::from_chars(numeral->begin(), numeral->end(), number);
      return error == std::errc() && end == numeral->end();
    };
    const auto* const type = reinterpret_cast<PyTypeObject*>(field.type.ptr());
    if (int64_t whole = 0; type == &PyLong_Type && parses(whole)) return nb::int_(whole);
    if (double real = 0; type == &PyFloat_Type && parses(real)) return nb::float_(real);
    return ConvertCell(field.name, field.type, TextOf(*numeral));
  }

  const mr::Rows rows_;
  mr::Lines cursor_lines_;
  mr::RowCursor cursor_;
  std::vector<Field> fields_;
  std::optional<Reshaper> reshaper_;  // Only for JSON.
  JsonObjects json_;
};

// A row group belongs to the piece in which it starts. parquet.py reads it.
class ParquetRows final : public RecordSource {
 public:
  ParquetRows(const mr::Task& task, SplitLines& lines, Reshaper reshaper, nb::handle plan)
      : RecordSource(lines),
        is_sample_(task.info().sampling),
        reshaper_(std::move(reshaper)),
        plan_(plan) {}

  nb::object Next() override {
    row_.reset();
    while (next_row_ < batch_.size() || NextBatch()) {
      row_ = batch_[next_row_++];
      try {
        return reshaper_(row_);
      } catch (const nb::python_error& error) {
        RejectOrRethrow(error);
      }
    }
    return {};
  }

  std::string Place() override { return PointAtRow() ? RecordSource::Place() : ""; }

 private:
  bool Reject(const std::string& why) override { return PointAtRow() && RecordSource::Reject(why); }

  bool PointAtRow() {
    if (!row_.is_valid()) return false;
    lines_.PointAt(lines_.pieces()[next_piece_ - 1], rows_before_ + next_row_,
                   shown_ = Shown(row_));
    return true;
  }

  bool NextBatch() {
    row_.reset();
    nb::object batch;
    while (!batches_.is_valid() || !(batch = NextOf(batches_)).is_valid()) {
      if (file_) file_->CheckUnchanged();
      if (next_piece_ == lines_.pieces().size()) return false;
      const proto::Piece& piece =
          file_.emplace(lines_.Open(lines_.pieces()[next_piece_++])).pinned();
      const auto read = [this](uint64_t offset, size_t size) { return ReadBytes(offset, size); };
      batches_ = FromPackage("task.parquet", "read_piece")(
          nb::bytes(piece.path().data(), piece.path().size()), nb::cpp_function(read),
          piece.file_bytes(), piece.offset(), piece.length(), plan_, is_sample_);
    }
    batch_ = nb::cast<nb::list>(batch[0]);
    rows_before_ = nb::cast<uint64_t>(batch[1]);
    next_row_ = 0;
    const double pieces_done = static_cast<double>(next_piece_ - 1) + nb::cast<double>(batch[2]);
    lines_.NoteRead(static_cast<int64_t>(batch_.size()),
                    pieces_done / static_cast<double>(lines_.pieces().size()));
    return true;
  }

  // The engine's failure stands, whatever pyarrow makes of the exception.
  nb::bytes ReadBytes(uint64_t offset, size_t size) {
    try {
      const std::string bytes = file_->ReadAt(offset, size);
      return nb::bytes(bytes.data(), bytes.size());
    } catch (const TaskFailure& failure) {
      Refuse(failure.message);
    }
  }

  const bool is_sample_;
  Reshaper reshaper_;
  const nb::handle plan_;
  size_t next_piece_ = 0;
  std::optional<StoredFile> file_;
  nb::object batches_;
  nb::list batch_;
  uint64_t rows_before_ = 0;  // In the file, before the batch.
  size_t next_row_ = 0;
  nb::object row_;
  std::string shown_;
};

bool IsParquet(const mr::Inputs& inputs, const std::string& input) {
  const std::vector<mr::Piece> files = inputs.files(input);
  const auto first = std::ranges::find_if(files, [](const auto& file) { return file.length != 0; });
  const auto has_magic = [&](int64_t offset) {
    return inputs.ReadStored(*first, offset, 4) == "PAR1";
  };
  return first != files.end() && has_magic(0) &&
         (first->file.ends_with(".parquet") || has_magic(first->length - 4));
}

// A column that the user has named keeps the user's spelling.
std::vector<Field> DeclareFields(mr::JobSettings& job, mr::Rows& rows, nb::handle plan) {
  std::vector<Field> named;
  for (const nb::handle name : plan["names"]) {
    named.push_back({rows.Column(Utf8Of(name)), nb::borrow(name)});
  }
  if (Entry<bool>(plan, "picks")) return named;
  std::vector<Field> fields;
  std::set<std::string> headings;
  for (const int index : rows.AllColumns()) {
    const std::string heading = rows.name(index);
    fields.push_back({index, TextOf(heading)});
    if (!fields.back().name.is_valid()) {
      job.Refuse("the table's header is not UTF-8; name its --encoding");
    } else if (!headings.insert(heading).second) {
      job.Refuse(
          "two columns are named '" + heading +
          "', which a dict cannot hold; pick some by their numbers, as in columns=['1', '3']");
    }
  }
  for (const Field& field : named) {
    if (const std::optional<int> place = rows.PlaceOf(field.index)) fields[*place] = field;
  }
  return fields;
}

}  // namespace

OpenInput DeclareTable(mr::JobSettings& job, const std::string& input, nb::handle plan) {
  const auto format = job.Survey([input](mr::Task&, mr::Inputs& inputs) {
    return IsParquet(inputs, input) ? "parquet" : "text";
  });
  if (!format) return {};
  if (format == "parquet") {
    return [reshaper = Reshaper(job, plan), plan](mr::Task& task, SplitLines& lines) {
      return std::make_unique<ParquetRows>(task, lines, reshaper, plan);
    };
  }
  mr::RowOptions options = {.separator = Entry<std::string>(plan, "separator"),
                            .decimal = Entry<std::string>(plan, "decimal"),
                            .quotes = Entry<bool>(plan, "quotes"),
                            .ragged = Entry<bool>(plan, "ragged")};
  if (!plan["header"].is_none()) options.header = Entry<bool>(plan, "header");
  mr::Rows rows(job, input, options);
  rows.PresumeHeader();
  std::vector<Field> fields;
  std::optional<Reshaper> reshaper;
  if (rows.is_json()) {
    reshaper.emplace(job, plan);
  } else {
    fields = DeclareFields(job, rows, plan);
  }
  return [=](mr::Task& task, SplitLines& lines) {
    return std::make_unique<TextRows>(task, lines, rows, fields, reshaper, plan);
  };
}

}  // namespace millrace::python
