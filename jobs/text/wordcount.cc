#include <mr/job.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "jobs/tables/bytes/key_table.h"

namespace {

using WordJob = mr::Job<std::string_view, int64_t>;

// Every map finds much the same words. So adding up their counts first leaves each word to be
// sorted once, and not once for each map.
[[gnu::flatten]] void AddUpBuckets(mr::Task& task, mr::Groups<std::string_view, int64_t>& buckets,
                                   mr::Emitter<std::string_view, int64_t>& out) {
  constexpr size_t kMostHeldWordBytes = 1024;
  const auto memory_bytes = std::min<size_t>(task.info().memory_bytes / 4, 32 << 20);
  millrace::tables::KeyTable words;
  std::vector<int64_t> counts;
  const auto emit_all = [&] {
    for (uint32_t word = 0; word < words.size(); ++word) out.Emit(words.key(word), counts[word]);
    words.Clear();
    counts.clear();
  };
  for (auto& bucket : buckets) {
    for (const auto& [text, count] : bucket) {
      if (text.size() > kMostHeldWordBytes) {
        out.Emit(text, count);
      } else if (const uint32_t word = words.Add(text); word < counts.size()) {
        counts[word] += count;
      } else {
        counts.push_back(count);
        if (words.memory_bytes() > memory_bytes) emit_all();
      }
    }
    emit_all();
  }
}

void WordCount(WordJob& job) {
  job.Summary("Counts each word, where words are split at ASCII white space");
  job.Repeatable();
  job.Map([](std::string_view line, auto& out) {
    for (std::string_view word : mr::Words(line)) out.Emit(word, 1);
  });
  job.Combine(std::plus<>());
  job.CombineBuckets(AddUpBuckets);
}

}  // namespace

int main(int argc, char** argv) { return mr::Main(argc, argv, WordCount); }
