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

  // Rejections are dropped, since the maps will meet the same records and report them.
  mr::internal::LinePort& Open(std::string_view input) override {
    return lines_.emplace(PiecesOf(input), context_.MakeReading(), context_.progress(),
                          SplitLines::Listener());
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
