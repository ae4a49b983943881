#include "gtest/gtest.h"
#include "strake/platform/testing/subprocess.h"

namespace strake {
namespace {

// The last tokens are 38 and 39, the fourth on each sequence's second page.
TEST(PagedCacheTest, EachSequenceGetsItsOwnKeysBack) {
  const ProcessResult result = RunProcess({"examples/paged_cache"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.out, R"(sequence 0 ends in slot 35 with 4826
sequence 1 ends in slot 51 with 4953
)");
}

}  // namespace
}  // namespace strake
