// What follows from a job's graph of rounds. A restarted master works it out again, so these rules
// are part of the state folder's format. The master, the engine and mr::testing each compile this
// with their own build of the messages.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "proto/task.pb.h"

namespace millrace {

// The plan's graph or, for a job of one round, the graph that the plan stands for.
proto::Graph GraphOf(const proto::Plan& plan);

// Why the graph cannot be run, if it cannot. `first` is the number of its first round.
std::optional<std::string> FaultOf(const proto::Graph& graph, uint32_t first);

// How many reducers share that many bytes.
uint32_t ReducersFor(uint64_t bytes, uint64_t bytes_per_reducer);

struct RoundSize {
  uint32_t reducers = 0;
  uint64_t bytes = 0;
};

// The size of a round that is about to be made, given those of the rounds before it. It has the
// bytes that reach it. Once it is made, its own take their place if they are steady.
RoundSize EstimateSize(const proto::Round& round,
                       const std::function<RoundSize(uint32_t)>& size_of);

// What to tell the user if two rounds that are joined have different numbers of partitions.
std::string UnevenJoin(const proto::Round& one, const proto::Round& other);

// The partition that one of a round's sample tasks reads.
inline uint32_t SampledPartition(uint32_t task, uint32_t tasks, uint32_t partitions) {
  return (2 * task + 1) * partitions / (2 * tasks);
}

using TotalList = google::protobuf::RepeatedPtrField<proto::Total>;

// Adds each of `more` to the total of its name.
void AddTotals(TotalList& totals, const TotalList& more);
bool AreEqual(const TotalList& a, const TotalList& b);

}  // namespace millrace
