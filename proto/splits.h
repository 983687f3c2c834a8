// Cuts and packs the input as a plan says. The same input and plan always give the same splits,
// which a restarted master and `mrctl replay` both rely on. So they are part of the state folder's
// format. The master and mr::testing each compile this with their own build of the messages.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/task.pb.h"

namespace millrace {

// A job's files, whole and as pinned at submit, with their totals.
using Input = proto::PlanWork;

// A Piece that names its file by its number in the Input, since a job may have a million of them.
struct Span {
  uint32_t file = 0;
  uint64_t offset = 0;
  uint64_t length = 0;

  bool operator==(const Span&) const = default;
};

// What one task reads.
struct Split {
  std::vector<Span> spans;
  uint64_t bytes = 0;
};

struct SplitFailure {
  std::string message;
  bool is_too_many = false;  // Otherwise the plan is malformed.
};

struct Splitting {
  std::vector<Split> splits = {};
  std::optional<SplitFailure> failure = {};
};

// One split for each map.
Splitting SplitForMaps(const Input& input, const proto::Plan& plan);

// One split for each sample task: none if the plan does not sample, else at least one.
Splitting SplitForSamples(const Input& input, const proto::Plan& plan);

// What a plan task is told of the input, but for the files.
proto::PlanWork MakePlanWork(const Input& input);

void AddPieces(const Input& input, const Split& split,
               google::protobuf::RepeatedPtrField<proto::Piece>& pieces);

}  // namespace millrace
