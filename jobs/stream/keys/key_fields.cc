#include "jobs/stream/keys/key_fields.h"

#include <algorithm>

#include "jobs/lib/option_text.h"

namespace millrace::stream {
namespace {

KeySpec ParseSpec(const std::string_view text) {
  const auto malformed = [&] {
    return BadSetting("'-k", text, "' is not -kFIELD[.BYTE][nr][,FIELD[.BYTE][nr]]");
  };
  std::string_view rest = text;
  KeySpec spec;
  const auto take_position = [&](size_t& field, size_t& byte) {
    const std::optional<size_t> taken_field = TakeCount(rest);
    const std::optional<size_t> taken_byte = TakeChar(rest, '.') ? TakeCount(rest) : byte;
    if (!taken_field || !taken_byte) throw malformed();
    field = *taken_field;
    byte = *taken_byte;
    for (; rest.starts_with('n') || rest.starts_with('r'); rest.remove_prefix(1)) {
      (rest[0] == 'n' ? spec.numeric : spec.reverse) = true;
    }
  };
  take_position(spec.start_field, spec.start_byte);
  if (TakeChar(rest, ',')) take_position(spec.end_field, spec.end_byte);
  if (!rest.empty() || spec.start_byte == 0) throw malformed();
  return spec;
}

struct Field {
  size_t start;
  size_t size;
};

// Hadoop steps over one byte of each separator as it measures the fields, but over all of it as it
// adds them up. So a longer separator shifts the later fields, here as there.
std::optional<Field> FindField(std::string_view key, std::string_view separator, size_t number) {
  size_t start = 0;
  for (size_t from = 0;; --number) {
    const size_t found =
        separator.size() == 1 ? key.find(separator[0], from) : key.find(separator, from);
    const size_t size = std::min(found, key.size()) - from;
    if (number <= 1) return Field{start, size};
    if (found == std::string_view::npos) return std::nullopt;
    start += size + separator.size();
    from = found + 1;
  }
}

}  // namespace

KeyFields KeyFields::Parse(std::string_view options, std::string separator) {
  KeyFields fields;
  fields.separator = std::move(separator);
  if (options.empty()) return fields;

  KeySpec global;
  for (std::string_view word = TakeWord(options); !word.empty(); word = TakeWord(options)) {
    if (word.starts_with("-k")) {
      fields.specs.push_back(ParseSpec(word == "-k" ? TakeWord(options) : word.substr(2)));
    } else if (word == "-n" || word == "-r" || word == "-nr") {
      global.numeric |= word != "-r";
      global.reverse |= word != "-n";
    } else {
      fields.ignored.emplace_back(word);
    }
  }
  if (fields.specs.empty()) fields.specs.emplace_back();
  for (KeySpec& spec : fields.specs) {
    if (spec.numeric || spec.reverse) continue;
    spec.numeric = global.numeric;
    spec.reverse = global.reverse;
  }
  return fields;
}

std::optional<std::string_view> KeyFields::Span(const KeySpec& spec, std::string_view key) const {
  const std::optional<Field> first = FindField(key, separator, spec.start_field);
  if (!first || first->start + spec.start_byte > key.size()) return std::nullopt;
  const size_t start = first->start + spec.start_byte - 1;
  if (spec.end_field == 0) return key.substr(start);

  const std::optional<Field> last =
      spec.end_field == spec.start_field ? first : FindField(key, separator, spec.end_field);
  if (!last) return key.substr(start);
  const size_t end = last->start + (spec.end_byte == 0 ? last->size : spec.end_byte);
  return key.substr(start, std::max(start, end) - start);
}

}  // namespace millrace::stream
