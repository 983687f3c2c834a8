// When chunks are compressed, on a link and a clock that are made up.
#include <random>

#include "tests/worker/fixture.h"
#include "worker/shuffle/fetch_pace.h"
#include "worker/shuffle/packing_sink.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;

std::string Noise(size_t size, uint32_t values) {
  std::mt19937 random(1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % values);
  return bytes;
}

// Both ends of a series of calls. Each try at compressing takes 2 ns for a byte.
class PackingTest : public testing::Test {
 protected:
  static constexpr int kChunks = 64;
  struct Call {
    int tried = 0;
    int packed = 0;
  };

  Call Fetch(const std::string& data, double megabits) {
    proto::FetchRequest request;
    if (takes_packed_) {
      request.mutable_packing()->set_credit_micros(
          static_cast<int32_t>(credits_.Of("a").balance().count()));
    }
    FetchPace pace(request, Now());
    Call call;
    bool has_read = false;
    int readings = 0;  // A chunk's second, before it is sent, follows a try at compressing it.
    const auto clock = [&] {
      if (has_read && ++readings == 2) {
        time_.passed += 2ns * data.size();
        time_.running += 2ns * data.size();
        ++call.tried;
      }
      return time_;
    };
    const auto link = [&](const proto::FetchChunk& chunk) {
      has_read = false;
      time_.passed += 1ns * std::llround(8e3 * static_cast<double>(chunk.data().size()) / megabits);
      pace.NoteChunk(chunk, 0s, Now());
      time_.passed += queued_;
      time_.queued += queued_;
      pace.NoteWaiting(Now() - queued_);
      is_slow_ = usual_.IsSlow(pace, Now());
      if (chunk.unpacked_bytes() == 0) return chunk.data() == data;
      ++call.packed;
      return unpacker_.Unpack(chunk.data(), chunk.unpacked_bytes()) == data;
    };
    PackingSink sink(request, packers_, link, clock);
    proto::FetchChunk chunk;
    chunk.set_data(data);
    for (int i = 0; i < kChunks; ++i) {
      time_.passed += reading_;
      has_read = true;
      readings = 0;
      EXPECT_TRUE(sink.Send(chunk));
    }
    credits_.Set("a", pace.FinalCredit());
    usual_.Add(pace, Now());
    return call;
  }

  FetchPace::Clock::time_point Now() const { return FetchPace::Clock::time_point(time_.passed); }

  const std::string text_ = Noise(kLargestChunkBytes, 3);
  bool takes_packed_ = true;
  std::chrono::nanoseconds reading_{};  // For each chunk.
  std::chrono::nanoseconds queued_{};
  bool is_slow_ = false;
  ThreadTime time_;
  ChunkPackers packers_{1};
  ChunkUnpacker unpacker_;
  LinkCredits credits_;
  UsualPace usual_;
};

TEST_F(PackingTest, ASlowLinkHasEveryChunkCompressed) {
  EXPECT_EQ(Fetch(text_, 100).packed, kChunks);
  EXPECT_TRUE(credits_.Of("a new source").allows_packing());
}

TEST_F(PackingTest, AFastLinkCostsNothingAfterAWorkersFirstCall) {
  EXPECT_LT(Fetch(text_, 10'000).tried, kChunks);
  EXPECT_EQ(Fetch(text_, 10'000).tried, 0);
  EXPECT_FALSE(credits_.Of("a new source").allows_packing());
}

TEST_F(PackingTest, ALinkInBetweenHasSomeCompressed) {
  Fetch(text_, 1'000);
  EXPECT_THAT(Fetch(text_, 1'000).packed, testing::AllOf(testing::Gt(8), testing::Lt(kChunks)));
}

TEST_F(PackingTest, NeitherASlowDiskNorABusyProcessorIsTakenForASlowLink) {
  reading_ = queued_ = 10ms;
  Fetch(text_, 10'000);
  for (int call = 0; call < 3; ++call) EXPECT_EQ(Fetch(text_, 10'000).tried, 0);
}

TEST_F(PackingTest, DataThatDoesNotShrinkIsSeldomTried) {
  const Call call = Fetch(Noise(kLargestChunkBytes, 256), 100);
  EXPECT_EQ(call.packed, 0);
  EXPECT_THAT(call.tried, testing::AllOf(testing::Gt(0), testing::Le(kChunks / 8)));
  EXPECT_EQ(Fetch(text_, 100).packed, kChunks);
}

TEST_F(PackingTest, ItFollowsALinkThatChanges) {
  Fetch(text_, 100);
  for (int call = 0; call < 3; ++call) Fetch(text_, 10'000);
  EXPECT_EQ(Fetch(text_, 10'000).tried, 0);
  EXPECT_GE(Fetch(text_, 100).packed, kChunks - 8);
}

TEST_F(PackingTest, ACallerThatDoesNotAskGetsPlainChunks) {
  takes_packed_ = false;
  EXPECT_EQ(Fetch(text_, 1).tried, 0);
}

TEST_F(PackingTest, ALinkIsSlowOrNotByTheBytesThatCrossIt) {
  const std::string zeros(kLargestChunkBytes, '\0');
  for (const std::string& data : {zeros, zeros, text_, Noise(kLargestChunkBytes, 256)}) {
    Fetch(data, 100);
    EXPECT_FALSE(is_slow_);
  }
  EXPECT_EQ(Fetch(text_, 5).packed, kChunks);
  EXPECT_TRUE(is_slow_);
}

TEST_F(PackingTest, ABusySourcesFewCompressedBytesDoNotMakeItsLinkSlow) {
  Fetch(text_, 100);
  reading_ = 50ms;
  EXPECT_EQ(Fetch(text_, 100).packed, kChunks);
  EXPECT_FALSE(is_slow_);
}

TEST_F(PackingTest, AFrameMustHoldJustWhatItsChunkSays) {
  std::string packed;
  ASSERT_TRUE(packers_.Pack(text_, text_.size(), packed));
  EXPECT_EQ(unpacker_.Unpack(packed, text_.size()), text_);
  EXPECT_FALSE(unpacker_.Unpack(packed, text_.size() - 1));
  EXPECT_FALSE(unpacker_.Unpack(packed.substr(1), text_.size()));
  ASSERT_TRUE(packers_.Pack(text_.substr(1), text_.size(), packed));
  EXPECT_FALSE(unpacker_.Unpack(packed, text_.size()));
  ASSERT_TRUE(packers_.Pack(text_ + "x", text_.size(), packed));
  EXPECT_FALSE(unpacker_.Unpack(packed, text_.size() + 1));
}

}  // namespace
}  // namespace millrace
