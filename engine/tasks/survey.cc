// Lets the job look at its input before the plan is made.
#include <algorithm>
#include <optional>

#include "common/limits.h"
#include "engine/failure.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

class SurveyedInputs final : public mr::internal::InputsPort {
 public:
  explicit SurveyedInputs(TaskContext& context) : context_(context) {}
  ~SurveyedInputs() { context_.set_sampling(false); }

  // Rejections are dropped, since the maps will meet the same records and report them.
  mr::internal::LinePort& Open(std::string_view input) override {
    return Read(PiecesOf(input), /*is_sample=*/false);
  }

  mr::internal::LinePort& OpenSample(std::string_view input, int pieces) override {
    constexpr uint64_t kPieceBytes = 64 * kKiB;
    const std::vector<proto::Piece> files = PiecesOf(input);
    uint64_t total = 0;
    for (const proto::Piece& file : files) total += file.file_bytes();
    const uint64_t stride =
        std::max(total / static_cast<uint64_t>(std::max(pieces, 1)), kPieceBytes);

    std::vector<proto::Piece> sample;
    uint64_t next = stride / 2 - kPieceBytes / 2;  // From the start of the file in hand.
    for (const proto::Piece& file : files) {
      // To reach any other place in such a file, all that comes before it would be unpacked.
      const bool is_sequential = next < file.file_bytes() &&
                                 InputFile(file, context_.MakeReading().decoding).is_sequential();
      for (const size_t first = sample.size(); next < file.file_bytes(); next += stride) {
        if (is_sequential && sample.size() != first) continue;
        proto::Piece& piece = sample.emplace_back(file);
        piece.set_offset(is_sequential ? 0 : next);
        piece.set_length(std::min(kPieceBytes, file.file_bytes() - piece.offset()));
      }
      next -= file.file_bytes();
    }
    return Read(std::move(sample), /*is_sample=*/true);
  }

  std::vector<mr::Piece> FilesOf(std::string_view input) const override {
    std::vector<mr::Piece> files;
    for (const proto::Piece& piece : PiecesOf(input)) {
      files.push_back({piece.path(), 0, static_cast<int64_t>(piece.file_bytes())});
    }
    return files;
  }

  std::string ReadStored(const mr::Piece& file, uint64_t offset, size_t size) const override {
    const auto& files = context_.task().plan().files();
    const auto piece = std::ranges::find(files, file.file, &proto::Piece::path);
    if (piece == files.end()) FailJob("a survey reads " + file.file + ", which is not an input");
    return StoredFile(*piece, context_.task().object_server()).ReadAt(offset, size);
  }

 private:
  SplitLines& Read(std::vector<proto::Piece> pieces, bool is_sample) {
    Reading reading = context_.MakeReading();
    reading.is_sample = is_sample;
    context_.set_sampling(is_sample);
    return lines_.emplace(std::move(pieces), std::move(reading), context_.progress(),
                          SplitLines::Listener());
  }

  std::vector<proto::Piece> PiecesOf(std::string_view input) const {
    std::vector<proto::Piece> pieces = context_.Pieces();
    std::erase_if(pieces, [&](const proto::Piece& piece) { return piece.input() != input; });
    return pieces;
  }

  TaskContext& context_;
  std::optional<SplitLines> lines_;
};

}  // namespace

void RunSurveys(TaskContext& context) {
  for (uint64_t bytes = 0; context.job().next_survey;) {
    std::string result;
    {
      SurveyedInputs inputs(context);
      result = context.job().next_survey(context, inputs);
    }
    if ((bytes += result.size()) > kMaxSurveyBytes) {
      FailJob("the job's surveys return more than " + std::to_string(kMaxSurveyBytes / kMiB) +
              " MiB, which every task would be sent; return less");
    }
    context.result().mutable_plan()->add_surveys(result);
    context.AddSurvey(std::move(result));
    CheckJob(context);
  }
}

}  // namespace millrace
