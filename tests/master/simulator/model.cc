#include "tests/master/simulator/model.h"

#include <deque>

namespace millrace::simulator {

Answer RunPlainly(const JobShape& shape, const std::function<uint64_t(TaskId)>& luck_of) {
  struct Made {
    std::vector<uint64_t> contents;
    uint32_t reducers = 0;
    uint64_t bytes = 0;
  };
  std::vector<RoundShape> rounds = shape.Declared(0, true);
  bool has_output = shape.turn.empty();
  if (!shape.has_graph()) rounds = {{.reducers = shape.reducers}, {.sources = {0}}};
  if (!shape.has_graph() && shape.reducers == 0) rounds.pop_back();

  Answer answer;
  std::deque<Made> made;
  for (uint32_t number = 0, tests = 0;; ++number) {
    if (number == rounds.size()) {
      has_output = !LoopGoesOn(tests++, answer.total);
      for (const RoundShape& more : shape.Declared(number, !has_output)) rounds.push_back(more);
    }
    const std::vector<uint32_t> sources = JobShape::SourcesOf(rounds[number], number);
    const uint32_t tasks = sources.empty() ? shape.maps : made[sources[0]].reducers;
    uint64_t read = answer.total;
    for (size_t place = 0; place < sources.size(); ++place) {
      const std::vector<uint64_t>& contents = made[sources[place]].contents;
      for (uint32_t map = 0; map < contents.size(); ++map)
        read += Fingerprint(place, map, contents[map]);
    }
    const bool is_output = has_output && number + 1 == rounds.size();
    if (is_output && !sources.empty()) {
      answer.parts.assign(answer.groups = tasks, read);
      answer.first_writer = {StageKind::kReduce, 0, number};
      return answer;
    }

    Made& round = made.emplace_back();
    round.reducers = rounds[number].reducers;
    if (round.reducers == 0 && !is_output)
      round.reducers = made[sources[0]].bytes > 32 * kMiB ? 4 : 1;
    for (uint32_t index = 0; index < tasks; ++index) {
      const TaskId id = {StageKind::kMap, index, number};
      const uint64_t content = round.contents.emplace_back(ContentOf(id, read, luck_of(id)));
      round.bytes += BytesOf(content);
      answer.records += RecordsOf(content);
      if (shape.has_graph()) answer.total += TotalOf(content, luck_of(id));
    }
    if (is_output) {
      answer.parts = round.contents;
      answer.first_writer = {StageKind::kMap, 0, number};
      return answer;
    }
  }
}

}  // namespace millrace::simulator
