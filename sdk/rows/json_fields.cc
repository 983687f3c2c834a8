// simdjson's On-Demand interface keeps each number's text, which its DOM does not. But it checks
// only what it is asked for, so every value of a line is visited.
#include "sdk/rows/json_fields.h"

#include <vector>

#include "mr/internal/quick_split.h"
#include "sdk/rows/json_documents.h"
#include "sdk/rows/spec.h"
#include "sdk/table/cells/cursor.h"
#include "sdk/table/layout/layout.h"

namespace mr::internal {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

#define MR_TRY_JSON(call)                           \
  if (const error_code error = (call)) [[unlikely]] \
  return error

MR_INLINE inline std::string_view WithoutEndBlanks(std::string_view token) {
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') {
    if (std::string_view(" \t\r\n").find(token.back()) == std::string_view::npos) break;
    token.remove_suffix(1);
  }
  return token;
}

// simdjson's own test also wants the number to fit in 64 bits. REQUIRES: no digit follows `token`.
MR_INLINE inline bool IsJsonNumber(std::string_view token) {
  const char* at = token.data();
  const auto skip_digits = [&] {
    const char* const start = at;
    while (IsDigit(*at)) ++at;
    return at != start;
  };
  at += *at == '-';
  if (*at == '0') {
    ++at;
  } else if (!skip_digits()) {
    return false;
  }
  if (*at == '.' && (++at, !skip_digits())) return false;
  if (*at == 'e' || *at == 'E') {
    at += at[1] == '-' || at[1] == '+' ? 2 : 1;
    if (!skip_digits()) return false;
  }
  return at == token.data() + token.size();
}

// REQUIRES: a quote follows `text`, within a line that has kSlack.
MR_INLINE inline std::string_view UpToQuote(const char* text) {
  for (size_t size = 0;; size += 16) {
    if (const uint64_t quotes = MaskOf(Load<Bytes16>(text + size) == '"')) {
      return {text, size + static_cast<size_t>(std::countr_zero(quotes))};
    }
  }
}

}  // namespace

class JsonFields::Walker {
 public:
  Walker(std::span<const AskedColumn> columns, JsonPaths& paths)
      : columns_(columns), paths_(paths), is_inexact_(columns.size()) {}

  Outcome Read(std::string_view line, Cell* cells) {
    cells_ = cells;
    error_code error = documents_.Parse(line, document_);
    outcome_ = kRow;
    if (!error) error = WalkDocument();
    if (!error && !document_.current_location().error()) error = simdjson::TRAILING_CONTENT;
    if (error && outcome_ != kBad) why_ = Explain(error, line);
    return error ? kBad : outcome_;
  }

  const std::string& why() const { return why_; }

  void List(std::string_view line, const std::function<void(const std::string&, bool)>& note) {
    std::string path;
    ondemand::object object;
    // Only a whole line of JSON names fields.
    if (Read(line, nullptr) != kRow || documents_.Parse(line, document_)) return;
    if (!document_.get_object().get(object)) ListObject(object, path, 1, note);
  }

 private:
  MR_INLINE error_code WalkDocument() {
    std::fill_n(cells_, columns_.size(), Cell{{}, Cell::kNull});
    outcome_ = kRow;
    ondemand::object object;
    MR_TRY_JSON(document_.get_object().get(object));
    return WalkObject(object, &paths_.root(), 1);
  }

  MR_INLINE error_code KeyOf(ondemand::field& field, std::string_view& key) const {
    if (documents_.has_escapes()) return field.unescaped_key().get(key);
    key = UpToQuote(field.key().raw());
    return simdjson::SUCCESS;
  }

  error_code WalkObject(ondemand::object& object, const JsonPath* parent, int depth) {
    for (auto result : object) {
      MR_TRY_JSON(result.error());
      ondemand::field& field = result.value_unsafe();
      std::string_view key;
      MR_TRY_JSON(KeyOf(field, key));
      bool is_inexact = false;
      const JsonPath* const node = parent != nullptr ? parent->FindChild(key, is_inexact) : nullptr;
      Cell cell;
      MR_TRY_JSON(WalkValue(field.value(), node, depth, cell));
      if (node != nullptr && node->column >= 0) MR_TRY_JSON(Fill(node->column, cell, is_inexact));
      if (depth == 1 && paths_.wants_top_fields()) MR_TRY_JSON(FillTopField(key, cell));
    }
    return simdjson::SUCCESS;
  }

  error_code WalkArray(ondemand::array& array, const JsonPath* parent, int depth) {
    size_t index = 0;
    for (auto result : array) {
      MR_TRY_JSON(result.error());
      ondemand::value& value = result.value_unsafe();
      const JsonPath* const node = parent != nullptr ? parent->FindElement(index++) : nullptr;
      Cell cell;
      MR_TRY_JSON(WalkValue(value, node, depth, cell));
      if (node != nullptr && node->column >= 0) MR_TRY_JSON(Fill(node->column, cell, false));
    }
    return simdjson::SUCCESS;
  }

