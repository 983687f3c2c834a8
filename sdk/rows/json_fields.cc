// simdjson's On-Demand interface keeps each number's text, which its DOM does not. But it checks
// only what it is asked for, so every value of a line is visited.
#include "sdk/rows/json_fields.h"

#include <unordered_map>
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

// A node in the tree of the wanted paths, which stands for one value of a line.
struct PathNode {
  struct Child {
    std::string_view key;
    PathNode* node;
    bool exact_case;
  };

  // One of 64 bits, chosen so that keys which differ only in letter case have the same.
  MR_INLINE static uint64_t BitOf(std::string_view key) {
    return uint64_t{1} << (key.empty() ? 0 : (key.size() * 8 + (key[0] & 31)) % 64);
  }

  int column = -1;          // The column that takes this value, if any does.
  uint64_t child_bits = 0;  // Rules out most keys at a glance.
  std::vector<Child> children;
};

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
  Walker(std::span<const AskedColumn> columns, int first_of_all)
      : columns_(columns), first_of_all_(first_of_all), is_inexact_(columns.size()) {
    for (int i = 0; i < std::ssize(columns); ++i) {
      if (columns[i].is_of_all) {
        top_fields_.emplace(columns[i].text, i);
      } else {
        AddPath(columns[i], i);
      }
    }
  }

  size_t Expect(std::string_view lines) { return documents_.StartBatch(lines); }

  Outcome Read(std::string_view line, Cell* cells) {
    cells_ = cells;
    if ((document_ = documents_.FindInBatch(line)) != nullptr) {
      if (documents_.EndInBatch(line, !WalkDocument())) return outcome_;
    }
    document_ = &alone_;
    error_code error = documents_.ParseAlone(line, alone_);
    outcome_ = kRow;
    if (!error) error = WalkDocument();
    if (!error && !alone_.current_location().error()) error = simdjson::TRAILING_CONTENT;
    if (error && outcome_ != kBad) why_ = Explain(error, line);
    return error ? kBad : outcome_;
  }

  const std::string& why() const { return why_; }

  void List(std::string_view line, const std::function<void(const std::string&, bool)>& note) {
    std::string path;
    ondemand::object object;
    // Only a whole line of JSON names fields.
    if (Read(line, nullptr) != kRow || documents_.ParseAlone(line, alone_)) return;
    if (!alone_.get_object().get(object)) ListObject(object, path, 1, note);
  }

 private:
  // A key may have dots in it, so a.b.c is reached by a then b.c as well as by a.b then c.
  void AddPath(const AskedColumn& column, int index) {
    const std::string_view path = column.text;
    std::vector<std::pair<PathNode*, size_t>> parents = {{&root_, 0}};
    for (size_t end = 0; end <= path.size(); ++end) {
      if (end < path.size() && path[end] != '.') continue;
      const auto [entry, is_new] = nodes_.try_emplace(path.substr(0, end));
      PathNode& node = entry->second;
      for (const auto& [parent, start] : parents) {
        if (!is_new) break;
        const std::string_view key = path.substr(start, end - start);
        parent->children.push_back({key, &node, column.exact_case});
        parent->child_bits |= PathNode::BitOf(key);
      }
      parents.emplace_back(&node, end + 1);
    }
    parents.back().first->column = index;
  }

  MR_INLINE error_code WalkDocument() {
    std::fill_n(cells_, columns_.size(), Cell{{}, Cell::kNull});
    outcome_ = kRow;
    ondemand::object object;
    MR_TRY_JSON(document_->get_object().get(object));
    return WalkObject(object, &root_, 1);
  }

  MR_INLINE error_code KeyOf(ondemand::field& field, std::string_view& key) const {
    if (documents_.has_escapes()) return field.unescaped_key().get(key);
    key = UpToQuote(field.key().raw());
    return simdjson::SUCCESS;
  }

  MR_INLINE static const PathNode* FindChild(const PathNode& parent, std::string_view key,
                                             bool& is_inexact) {
    if ((parent.child_bits & PathNode::BitOf(key)) == 0) return nullptr;
    const PathNode* found = nullptr;
    for (const PathNode::Child& child : parent.children) {
      if (child.key.size() != key.size()) continue;
      // Keys are short, and most differ at once, so a call would cost more than the comparison.
      size_t same = 0;
      while (same < key.size() && child.key[same] == key[same]) ++same;
      if (same == key.size()) return child.node;
      if (!child.exact_case && std::ranges::equal(child.key, key, {}, LowerAscii, LowerAscii))
        found = child.node;
    }
    is_inexact = found != nullptr;
    return found;
  }

  error_code WalkObject(ondemand::object& object, const PathNode* parent, int depth) {
    for (auto result : object) {
      MR_TRY_JSON(result.error());
      ondemand::field& field = result.value_unsafe();
      std::string_view key;
      MR_TRY_JSON(KeyOf(field, key));
      bool is_inexact = false;
      const PathNode* const node =
          parent != nullptr ? FindChild(*parent, key, is_inexact) : nullptr;
      Cell cell;
      MR_TRY_JSON(WalkValue(field.value(), node, depth, cell));
      if (node != nullptr && node->column >= 0) MR_TRY_JSON(Fill(node->column, cell, is_inexact));
      if (depth == 1 && first_of_all_ >= 0) MR_TRY_JSON(FillTopField(key, cell));
    }
    return simdjson::SUCCESS;
  }

  error_code WalkArray(ondemand::array& array, const PathNode* parent, int depth) {
    size_t index = 0;
    for (auto result : array) {
      MR_TRY_JSON(result.error());
      ondemand::value& value = result.value_unsafe();
      bool is_inexact = false;
      const PathNode* const node = parent != nullptr && !parent->children.empty()
                                       ? FindChild(*parent, std::to_string(index++), is_inexact)
                                       : nullptr;
      Cell cell;
      MR_TRY_JSON(WalkValue(value, node, depth, cell));
      if (node != nullptr && node->column >= 0) MR_TRY_JSON(Fill(node->column, cell, false));
    }
    return simdjson::SUCCESS;
  }

  MR_INLINE error_code WalkValue(ondemand::value& value, const PathNode* node, int depth,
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

  error_code WalkContainer(ondemand::value& value, const PathNode* node, int depth, Cell& cell) {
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
    if (document_->current_location().get(next)) return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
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
    // Rows mostly have their fields in one order.
    if (++last_top_field_ >= std::ssize(columns_) || !columns_[last_top_field_].is_of_all)
      last_top_field_ = first_of_all_;
    if (top_fields_.empty() || columns_[last_top_field_].text != key) {
      const auto found = top_fields_.find(key);
      if (found == top_fields_.end()) {
        outcome_ = kNewField;
        why_ = key;
        return simdjson::SUCCESS;
      }
      last_top_field_ = found->second;
    }
    return Fill(last_top_field_, cell, false);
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
  const int first_of_all_;
  PathNode root_;
  std::unordered_map<std::string_view, PathNode> nodes_;  // By path.
  std::unordered_map<std::string_view, int> top_fields_;  // Those of AllColumns.
  int last_top_field_ = -1;

  JsonDocuments documents_;
  ondemand::document alone_;
  ondemand::document* document_ = nullptr;  // The one being walked.
  Cell* cells_ = nullptr;
  std::vector<uint8_t> is_inexact_;  // For each cell, whether its key was in another letter case.
  Outcome outcome_ = kRow;
  std::string why_;
};

#undef MR_TRY_JSON

JsonFields::JsonFields(std::span<const AskedColumn> columns, int first_of_all)
    : walker_(std::make_unique<Walker>(columns, first_of_all)) {}

JsonFields::~JsonFields() = default;

size_t JsonFields::Expect(std::string_view lines) { return walker_->Expect(lines); }

const std::string& JsonFields::why() const { return walker_->why(); }

JsonFields::Outcome JsonFields::Read(std::string_view line, Cell* cells) {
  return walker_->Read(line, cells);
}

void JsonFields::List(std::string_view line,
                      const std::function<void(const std::string&, bool)>& note) {
  walker_->List(TrimCell(line), note);
}

}  // namespace mr::internal
