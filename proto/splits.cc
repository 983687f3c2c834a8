#include "proto/splits.h"

#include <algorithm>
#include <map>
#include <utility>

#include "common/limits.h"
#include "common/text/ascii.h"
#include "common/text/s3_url.h"

namespace millrace {
namespace {

constexpr uint32_t kMaxSampleTasks = 10'000;
constexpr uint32_t kMaxSamplePieces = 1'000'000;
constexpr size_t kMaxFilesPerSplit = 25'000;

// Gathers spans into splits, each of which fits in a message.
class Packer {
 public:
  explicit Packer(const Input& input) : input_(input) {}

  void Add(const Span& span) {
    constexpr uint64_t kPieceOverheadBytes = 64;
    const proto::Piece& file = input_.files(span.file);
    const uint64_t cost =
        file.path().size() + file.input().size() + file.etag().size() + kPieceOverheadBytes;
    if (open_.spans.size() == kMaxFilesPerSplit || message_bytes_ + cost > kMaxTaskBytes) Close();
    open_.spans.push_back(span);
    open_.bytes += span.length;
    message_bytes_ += cost;
  }

  void AddAlone(const Span& span) {
    Close();
    Add(span);
    Close();
  }

  void Close() {
    if (!open_.spans.empty()) splits_.push_back(std::exchange(open_, {}));
    message_bytes_ = 0;
  }

  std::vector<Split> Finish() {
    Close();
    return std::move(splits_);
  }

  uint64_t open_bytes() const { return open_.bytes; }
  bool HasRoomFor(uint64_t more) const { return more <= kMaxSplits - count(); }

 private:
  uint64_t count() const { return splits_.size() + (open_.spans.empty() ? 0 : 1); }

  const Input& input_;
  std::vector<Split> splits_;
  Split open_;
  uint64_t message_bytes_ = 0;
};

SplitFailure TooManySplits() {
  return {"the input would make more than " + std::to_string(kMaxSplits) +
              " splits; ask for larger ones (--split-size)",
          /*is_too_many=*/true};
}

SplitFailure MalformedPlan(const std::string& why) {
  return {"the job's plan is malformed: " + why};
}

// Where the `part`th of `parts` equal parts of `total` starts.
uint64_t PartStart(uint64_t total, uint64_t part, uint64_t parts) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(total) * part / parts);
}

bool IsRead(const proto::Piece& file, const proto::Plan& plan) {
  return plan.inputs().empty() || std::ranges::count(plan.inputs(), file.input()) != 0;
}

bool IsReadWhole(const proto::Piece& file, const proto::Plan& plan) {
  return std::ranges::any_of(plan.whole_file_suffixes(),
                             [&](const auto& suffix) { return HasSuffix(file.path(), suffix); });
}

uint64_t SplitBytes(const Input& input, const proto::Plan& plan) {
  const auto is_slow = [&](const proto::Piece& file) {
    return IsReadWhole(file, plan) || IsS3Url(file.path());
  };
  const bool is_raised =
      plan.min_split_bytes() > plan.split_bytes() && std::ranges::none_of(input.files(), is_slow);
  return is_raised ? plan.min_split_bytes() : plan.split_bytes();
}

std::optional<SplitFailure> SplitByRules(const Input& input, const proto::Plan& plan,
                                         Packer& packer) {
  if (plan.split_bytes() == 0) return MalformedPlan("its split size is 0");
  const uint64_t split_bytes = SplitBytes(input, plan);
  for (uint32_t file = 0; std::cmp_less(file, input.files_size()); ++file) {
    if (!IsRead(input.files(file), plan)) continue;
    const uint64_t size = input.files(file).file_bytes();
    if (size <= split_bytes && !plan.one_file_per_split()) {
      // An archive of no bytes is a truncated one, which is for the job to say.
      if (size == 0 && !IsReadWhole(input.files(file), plan)) continue;
      if (packer.open_bytes() > split_bytes - size) packer.Close();
      if (packer.open_bytes() == 0 && !packer.HasRoomFor(1)) return TooManySplits();
      packer.Add({file, 0, size});
      continue;
    }
    const uint64_t pieces =
        IsReadWhole(input.files(file), plan) || size == 0 ? 1 : (size - 1) / split_bytes + 1;
    if (!packer.HasRoomFor(pieces)) return TooManySplits();
    for (uint64_t piece = 0; piece < pieces; ++piece) {
      const uint64_t offset = PartStart(size, piece, pieces);
      packer.AddAlone({file, offset, PartStart(size, piece + 1, pieces) - offset});
    }
  }
  return std::nullopt;
}

