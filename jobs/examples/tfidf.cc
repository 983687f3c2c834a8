// The five words that best mark each file out from the others: FILE<TAB>SCORE<TAB>WORD. The score
// is the word's share of the file's words, times log(files with any word / files with this one).
//
//   mrctl run build/examples/tfidf docs/*.md
#include <mr/job.h>

#include <cmath>

// An empty `member` sorts first, and holds what its whole group adds up to.
struct Pair {
  std::string_view group, member;
};
struct Score {
  std::string_view file;
  mr::Desc<double> score;
  std::string_view word;
};

void TfIdf(mr::Job<Pair, double>& counts) {
  counts.Map([](std::string_view line, auto& out) {
    for (std::string_view word : mr::Words(line)) {
      out.Emit({out.file(), ""}, 1);
      out.Emit({out.file(), word}, 1);
    }
  });
  const auto files = counts.Total<double>("files");
  auto& shares = counts.Then<Pair, double>("shares", [=](auto& file, auto& out) {
    files.Add(1);
    const double length = *file.first();
    for (const auto& [key, count] : file) {
      out.Emit({key.member, ""}, 1);
      out.Emit({key.member, key.group}, count / length);
    }
  });
  for (auto* round : {&counts, &shares}) {
    round->GroupBy<&Pair::group>();
    round->Combine(std::plus{});
  }
  auto& scores = shares.Then<Score>("scores", [=](auto& word, auto& out) {
    const double rarity = std::log(files.value() / *word.first());
    for (const auto& [key, share] : word) out.Emit({key.member, share * rarity, key.group});
  });
  scores.GroupBy<&Score::file>();
  scores.KeepFirst(5);
}

int main(int argc, char** argv) { return mr::Main(argc, argv, TfIdf); }
