#include "strake/backends/default_loader.h"

#include "strake/platform/testing/status.h"

namespace strake {
namespace {

// Tests are linked statically, with no special flags.
TEST(DefaultLoaderTest, HoldsBuiltinAndNothingElse) {
  DefaultLoader loader;
  EXPECT_THAT(loader.List(), testing::ElementsAre(loader.builtin()));
  EXPECT_EQ(loader.Load("builtin").value(), loader.builtin());
}

}  // namespace
}  // namespace strake
