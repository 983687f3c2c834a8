// Packed traffic must read back as it was, and sort as its totals and its text do.
#include "jobs/flow/packed_flow.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <tuple>
#include <vector>

namespace millrace {
namespace {

struct Flow {
  uint64_t total;
  std::string row;
  std::string packed;
};

// The bytes after `text` are digits, which must not be taken for a part of it.
std::string WithSlack(const std::string& text) { return text + std::string(kPackingSlack, '7'); }

Flow Packed(uint64_t total, const std::string& row) {
  const std::string padded = WithSlack(row);
  std::string packed(MaxPackedBytes(row) + kPackingSlack, '\xFF');
  const char* const end = PackRow(PackTotal(packed.data(), total), {padded.data(), row.size()});
  packed.resize(static_cast<size_t>(end - packed.data()));
  EXPECT_LE(packed.size(), MaxPackedBytes(row));
  return {total, row, packed};
}

void ExpectReadBackAndInOrder(std::vector<Flow> flows) {
  for (const Flow& flow : flows) {
    const std::string padded = WithSlack(flow.packed);
    std::string_view bytes(padded.data(), flow.packed.size());
    ASSERT_EQ(TakeTotal(bytes), flow.total);
    std::string row(MaxUnpackedBytes(bytes) + kPackingSlack, '\0');
    row.resize(static_cast<size_t>(UnpackRow(row.data(), bytes) - row.data()));
    ASSERT_EQ(row, flow.row);
  }
  std::ranges::sort(flows, {}, &Flow::packed);
  EXPECT_TRUE(std::ranges::is_sorted(flows, [](const Flow& a, const Flow& b) {
    return std::tie(b.total, a.row) < std::tie(a.total, b.row);
  }));
}

TEST(PackedFlow, TotalsOfEverySizeDescend) {
  std::mt19937_64 random(1);
  std::vector<Flow> flows;
  for (int bits = 0; bits < 63; ++bits) {
    const uint64_t least = uint64_t{1} << bits;
    for (const uint64_t total : {least - 1, least, least + random() % least, least + (least - 1)}) {
      for (const char* phone : {"0", "9", "\x01", "\xFF"}) {
        flows.push_back(Packed(total, phone + ("\t0\t" + std::to_string(total))));
      }
    }
  }
  ExpectReadBackAndInOrder(flows);
}

TEST(PackedFlow, RowsOfOneTotalAreInByteOrder) {
  const std::string others("\0\x01\x08\n +-/:a\x80\xFF", 12);
  std::mt19937_64 random(2);
  std::vector<Flow> flows;
  for (int i = 0; i < 20000; ++i) {
    // Phones start alike, so that they differ at every place and in every way.
    std::string row(random() % 70, '5');
    for (size_t left = 1 + random() % 3; left != 0; --left) {
      row += random() % 3 == 0 ? others[random() % others.size()] : "059"[random() % 3];
    }
    const uint64_t up = random() % 121;
    flows.push_back(Packed(120, row + "\t" + std::to_string(up) + "\t" + std::to_string(120 - up)));
  }
  ExpectReadBackAndInOrder(flows);
}

TEST(PackedFlow, DigitsTakeHalfAByteEach) {
  EXPECT_EQ(Packed(27162, "13726230503\t2481\t24681").packed.size(), 3 + 12);
}

}  // namespace
}  // namespace millrace
