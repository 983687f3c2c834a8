// Total order. A sample is a weight, in eight bytes; then records in order, each a key that stands
// for that many of the mapper's; then kSlack. Cut points are records too. They have values
// only under SplitGroups.
#include <algorithm>
#include <random>

#include "common/limits.h"
#include "engine/collect/collector.h"
#include "engine/sort/sort_buffer.h"
#include "engine/tasks/tasks.h"

namespace millrace {
namespace {

using mr::internal::kSlack;
using mr::internal::Load;

// Not shares of the task's memory, so that every cluster cuts alike. The least memory that a task
// can have must hold one draw while it is sorted, or the samples of all eight tasks.
constexpr size_t kMaxDrawnBytes = 1536 * kKiB;
constexpr size_t kMaxDrawnKeys = 32'768;
constexpr size_t kDrawSortBytes = 4 * kMiB;
constexpr size_t kMaxSampleBytes = 512 * kKiB;
constexpr size_t kMaxCutBytes = 2 * kKiB;
constexpr size_t kMaxBytesOfAllCuts = kMiB;  // Every map holds them.
static_assert(kMaxDrawnBytes + kMaxDrawnKeys * SortBuffer::kBytesToSortOne <= kDrawSortBytes);

template <class T>
std::string_view BytesOf(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Takes evenly spaced ones of `sorted`, which keeps their ranks as a second draw would not.
std::string ThinToSample(const std::vector<const char*>& sorted, uint64_t weight) {
  for (size_t stride = 1;; ++stride) {
    std::string sample(BytesOf(weight * stride));
    for (size_t i = stride / 2; i < sorted.size() && sample.size() <= kMaxSampleBytes;
         i += stride) {
      const RawRecord record = ReadRecord(sorted[i]);
      AppendRecord(sample, record.key, record.value);
    }
    if (sample.size() <= kMaxSampleBytes) return sample.append(kSlack, '\0');
  }
}

// Keeps a uniform share of the keys, and halves the share whenever they grow too many.
class SamplingCollector final : public WindowCollector {
 public:
  explicit SamplingCollector(const TaskContext& context)
      : WindowCollector(context.max_record_bytes()),
        round_(context.round()),
        partitioner_(round_, 1),
        max_key_bytes_(
            std::min(kMaxCutBytes, kMaxBytesOfAllCuts / std::max(context.task().reducers(), 1U))),
        random_(context.task().index()) {}

  std::string Sample() const {
    if (drawn_.empty()) return {};
    SortBuffer buffer(round_, partitioner_, kDrawSortBytes);
    buffer.Replace(drawn_);
    buffer.Sort();
    std::vector<const char*> sorted;
    SortBuffer::Stream stream = buffer.All();
    for (Batch batch; !(batch = stream.Next()).empty();) {
      sorted.insert(sorted.end(), batch.begin(), batch.end());
    }
    return ThinToSample(sorted, weight_);
  }

 private:
  void Take(std::string_view records) override {
    ForEachRecord(records, [&](const RawRecord& record) {
      const std::string_view key =
          partitioner_.cuts_by_bytes()
              ? partitioner_.DecidingBytes(record.key).substr(0, max_key_bytes_)
              : record.key;
      if (key.size() > max_key_bytes_) return;
      const size_t value_bytes = round_.splits_groups ? max_key_bytes_ - key.size() : 0;
      Offer({key, record.value.substr(0, value_bytes)}, static_cast<uint32_t>(random_()));
    });
    while (drawn_.size() > kMaxDrawnBytes || lots_.size() > kMaxDrawnKeys) {
      weight_ *= 2;
      const std::vector<uint32_t> lots = std::exchange(lots_, {});
      auto lot = lots.begin();
      ForEachRecord(std::exchange(drawn_, {}),
                    [&](const RawRecord& record) { Offer(record, *lot++); });
    }
  }

  void Offer(const RawRecord& record, uint32_t lot) {
    if ((lot & (weight_ - 1)) != 0) return;
    AppendRecord(drawn_, record.key, record.value);
    lots_.push_back(lot);
  }

  const Round& round_;
  const Partitioner partitioner_;
  const size_t max_key_bytes_;
  std::mt19937 random_;
  uint64_t weight_ = 1;
  std::string drawn_;
  std::vector<uint32_t> lots_;  // The lottery number of each drawn record.
};

struct UnreadSample {
  uint64_t weight = 0;
  std::string_view records;
};

// Merges the samples where they lie. REQUIRES: none is empty.
std::string ChooseCutPoints(std::vector<UnreadSample> samples, const KeyOrder& order,
                            uint32_t partitions) {
  uint64_t total_weight = 0;
  for (const UnreadSample& sample : samples) {
    ForEachRecord(sample.records, [&](const RawRecord&) { total_weight += sample.weight; });
  }
  std::string cut_points;
  uint32_t cuts = 0;
  for (uint64_t weight_before = 0; !samples.empty();) {
    const auto least = std::ranges::min_element(samples, [&](const auto& a, const auto& b) {
      return order.Before(a.records.data(), b.records.data());
    });
    const RawRecord record = ReadRecord(least->records.data());
    for (; weight_before * partitions >= (cuts + 1) * total_weight; ++cuts) {
      AppendRecord(cut_points, record.key, record.value);
    }
    weight_before += least->weight;
    least->records = {record.end(), least->records.end()};
    if (least->records.empty()) samples.erase(least);
  }
  return cut_points;
}

}  // namespace

void RunSample(TaskContext& context) {
  SamplingCollector collector(context);
  EmitRecords(context, {}, collector);
  collector.Finish();
  context.result().set_sample(collector.Sample());
}

void RunCut(TaskContext& context) {
  constexpr size_t kFrameBytes = sizeof(uint64_t) + kSlack;
  std::vector<UnreadSample> samples;
  for (const std::string_view sample : context.task().cut().samples()) {
    if (sample.size() <= kFrameBytes) continue;
    samples.push_back({Load<uint64_t>(sample.data()),
                       sample.substr(sizeof(uint64_t), sample.size() - kFrameBytes)});
  }
  context.result().set_cut_points(
      ChooseCutPoints(std::move(samples), KeyOrder(context.round()), context.task().reducers()));
}

}  // namespace millrace
