#include "jobs/stream/keys/key_order.h"

#include "jobs/lib/ordered_bytes.h"
#include "jobs/stream/keys/java_text.h"

namespace millrace::stream {
namespace {

// Hadoop orders equal whole numbers by the byte after their digits, or else by their first. It
// ties 1.0 with 1 and -0 with 0, so those take the byte of their plain spelling.
char TieBreaker(std::string_view span, const Decimal& number) {
  const bool has_point = span.substr(0, number.length).find('.') != std::string_view::npos;
  if (number.IsZero() && (has_point || number.negative)) return '0';
  if (has_point) return number.negative ? '-' : number.whole[0];
  return *(span.data() + (number.length < span.size() ? number.length : 0));
}

void AppendNumber(std::string& bytes, std::string_view span) {
  const Decimal number = ReadDecimal(span);
  AppendOrdered(bytes, number);
  if (!number.fraction.empty()) return;
  bytes += static_cast<char>(TieBreaker(span, number) ^ 0x80);  // Java's bytes are signed.
  if (number.negative && !number.IsZero()) ReverseOrderFrom(bytes, bytes.size() - 1);
}

uint32_t HashFields(const KeyFields& fields, std::string_view key) {
  if (fields.specs.empty()) return HashUtf16(key);
  std::string store;
  key = Recoded(key, store);
  uint32_t hash = 0;
  for (const KeySpec& spec : fields.specs) {
    hash = HashBytes(hash, fields.Span(spec, key).value_or(""));
  }
  return hash;
}

}  // namespace

void AppendKeyOrder(std::string& bytes, const KeyFields& fields, std::string_view key) {
  for (const KeySpec& spec : fields.specs) {
    const size_t start = bytes.size();
    const std::optional<std::string_view> span = fields.Span(spec, key);
    bytes += span ? '\1' : '\0';
    if (span && spec.numeric) {
      AppendNumber(bytes, *span);
    } else if (span) {
      AppendOrdered(bytes, *span);
    }
    if (spec.reverse) ReverseOrderFrom(bytes, start);
  }
}

int Partitioner::PartitionOf(std::string_view key, int partitions) const {
  if (partitions <= 1) return 0;
  const uint32_t hash = kind == kText     ? HashBytes(1, key)
                        : kind == kOffset ? static_cast<uint32_t>(ParseLong(key).value_or(0))
                                          : HashFields(fields, key);
  return static_cast<int>(hash & 0x7FFFFFFF) % partitions;
}

}  // namespace millrace::stream
