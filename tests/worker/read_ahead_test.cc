#include "worker/objects/read_ahead.h"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <random>

#include "common/limits.h"

namespace millrace {
namespace {

// It differs from those of other objects, and of other places in this one.
char ByteOf(uint64_t object, uint64_t position) {
  return static_cast<char>((position >> position % 3 * 8) + object);
}

class ReadAheadTest : public testing::Test {
 protected:
  ReadAhead& Start(ReadingPlan plan) {
    return reader_.emplace(std::move(plan), memory_, 8,
                           [this](const ObjectRange& range, std::span<char> into, const auto&) {
                             ++calls_;
                             fetched_bytes_ += range.size();
                             for (uint64_t i = 0; i < into.size(); ++i)
                               into[i] = ByteOf(range.object, range.begin + i);
                             return absl::OkStatus();
                           });
  }

  void Read(uint64_t object, uint64_t begin, uint64_t end) {
    for (uint64_t position = begin; position < end;) {
      const ObjectReply lent = reader_->Lend({object, position, 4 * kKiB}).value();
      ASSERT_TRUE(lent.begin <= position && position < lent.end);
      for (uint64_t at = position; at < lent.end; at += 997) {
        ASSERT_EQ(memory_[lent.offset + at - lent.begin], ByteOf(object, at));
      }
      position = lent.end;
      reader_->GiveBack(lent);
    }
  }

  std::vector<char> memory_ = std::vector<char>(4 * kMiB);
  std::atomic<int> calls_ = 0;
  std::atomic<uint64_t> fetched_bytes_ = 0;
  std::optional<ReadAhead> reader_;
};

TEST_F(ReadAheadTest, FetchesWhatIsExpectedOnceThoughTheTaskLooksBack) {
  Start({{20 * kMiB}, {{1, 0, 64 * kKiB}, {1, 5 * kMiB, 15 * kMiB}}, 10 * kMiB});
  Read(1, 0, 64 * kKiB);
  Read(1, 5 * kMiB, 6 * kMiB);
  Read(1, 5 * kMiB, 15 * kMiB);
  EXPECT_EQ(fetched_bytes_, 10 * kMiB + 64 * kKiB);
}

TEST_F(ReadAheadTest, ReadsOnPastThePlanInEverLargerRanges) {
  Start({{10 * kMiB}, {{1, 0, 64 * kKiB}}, 10 * kMiB});
  Read(1, 0, 10 * kMiB);
  EXPECT_EQ(fetched_bytes_, 10 * kMiB);
  EXPECT_LT(calls_, 45);  // Blocks have 256 KiB.
}

TEST_F(ReadAheadTest, GivesTheRightBytesInAnyOrder) {
  for (int seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    ReadingPlan plan = {{}, {}, random() % kMiB};
    for (uint32_t object = 1; object <= 30; ++object) {
      const uint64_t size = plan.object_sizes.emplace_back(1 + random() % (kKiB << random() % 11));
      if (random() % 4 != 0) plan.expected.push_back({object, random() % size, size});
    }
    Start(plan);
    const auto wander = [&](std::mt19937 own) {
      for (int turn = 0; turn < 15; ++turn) {
        const uint64_t object = 1 + own() % 30;
        const uint64_t size = plan.object_sizes[object - 1];
        Read(object, own() % size, size - own() % 2 * (size / 2));
      }
    };
    const std::jthread other(wander, std::mt19937(seed + 100));
    wander(random);
  }
}

TEST_F(ReadAheadTest, FetchesSmallObjectsTogether) {
  ReadingPlan plan = {{}, {}, 100};
  for (uint32_t object = 1; object <= 8; ++object) {
    plan.object_sizes.push_back(100);
    plan.expected.push_back({object, 0, 100});
  }
  std::latch all_asked(8);
  ReadAhead reader(plan, memory_, 8, [&](const ObjectRange& range, auto, const auto&) {
    all_asked.arrive_and_wait();
    return range.object == 2 ? absl::NotFoundError("gone") : absl::OkStatus();
  });
  EXPECT_TRUE(reader.Lend({1, 0, 1}).ok());
  EXPECT_EQ(reader.Lend({2, 0, 1}).status(), absl::NotFoundError("gone"));
  for (const ObjectRequest& outside : {ObjectRequest{0, 0, 1}, {9, 0, 1}, {1, 100, 1}}) {
    EXPECT_TRUE(absl::IsInvalidArgument(reader.Lend(outside).status()));
  }
}

}  // namespace
}  // namespace millrace
