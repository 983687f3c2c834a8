// The input's lines are key options, a field separator and two keys. They are read as the sort
// job's and as Hadoop's, and the ordered bytes must keep their contracts.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <tuple>

#include "jobs/lib/option_text.h"
#include "jobs/lib/ordered_bytes.h"
#include "jobs/sort/line_order.h"
#include "jobs/stream/keys/java_text.h"
#include "jobs/stream/keys/key_order.h"

namespace millrace {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

std::string TakeLine(std::string_view& text) {
  std::string line(text.substr(0, text.find('\n')));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Otherwise what follows the bytes could decide their order.
void RequireNoPrefix(const std::string& a, const std::string& b) {
  Require(a == b || (!a.starts_with(b) && !b.starts_with(a)));
}

template <class Column>
std::string BytesOf(const Column& column) {
  std::string bytes;
  AppendOrdered(bytes, column);
  return bytes;
}

int Sign(const Decimal& number) { return number.IsZero() ? 0 : number.negative ? -1 : 1; }

bool IsLess(const Decimal& a, const Decimal& b) {
  if (Sign(a) != Sign(b)) return Sign(a) < Sign(b);
  const auto size = [](const Decimal& n) {
    return std::tuple(n.whole.size(), n.whole, n.fraction);
  };
  return Sign(a) < 0 ? size(b) < size(a) : size(a) < size(b);
}

void CheckColumns(std::string_view a, std::string_view b) {
  Require((a < b) == (BytesOf(a) < BytesOf(b)));
  const Decimal x = ReadDecimal(a);
  const Decimal y = ReadDecimal(b);
  Require(IsLess(x, y) == (BytesOf(x) < BytesOf(y)));
  if (const std::optional<double> number = stream::ParseDouble(a)) {
    const std::string printed = stream::FormatDouble(*number);
    Require(printed == "NaN" || stream::ParseDouble(printed) == number);
  }
}

void CheckSortKeys(std::string_view options, std::string_view separator, std::string_view a,
                   std::string_view b) {
  sort::LineOrder order(sort::ParseOptions(options, separator));
  const std::string first(order.BytesOf(a));
  RequireNoPrefix(first, std::string(order.BytesOf(b)));
}

void CheckHadoopKeys(std::string_view options, const std::string& separator, std::string_view a,
                     std::string_view b) {
  const auto fields = stream::KeyFields::Parse(options, separator.empty() ? "\t" : separator);
  std::string first;
  std::string second;
  stream::AppendKeyOrder(first, fields, a);
  stream::AppendKeyOrder(second, fields, b);
  RequireNoPrefix(first, second);
  const int partition =
      stream::Partitioner{stream::Partitioner::kKeyFields, fields}.PartitionOf(a, 7);
  Require(partition >= 0 && partition < 7);
}

}  // namespace
}  // namespace millrace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace millrace;
  std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::string options = TakeLine(text);
  const std::string separator = TakeLine(text);
  const std::string a = TakeLine(text);
  const std::string b = TakeLine(text);
  CheckColumns(a, b);
  try {
    CheckSortKeys(options, separator, a, b);
  } catch (const BadSetting&) {
  }
  try {
    CheckHadoopKeys(options, separator, a, b);
  } catch (const BadSetting&) {
  }
  return 0;
}
