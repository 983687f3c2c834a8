// The module millrace._engine. python/millrace/_engine.pyi says what each name does.
#include <nanobind/stl/vector.h>

#include "engine/failure.h"
#include "python/engine/items.h"
#include "python/engine/job.h"
#include "python/engine/output.h"
#include "python/engine/values.h"

namespace millrace::python {
namespace {

int RunPythonTask(std::vector<nb::bytes> arguments, nb::handle plan) {
  std::vector<char*> words;
  for (const nb::bytes& word : arguments) words.push_back(const_cast<char*>(word.c_str()));
  return mr::internal::RunExecutable(static_cast<int>(words.size()), words.data(),
                                     std::bind_front(DeclareJob, plan));
}

nb::tuple TakeLines(nb::handle iterator, auto&& append) {
  constexpr size_t kChunkBytes = 32 << 10;
  Buffer lines;
  int64_t count = 0;
  for (nb::object item; lines.size() < kChunkBytes && (item = NextOf(iterator)).is_valid();
       ++count) {
    append(item, lines);
  }
  return nb::make_tuple(nb::bytes(lines.data(), lines.size()), count);
}

nb::list ReadItemLines(const nb::bytes& lines) {
  nb::list items;
  for (std::string_view rest = BytesOf(lines); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    items.append(ReadValueLine(line));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return items;
}

void AddToCounter(std::string_view name, int64_t amount) {
  if (RunningTask() == nullptr) return;
  mr::internal::Pulse();
  try {
    RunningTask()->CounterNamed(name)->Add(amount);
  } catch (const TaskFailure& failure) {
    Refuse(failure.message);
  }
}

}  // namespace
}  // namespace millrace::python

NB_MODULE(_engine, module) {
  using namespace millrace::python;
  module.attr("VERSION") = MILLRACE_VERSION;
  BindLentIterator(module);
  module.def("run_task", RunPythonTask);
  module.def("is_in_task", [] { return RunningTask() != nullptr; });
  module.def("task_memory_bytes", [] { return RunningTask()->info().memory_bytes; });
  module.def("add_to_counter", AddToCounter);
  module.def("take_text_lines", [](nb::handle items) { return TakeLines(items, AppendTextLine); });
  module.def("take_item_lines", [](nb::handle items) { return TakeLines(items, AppendValueLine); });
  module.def("take_table_lines", [](nb::handle rows, bool has_tabs, const nb::bytes& header) {
    return TakeLines(rows, TableLines(has_tabs, std::string(BytesOf(header))));
  });
  module.def("warn", [](std::string_view text) { RunningTask()->Warn(text); });
  module.def("read_item_lines", ReadItemLines);
}
