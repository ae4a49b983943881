// Reorders within one type equal oneDNN's byte for byte, padding included.

#include <cstddef>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "oneapi/dnnl/dnnl.hpp"
#include "oneapi/dnnl/dnnl_debug.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

struct Side {
  Side(DType dtype, Type type, const dnnl::memory::dims& dims, Tag tag)
      : layout(*Layout::FromTag(
            dtype, dims,
            dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag)))),
        desc(dims, type, tag),
        bytes(desc.get_size(), std::byte{0x5A}) {}

  Layout layout;
  dnnl::memory::desc desc;
  std::vector<std::byte> bytes;
};

void ReorderWithOneDnn(Side& from, Side& to) {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  dnnl::memory source(from.desc, engine, from.bytes.data());
  dnnl::memory destination(to.desc, engine, to.bytes.data());
  dnnl::reorder(source, destination).execute(stream, source, destination);
  stream.wait();
}

TEST(CopyPlanOneDnnTest, ReordersAlikeBetweenEveryPairOfTags) {
  using enum dnnl::memory::format_tag;
  const std::vector<Tag> tags = {nchw,        nhwc,        chwn,    hwio,
                                 nChw4c,      nChw8c,      nChw16c, OIhw16i16o,
                                 OIhw4i16o4i, OIhw8i16o2i, Ohwi16o, OIhw8o8i,
                                 NChw16n16c};
  const std::vector<std::pair<DType, Type>> types = {{DType::kU8, Type::u8},
                                                     {DType::kBF16, Type::bf16},
                                                     {DType::kF32, Type::f32}};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto up_to = [&](int64_t limit) {
    return 1 + static_cast<int64_t>(random() % limit);
  };
  for (const Tag from_tag : tags) {
    for (const Tag to_tag : tags) {
      const auto [dtype, type] = types[random() % types.size()];
      const dnnl::memory::dims dims = {up_to(40), up_to(70), up_to(5),
                                       up_to(9)};
      // Bytes that are ordinary numbers in every type; oneDNN pads the source.
      Side plain(dtype, type, dims, nchw);
      for (std::byte& byte : plain.bytes) byte = std::byte(up_to(100));
      Side from(dtype, type, dims, from_tag);
      ReorderWithOneDnn(plain, from);

      Side theirs(dtype, type, dims, to_tag);
      Side ours = theirs;
      ReorderWithOneDnn(from, theirs);
      STRAKE_ASSERT_OK(CopyPlan::Create(from.layout, ours.layout)
                           ->Run(from.bytes, ours.bytes));
      EXPECT_TRUE(ours.bytes == theirs.bytes)
          << from.layout << " to " << ours.layout;
    }
  }
}

}  // namespace
}  // namespace strake