  MR_INLINE error_code WalkValue(ondemand::value& value, const JsonPath* node, int depth,
                                 Cell& cell) {
    std::string_view token = value.raw_json_token();
    const char first = *token.data();
    if (first == '"') {
      if (documents_.has_escapes()) return value.get_string().get(cell.text);
      token = WithoutEndBlanks(token);
      cell.text = {token.data() + 1, token.size() - 2};
      // Taking the string keeps the library from looking into it again, to skip it.
      return token.back() == '"' ? value.get_raw_json_string().error() : simdjson::TAPE_ERROR;
    }
    if (first == '{' || first == '[') return WalkContainer(value, node, depth, cell);
    token = WithoutEndBlanks(token);
    if (token == "null") {
      cell = {token.substr(0, 0), Cell::kNull};
      return simdjson::SUCCESS;
    }
    cell = {token, Cell::kJson};
    return token == "true" || token == "false" || IsJsonNumber(token) ? simdjson::SUCCESS
                                                                      : simdjson::NUMBER_ERROR;
  }

  error_code WalkContainer(ondemand::value& value, const JsonPath* node, int depth, Cell& cell) {
    if (depth == kMaxJsonDepth) return simdjson::DEPTH_ERROR;
    const char* const start = value.raw_json_token().data();
    if (*start == '{') {
      ondemand::object object;
      MR_TRY_JSON(value.get_object().get(object));
      MR_TRY_JSON(WalkObject(object, node, depth + 1));
    } else {
      ondemand::array array;
      MR_TRY_JSON(value.get_array().get(array));
      MR_TRY_JSON(WalkArray(array, node, depth + 1));
    }
    const char* next = nullptr;
    if (document_.current_location().get(next)) return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
    cell = {WithoutEndBlanks({start, next}), Cell::kJson};
    return simdjson::SUCCESS;
  }

  // A key in the letter case asked for outranks any other.
  MR_INLINE error_code Fill(int column, const Cell& cell, bool is_inexact) {
    if (cells_[column].text.data() != nullptr) [[unlikely]] {
      if (is_inexact && !is_inexact_[column]) return simdjson::SUCCESS;
      if (is_inexact == static_cast<bool>(is_inexact_[column])) {
        outcome_ = kBad;
        why_ = "want one field named " + Quoted(columns_[column].text) + ", not two";
        return simdjson::TAPE_ERROR;
      }
    }
    cells_[column] = {{cell.text.data(), cell.text.size()}, cell.type};
    is_inexact_[column] = is_inexact;
    return simdjson::SUCCESS;
  }

  error_code FillTopField(std::string_view key, const Cell& cell) {
    if (const int column = paths_.FindTopField(key); column >= 0) return Fill(column, cell, false);
    outcome_ = kNewField;
    why_ = key;
    return simdjson::SUCCESS;
  }

  void ListObject(ondemand::object& object, std::string& path, int depth,
                  const std::function<void(const std::string&, bool)>& note) {
    const size_t prefix = path.size();
    for (auto result : object) {
      ondemand::field field;
      std::string_view key;
      if (std::move(result).get(field) || KeyOf(field, key)) return;
      path.resize(prefix);
      note(path.append(key), depth == 1);
      if (ondemand::object inner; !field.value().get_object().get(inner)) {
        ListObject(inner, path.append("."), depth + 1, note);
      }
    }
  }

  static std::string Explain(error_code error, std::string_view line) {
    if (error == simdjson::DEPTH_ERROR) {
      return "want JSON nested at most " + std::to_string(kMaxJsonDepth) +
             " deep, which is the limit";
    }
    if (error == simdjson::UTF8_ERROR)
      return "want JSON in UTF-8; name another encoding with --encoding";
    if (!line.starts_with('{')) return "want a JSON object";
    if (line == "{") return "want a whole JSON object on each line; jq -c . puts each on one";
    const bool is_cut = error == simdjson::UNCLOSED_STRING || !line.ends_with('}');
    return std::string("want a JSON object, and this one ") +
           (is_cut                               ? "is cut short"
            : error == simdjson::NUMBER_ERROR    ? "has a value that JSON lacks, as NaN and 007 are"
            : error == simdjson::STRING_ERROR    ? "has a malformed escape"
            : error == simdjson::UNESCAPED_CHARS ? "has a control character within a string"
                                                 : "is malformed");
  }

  const std::span<const AskedColumn> columns_;
  JsonPaths& paths_;
  JsonDocuments documents_;
  ondemand::document document_;
  Cell* cells_ = nullptr;
  std::vector<uint8_t> is_inexact_;  // For each cell, whether its key was in another letter case.
  Outcome outcome_ = kRow;
  std::string why_;
};

#undef MR_TRY_JSON

JsonFields::JsonFields(std::span<const AskedColumn> columns, int first_of_all)
    : paths_(columns, first_of_all),
      scanner_(paths_, columns.size()),
      walker_(std::make_unique<Walker>(columns, paths_)) {}

JsonFields::~JsonFields() = default;

const std::string& JsonFields::why() const { return walker_->why(); }

JsonFields::Outcome JsonFields::ReadCarefully(std::string_view line, Cell* cells) {
  return walker_->Read(line, cells);
}

void JsonFields::List(std::string_view line,
                      const std::function<void(const std::string&, bool)>& note) {
  walker_->List(TrimCell(line), note);
}

}  // namespace mr::internal
