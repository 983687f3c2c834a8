#include <mr/job.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>

#include "jobs/tables/bytes/short_key_table.h"

namespace {

using WordJob = mr::Job<std::string_view, int64_t>;

// The end of a line is white space too, so all the lines that are in memory are split at once.
[[gnu::flatten]] void EmitWords(mr::Task&, mr::Lines& lines,
                                mr::Emitter<std::string_view, int64_t>& out) {
  while (lines.Next()) {
    for (std::string_view word : mr::Words(lines.ahead())) out.Emit(word, 1);
    // The block's last line may have lost a CR.
    while (lines.ahead().size() > lines.current().size() + 1) lines.Next();
  }
}

// Every map finds much the same words. So adding up their counts first leaves each word to be
// sorted once, and not once for each map. Combine folds any that this passes on more than once.
[[gnu::flatten]] void AddUpBuckets(mr::Task& task, mr::Groups<std::string_view, int64_t>& buckets,
                                   mr::Emitter<std::string_view, int64_t>& out) {
  using Table = millrace::tables::ShortKeyTable<int64_t>;
  const auto memory_bytes = std::min<size_t>(task.info().memory_bytes / 4, 32 << 20);
  Table counts;
  const auto emit_all = [&] {
    counts.Drain([&](std::string_view word, int64_t count) { out.Emit(word, count); });
  };
  for (auto& bucket : buckets) {
    counts.AddAll(bucket, [&](const auto& record, std::string_view& word, int64_t& count) {
      if (counts.memory_bytes() > memory_bytes) emit_all();
      word = record.key;
      count = record.value;
      if (word.size() > Table::kMaxKeyBytes) out.Emit(word, count);
      return word.size() <= Table::kMaxKeyBytes;
    });
    emit_all();
  }
}

void WordCount(WordJob& job) {
  job.Summary("Counts each word, where words are split at ASCII white space");
  job.Repeatable();
  job.MapTask(EmitWords);
  job.Combine(std::plus<>());
  job.CombineBuckets(AddUpBuckets);
}

}  // namespace

int main(int argc, char** argv) { return mr::Main(argc, argv, WordCount); }
