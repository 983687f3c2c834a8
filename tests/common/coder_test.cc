// The gzip and zlib coders, held against zlib itself.
#include "common/coder.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <optional>
#include <random>
#include <string>
#include <vector>

namespace millrace {
namespace {

// The texts of a stream's members, and how it ended.
struct Members {
  std::vector<std::string> texts;
  std::vector<size_t> ends;  // In the stream.
  bool is_whole = false;

  bool operator==(const Members&) const = default;
};

Bytef* Unsigned(const char* bytes) { return reinterpret_cast<Bytef*>(const_cast<char*>(bytes)); }

std::string ZlibPacks(std::string_view text, bool gzip, int level = 6, int strategy = 0,
                      gz_header* header = nullptr) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, gzip ? 31 : 15, 8, strategy);
  if (header != nullptr) deflateSetHeader(&stream, header);
  std::string packed(deflateBound(&stream, text.size()) + 64, '\0');
  stream.next_in = Unsigned(text.data());
  stream.avail_in = text.size();
  stream.next_out = Unsigned(packed.data());
  stream.avail_out = packed.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

Members ZlibUnpacks(std::string_view packed, bool gzip) {
  Members members;
  std::string room(1 << 20, '\0');
  for (size_t at = 0; at < packed.size();) {
    z_stream stream{};
    inflateInit2(&stream, gzip ? 31 : 15);
    stream.next_in = Unsigned(packed.data() + at);
    stream.avail_in = packed.size() - at;
    stream.next_out = Unsigned(room.data());
    stream.avail_out = room.size();
    const int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (status != Z_STREAM_END) return members;
    members.texts.push_back(room.substr(0, stream.total_out));
    members.ends.push_back(at += stream.total_in);
  }
  members.is_whole = true;
  return members;
}

class DeflateTest : public testing::TestWithParam<bool> {
 protected:
  static bool gzip() { return GetParam(); }
  static std::unique_ptr<Coder> Make(bool packs) {
    return gzip() ? MakeGzipCoder(packs) : MakeZlibCoder(packs);
  }

  size_t UpTo(size_t most) { return 1 + random_() % most; }

  // Words, runs of one byte, and noise.
  std::string Text(size_t size) {
    std::string text;
    const size_t kind = random_() % 4;
    while (text.size() < size) {
      if (kind == 0) {
        text.append(UpTo(3000), static_cast<char>(random_()));
      } else if (kind == 1) {
        text += static_cast<char>(random_());
      } else {
        text += "word" + std::to_string(random_() % 500) + " ";
      }
    }
    return text.substr(0, size);
  }

  // Gives the coder more input only when it has taken all, and each time in a new place.
  Members Unpack(std::string_view packed, size_t most_in, size_t most_out) {
    const std::unique_ptr<Coder> coder = Make(/*packs=*/false);
    Members members;
    std::string text, room(most_out, '\0');
    bool in_member = false;
    for (size_t taken = 0, given = 0; in_member || taken < packed.size();) {
      if (taken == given) given = std::min(packed.size(), given + UpTo(most_in));
      const std::string copy(packed.substr(taken, given - taken));
      std::string_view in = copy;
      std::span<char> out(room.data(), UpTo(most_out));
      const Coder::State state = coder->Step(in, out, false);
      if (state == Coder::State::kFailed) return members;
      in_member = state == Coder::State::kInMember;
      if (in_member && in.size() == copy.size() && out.data() == room.data()) return members;
      taken = given - in.size();
      text.append(room.data(), out.data());
      if (in_member) continue;
      members.texts.push_back(std::exchange(text, ""));
      members.ends.push_back(taken);
    }
    members.is_whole = true;
    return members;
  }