std::optional<SplitFailure> SplitAtStarts(const Input& input, const proto::Plan& plan,
                                          Packer& packer) {
  if (plan.starts_size() != input.files_size()) return MalformedPlan("it cuts other files");
  for (uint32_t file = 0; std::cmp_less(file, input.files_size()); ++file) {
    if (!IsRead(input.files(file), plan)) continue;
    const auto& offsets = plan.starts(file).offsets();
    if (!packer.HasRoomFor(offsets.size())) return TooManySplits();
    for (int i = 0; i < offsets.size(); ++i) {
      const uint64_t end = i + 1 < offsets.size() ? offsets[i + 1] : input.files(file).file_bytes();
      if (offsets[i] > end) return MalformedPlan("its offsets do not ascend within their file");
      packer.AddAlone({file, offsets[i], end - offsets[i]});
    }
  }
  return std::nullopt;
}

// Reads stretches of the input laid end to end, in ascending order.
class Tape {
 public:
  Tape(const Input& input, const proto::Plan& plan) : input_(input), plan_(plan) {}

  uint64_t size() const {
    uint64_t bytes = 0;
    for (const proto::Piece& file : input_.files()) bytes += BytesOf(file);
    return bytes;
  }

  void Copy(uint64_t from, uint64_t to, Packer& packer) {
    while (from < to) {
      const uint64_t file_end = file_start_ + BytesOf(input_.files(file_));
      if (from >= file_end) {
        file_start_ = file_end;
        ++file_;
        continue;
      }
      const uint64_t length = std::min(to, file_end) - from;
      packer.Add({file_, from - file_start_, length});
      from += length;
    }
  }

 private:
  uint64_t BytesOf(const proto::Piece& file) const {
    return IsRead(file, plan_) ? file.file_bytes() : 0;
  }

  const Input& input_;
  const proto::Plan& plan_;
  uint32_t file_ = 0;
  uint64_t file_start_ = 0;
};

}  // namespace

Splitting SplitForMaps(const Input& input, const proto::Plan& plan) {
  Packer packer(input);
  const std::optional<SplitFailure> failure = plan.starts().empty()
                                                  ? SplitByRules(input, plan, packer)
                                                  : SplitAtStarts(input, plan, packer);
  if (failure) return {.failure = failure};
  std::vector<Split> splits = packer.Finish();
  if (plan.largest_split_first()) std::ranges::stable_sort(splits, std::greater(), &Split::bytes);
  return {std::move(splits)};
}

Splitting SplitForSamples(const Input& input, const proto::Plan& plan) {
  if (plan.sample_tasks() == 0) return {};
  if (plan.sample_tasks() > kMaxSampleTasks || plan.sample_pieces() > kMaxSamplePieces) {
    return {.failure =
                MalformedPlan("it samples with more than " + std::to_string(kMaxSampleTasks) +
                              " tasks or " + std::to_string(kMaxSamplePieces) + " pieces")};
  }
  Tape tape(input, plan);
  const uint64_t total = tape.size();
  const bool all =
      plan.sample_pieces() > 0 && total / plan.sample_pieces() < plan.sample_piece_bytes();
  const uint64_t tasks = plan.sample_tasks();
  const uint64_t stretches = all ? tasks : plan.sample_pieces();

  Packer packer(input);
  for (uint64_t i = 0; i < stretches; ++i) {
    const uint64_t from = PartStart(total, i, stretches);
    const uint64_t to = all ? PartStart(total, i + 1, stretches) : from + plan.sample_piece_bytes();
    tape.Copy(from, to, packer);
    if ((i + 1) * tasks / stretches != i * tasks / stretches) packer.Close();
  }
  std::vector<Split> splits = packer.Finish();
  if (splits.empty()) splits.emplace_back();
  return {std::move(splits)};
}

proto::PlanWork MakePlanWork(const Input& input) {
  proto::PlanWork work;
  work.set_input_bytes(input.input_bytes());
  work.set_input_files(input.input_files());
  work.set_takes_graph(true);
  std::map<std::string_view, uint64_t> named;
  for (const proto::Piece& file : input.files()) {
    if (!file.input().empty()) named[file.input()] += file.file_bytes();
  }
  for (const auto& [name, bytes] : named) {
    proto::PlanWork::NamedInput& size = *work.add_named_inputs();
    size.set_name(std::string(name));
    size.set_size_bytes(bytes);
  }
  return work;
}

void AddPieces(const Input& input, const Split& split,
               google::protobuf::RepeatedPtrField<proto::Piece>& pieces) {
  for (const Span& span : split.spans) {
    proto::Piece& piece = *pieces.Add() = input.files(span.file);
    piece.set_offset(span.offset);
    piece.set_length(span.length);
  }
}

}  // namespace millrace
