#include <mr/job.h>

#include <cstdint>
#include <functional>
#include <string_view>

namespace {

void WordCount(mr::Job<std::string_view, int64_t>& job) {
  job.Summary("Counts each word, where words are split at ASCII white space");
  job.Repeatable();
  job.Map([](std::string_view line, auto& out) {
    for (std::string_view word : mr::Words(line)) out.Emit(word, 1);
  });
  job.Combine(std::plus<>());
}

}  // namespace

int main(int argc, char** argv) { return mr::Main(argc, argv, WordCount); }
