// Where a round's records come from: its mappers, or its Then.
#include <algorithm>

#include "engine/tasks/record_blame.h"
#include "engine/tasks/round_reader.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

using mr::internal::Round;

const Round::Mapper& MapperOf(const Round& round, const std::string& input) {
  const auto own = round.map_by_input.find(input);
  return own != round.map_by_input.end() ? own->second : round.map;
}

// A split may have small files of several inputs. Each mapper is called once, with its own.
void RunMappers(TaskContext& context, SplitLines::Listener listener, mr::internal::EmitPort& into) {
  const Round& round = context.round();
  int64_t earlier_lines = 0;
  const auto count_lines = listener.on_lines_read;
  listener.on_lines_read = [&](int64_t count) {
    if (count_lines) count_lines(earlier_lines + count);
  };
  std::vector<proto::Piece> rest = context.Pieces();
  do {
    const std::string input = rest.empty() ? "" : rest.front().input();
    const Round::Mapper& mapper = MapperOf(round, input);
    if (!mapper) return;  // The input is empty, and this is its one sample.
    const auto others = std::ranges::stable_partition(rest, [&](const proto::Piece& piece) {
                          return &MapperOf(round, piece.input()) == &mapper;
                        }).begin();
    SplitLines lines({std::move_iterator(rest.begin()), std::move_iterator(others)},
                     context.MakeReading(), context.progress(), listener);
    rest.erase(rest.begin(), others);
    const RecordBlame blame(lines);
    mapper(context, lines, into);
    lines.EndPiece();
    listener.on_lines_read(lines.lines_read());
    earlier_lines += lines.lines_read();
  } while (!rest.empty());
}

}  // namespace

void EmitRecords(TaskContext& context, const SplitLines::Listener& listener,
                 mr::internal::EmitPort& into) {
  const Round& round = context.round();
  if (!round.then) return RunMappers(context, listener, into);
  const RoundReaders readers(context, round.sources, context.read_bytes());
  round.then(context, readers.ports(), into);
}

}  // namespace millrace
