#include <cmath>
#include <limits>
#include <map>

#include <gmock/gmock.h>

#include "sim/packed_numbers.hpp"
#include "sim/packed_texts.hpp"
#include "sim/random.hpp"

namespace tenantsim {
namespace {

TEST(PackedNumbers, ReturnsWhatAVectorDoesAtEveryWidth) {
  for (unsigned bits = 0; bits <= 64; ++bits) {
    Random random(1, "packed numbers", bits);
    const std::uint64_t base = random.next();
    std::vector<std::int64_t> plain(random.below(4 * kRowsInPackedBlock) + kRowsInPackedBlock);
    for (std::int64_t& value : plain)
      value = static_cast<std::int64_t>(base + (bits == 0 ? 0 : random.next() >> (64 - bits)));
    PackedIntegers in_parts;
    in_parts.append_bits(std::span(plain).first(kRowsInPackedBlock));
    in_parts.append_bits(std::span(plain).subspan(kRowsInPackedBlock));
    for (const PackedIntegers& packed : {PackedIntegers(plain), in_parts}) {
      EXPECT_TRUE(std::ranges::equal(packed, plain)) << bits;
      std::vector<std::int64_t> unpacked(packed.size());
      packed.unpack(unpacked.data());
      EXPECT_EQ(unpacked, plain) << bits;
      EXPECT_EQ(packed.is_constant(), bits == 0) << bits;
    }
  }
}

TEST(PackedNumbers, KeepsTheBitsOfRealNumbers) {
  PackedNumbers<double> packed(std::vector(2 * kRowsInPackedBlock, std::numeric_limits<double>::quiet_NaN()));
  EXPECT_TRUE(packed.is_constant());
  for (std::size_t i = 0; i < kRowsInPackedBlock; ++i) packed.push_back(-0.0);
  EXPECT_FALSE(packed.is_constant());
  EXPECT_TRUE(std::isnan(packed[2 * kRowsInPackedBlock - 1]));
  EXPECT_TRUE(std::signbit(packed[2 * kRowsInPackedBlock]));
}

TEST(PackedTexts, NumbersEachDistinctTextOnce) {
  PackedTexts packed;
  std::map<std::string, std::size_t> plain;
  Random random(1, "packed texts", 0);
  for (int i = 0; i < 3000; ++i) {
    const std::string text = std::to_string(random.below(700)).substr(random.below(2));
    const std::size_t expected = plain.try_emplace(text, plain.size()).first->second;
    ASSERT_EQ(packed.find_or_add(text), expected);
    ASSERT_EQ(packed[expected], text);
  }
  EXPECT_EQ(packed.size(), plain.size());
}

}  // namespace
}  // namespace tenantsim
