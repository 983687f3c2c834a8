#include "python/engine/job.h"

#include <mr/internal/graph.h>

#include "python/engine/output.h"
#include "python/engine/shuffle_reader.h"
#include "python/engine/shuffle_writer.h"
#include "python/engine/sources.h"
#include "python/engine/steps.h"

namespace millrace::python {
namespace {

using mr::internal::Definition;
using mr::internal::EmitPort;
using mr::internal::RecordPorts;
using mr::internal::Round;
using mr::internal::Sources;
using mr::internal::TaskPort;

// The interpreter and the user's objects need more than a C++ job does.
constexpr double kMemoryLeftToPython = 0.6;

TaskPort* running_task = nullptr;

// What a map does with the items that come out of a stream's last step.
using Drain = std::function<void(Items&, Source&, const mr::TaskInfo&, EmitPort&)>;

void RunShuffled(const Shuffle& shuffle, nb::handle stream, TaskPort& task, RecordPorts ports,
                 const std::function<void(Items&, Source&)>& drain) {
  running_task = &task;
  RunStream([&] { return ReadShuffle(shuffle, mr::Task(task), ports); }, stream["steps"], drain);
}

class Declarer {
 public:
  Declarer(nb::handle plan, Definition& definition) : plan_(plan), definition_(definition) {}

  void Declare() {
    for (const nb::handle shuffle : plan_["shuffles"]) DeclareShuffle(Shuffle(shuffle));
    DeclareOutput(plan_["output"]);
    definition_.memory_left_to_job = kMemoryLeftToPython;
    definition_.parts = {.skip_empty = Entry<bool>(plan_, "names_files"),
                         .suffix = Entry<std::string>(plan_, "suffix")};
  }

 private:
  struct Declared {
    Shuffle shuffle;
    Sources rounds;
  };

  static bool ReadsInput(nb::handle stream) { return stream["shuffle"].is_none(); }
  const Declared& ShuffleReadBy(nb::handle stream) const {
    return declared_[Entry<size_t>(stream, "shuffle")];
  }

  // The streams that read inputs share one round. Each of the others needs its own.
  void DeclareShuffle(const Shuffle& shuffle) {
    Sources made = {.rounds = {}, .shared_leaves = 1, .share_partitioner = true};
    const auto add_round = [&](const Sources& sources) -> Round& {
      Round& round = AddRound(definition_, Entry<std::string_view>(shuffle.plan, "name"), sources);
      shuffle.Configure(round);
      made.rounds.push_back(&round);
      return round;
    };
    Round* of_inputs = nullptr;
    uint32_t branch = 0;
    for (const nb::handle stream : shuffle.plan["streams"]) {
      if (ReadsInput(stream) && of_inputs == nullptr) of_inputs = &add_round({});
      Round& round = ReadsInput(stream) ? *of_inputs : add_round(ShuffleReadBy(stream).rounds);
      mr::JobSettings job(definition_, round);
      const Drain drain = std::bind_front(WriteToShuffle, Feed(job, shuffle, branch++));
      ReadsInput(stream) ? AddMapper(round, stream, drain) : SetThen(round, stream, drain);
    }
    declared_.push_back({shuffle, made});
  }

  void AddMapper(Round& round, nb::handle stream, const Drain& drain) {
    mr::JobSettings job(definition_, round);
    const OpenInput open = DeclareInput(job, stream["input"]);
    round.map_by_input[Entry<std::string>(stream["input"], "name")] =
        [=](TaskPort& port, mr::internal::LinePort& lines, EmitPort& out) {
          running_task = &port;
          mr::Task task(port);
          RunStream([&] { return open(task, static_cast<SplitLines&>(lines)); }, stream["steps"],
                    [&](Items& items, Source& source) { drain(items, source, port.info(), out); });
        };
  }

  void SetThen(Round& round, nb::handle stream, const Drain& drain) {
    round.then = [=, shuffle = ShuffleReadBy(stream).shuffle](TaskPort& task, RecordPorts ports,
                                                              EmitPort& out) {
      RunShuffled(shuffle, stream, task, ports,
                  [&](Items& items, Source& source) { drain(items, source, task.info(), out); });
    };
  }

  // Either one stream reads a shuffle, or the job has none and every stream reads an input.
  void DeclareOutput(nb::handle streams) {
    if (!declared_.empty()) {
      const nb::handle stream = nb::cast<nb::list>(streams)[0];
      definition_.output = ShuffleReadBy(stream).rounds;
      definition_.reduce = [stream, shuffle = ShuffleReadBy(stream).shuffle](
                               TaskPort& task, RecordPorts ports, mr::internal::FilesPort& files) {
        RunShuffled(shuffle, stream, task, ports,
                    [&](Items& chunks, Source&) { WriteChunks(chunks, files); });
      };
      return;
    }
    Round& round = AddRound(definition_, "input", {});
    round.reducers = 0;
    round.format = WriteEmittedChunks;
    for (const nb::handle stream : streams) {
      AddMapper(round, stream, [](Items& chunks, Source&, const mr::TaskInfo&, EmitPort& out) {
        EmitChunks(chunks, out);
      });
    }
  }

  const nb::handle plan_;
  Definition& definition_;
  std::vector<Declared> declared_;
};

}  // namespace

void DeclareJob(nb::handle plan, Definition& definition) { Declarer(plan, definition).Declare(); }

TaskPort* RunningTask() { return running_task; }

}  // namespace millrace::python
