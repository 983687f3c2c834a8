// Each line is a cell. Whatever spelling the ones before it taught, a cell that is read quickly has
// the value that the careful reader gives it.
#include <cstdlib>
#include <string>

#include "tests/table/memory_task.h"

namespace {

template <class T>
void CompareReaders(const std::string& text, const millrace::TableParams& params) {
  const auto read = [&](millrace::TablePace pace) {
    return millrace::ReadTable(text, params, pace, mr::Column<T>{"x"});
  };
  if (read(millrace::TablePace::kUsual) != read(millrace::TablePace::kCareful)) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const millrace::TableParams params = {
      {"separator", "|"},
      {"date-order", std::array{"", "dmy", "mdy"}[data[0] % 3]},
      {"decimal", std::array{"", "point", "comma"}[data[0] / 3 % 3]}};
  const std::string text = "x\n" + std::string(data + 1, data + size);
  CompareReaders<mr::Date>(text, params);
  CompareReaders<mr::Temperature>(text, params);
  CompareReaders<double>(text, params);
  CompareReaders<int64_t>(text, params);
  return 0;
}