  std::mt19937 random_{7};
};

TEST_P(DeflateTest, UnpacksMembersAndFindsTheirEndsHoweverTheBytesArrive) {
  for (int round = 0; round < 300; ++round) {
    const bool is_large = round % 10 == 0;
    std::string packed;
    for (size_t left = UpTo(4); left > 0; --left) {
      packed += ZlibPacks(Text(UpTo(is_large ? 150'000 : 300) - 1), gzip(),
                          static_cast<int>(random_() % 10), static_cast<int>(random_() % 5));
    }
    const size_t most_in = size_t{is_large ? 64U : 1U} << random_() % 11;
    const size_t most_out = size_t{is_large ? 256U : 1U} << random_() % 11;
    const Members members = Unpack(packed, most_in, most_out);
    ASSERT_TRUE(members.is_whole && members == ZlibUnpacks(packed, gzip())) << "round " << round;
  }
}

TEST_P(DeflateTest, PacksWhatZlibUnpacks) {
  const std::unique_ptr<Coder> coder = Make(/*packs=*/true);
  for (int round = 0; round < 30; ++round) {
    std::string packed, room(size_t{1} << random_() % 17, '\0');
    const std::vector<std::string> texts = {Text(UpTo(room.size() < 256 ? 3000 : 400'000)), "",
                                            Text(UpTo(100))};
    for (const std::string& text : texts) {
      bool has_ended = false;
      for (size_t at = 0; !has_ended;) {
        const std::string piece = text.substr(at, UpTo(size_t{64} << round % 13));
        at += piece.size();
        const bool finish = at == text.size() && random_() % 2 == 0;
        std::string_view in = piece;
        do {
          std::span<char> out(room);
          const Coder::State state = coder->Step(in, out, finish);
          ASSERT_NE(state, Coder::State::kFailed);
          has_ended = state == Coder::State::kMemberEnded;
          packed.append(room.data(), out.data());
        } while (finish ? !has_ended : !in.empty());
      }
    }
    const Members members = ZlibUnpacks(packed, gzip());
    ASSERT_TRUE(members.is_whole && members.texts == texts) << "round " << round;
  }
}

TEST_P(DeflateTest, TakesNoTruncatedStreamForWhole) {
  const std::string packed = ZlibPacks(Text(400), gzip()) + ZlibPacks(Text(20), gzip(), 0);
  for (size_t size = 1; size < packed.size(); ++size) {
    const std::string cut = packed.substr(0, size);
    ASSERT_TRUE(Unpack(cut, 40, 500) == ZlibUnpacks(cut, gzip())) << size;
  }
}

TEST_P(DeflateTest, NoFlippedBitChangesTheText) {
  std::string text;
  while (text.size() < 300) text += std::to_string(random_() % 50) + " mills\n";
  const std::string packed = ZlibPacks(text, gzip());
  for (size_t bit = 0; bit < 8 * packed.size(); ++bit) {
    std::string damaged = packed;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    const Members members = Unpack(damaged, 200, 500);
    ASSERT_TRUE(!members.is_whole || members.texts == std::vector{text}) << bit;
    // Within the blocks, the two may differ over damage to a code that the text does not use.
    const bool is_in_blocks = bit / 8 >= (gzip() ? 10 : 2) && bit / 8 < packed.size() - 8;
    ASSERT_TRUE(is_in_blocks || members.is_whole == ZlibUnpacks(damaged, gzip()).is_whole) << bit;
  }
}

TEST_P(DeflateTest, RefusesAShortTextAtOnce) {
  std::string room(100, '\0');
  std::string_view in = "a b\n";
  std::span<char> out(room);
  EXPECT_EQ(Make(/*packs=*/false)->Step(in, out, false), Coder::State::kFailed);
}

INSTANTIATE_TEST_SUITE_P(GzipAndZlib, DeflateTest, testing::Bool());

class GzipHeaderTest : public DeflateTest {};

TEST_P(GzipHeaderTest, EveryFlagIsReadAcrossCalls) {
  const std::string extra("BC\2\0\0\0 and more", 15);
  for (int flags = 0; flags < 32; ++flags) {
    gz_header header{};
    header.text = flags & 1;
    header.hcrc = flags & 2;
    if ((flags & 4) != 0) header.extra = Unsigned(extra.data());
    header.extra_len = flags % 3 == 0 ? 0 : extra.size();
    if ((flags & 8) != 0) header.name = Unsigned("mill.txt");
    if ((flags & 16) != 0) header.comment = Unsigned(flags % 3 == 1 ? "" : "a comment");
    std::string member = ZlibPacks("the mill\n", true, 6, 0, &header);
    for (const size_t most_in : {1, 2, 3, 7, 20, 1000}) {
      const Members members = Unpack(member + member, most_in, 100);
      EXPECT_TRUE(members.is_whole) << flags << " " << most_in;
      EXPECT_EQ(members.texts, std::vector<std::string>(2, "the mill\n"));
    }
    ++member[4];  // In the time, which only the header's own checksum covers.
    EXPECT_EQ(Unpack(member, 5, 100).is_whole, header.hcrc == 0) << flags;
  }
}

INSTANTIATE_TEST_SUITE_P(Gzip, GzipHeaderTest, testing::Values(true));

TEST(ZlibHeaderTest, APresetDictionaryIsRefused) {
  std::string room(100, '\0');
  std::string_view in("\x78\xBB\0\0\0\1\3\0\0\0\0\1", 12);
  std::span<char> out(room);
  const std::unique_ptr<Coder> coder = MakeZlibCoder(/*packs=*/false);
  EXPECT_EQ(coder->Step(in, out, false), Coder::State::kFailed);
}

}  // namespace
}  // namespace millrace
