// What keeps the plugins of each released version working. If one of these
// fails, change the header and not the test, or take a new major version.

#include "strake/backends/plugin_abi.h"

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

template <typename Struct>
struct Field {
  template <typename T>
  Field(T Struct::* member, size_t pinned) : pinned_offset(pinned) {
    const Struct value = {};
    offset = reinterpret_cast<const char*>(&(value.*member)) -
             reinterpret_cast<const char*>(&value);
  }

  size_t offset;
  size_t pinned_offset;
};

template <typename Struct>
void Pin(size_t least_size, std::initializer_list<Field<Struct>> fields) {
  SCOPED_TRACE(__PRETTY_FUNCTION__);  // It names the struct.
  EXPECT_GE(sizeof(Struct), least_size);
  for (const auto& field : fields) EXPECT_EQ(field.offset, field.pinned_offset);
}

TEST(PluginAbiTest, FieldsKeepTheirOffsets) {
  if (sizeof(void*) != 8) GTEST_SKIP() << "these are the 64-bit offsets";
  // These lie in arrays, so they cannot grow.
  EXPECT_EQ(sizeof(StrakeBlock), 24);
  EXPECT_EQ(sizeof(StrakeCopyLoop), 24);
  EXPECT_EQ(sizeof(StrakeCopyNest), 48);
  {
    using S = StrakeError;
    Pin<S>(32, {{&S::struct_size, 0},
                {&S::message, 8},
                {&S::message_capacity, 16},
                {&S::add_detail, 24}});
  }
  {
    using S = StrakeBlock;
    Pin<S>(24, {{&S::axis, 0}, {&S::size, 8}, {&S::stride, 16}});
  }
  {
    using S = StrakeLayout;
    Pin<S>(80, {{&S::struct_size, 0},
                {&S::kind, 8},
                {&S::dtype, 12},
                {&S::rank, 16},
                {&S::dims, 24},
                {&S::strides, 32},
                {&S::block_count, 40},
                {&S::blocks, 48},
                {&S::byte_size, 56},
                {&S::opaque_data, 64},
                {&S::opaque_size, 72}});
  }
  {
    using S = StrakeAttribute;
    Pin<S>(56, {{&S::struct_size, 0},
                {&S::name, 8},
                {&S::kind, 16},
                {&S::count, 24},
                {&S::integers, 32},
                {&S::reals, 40},
                {&S::strings, 48}});
  }
  {
    using S = StrakeOperand;
    Pin<S>(24, {{&S::struct_size, 0}, {&S::layout, 8}, {&S::flags, 16}});
  }
  {
    using S = StrakeOp;
    Pin<S>(56, {{&S::struct_size, 0},
                {&S::name, 8},
                {&S::attribute_count, 16},
                {&S::attributes, 24},
                {&S::input_count, 32},
                {&S::output_count, 40},
                {&S::operands, 48},
                {&S::subgraph, 56}});
  }
  {
    using S = StrakeValue;
    Pin<S>(32, {{&S::struct_size, 0},
                {&S::layout, 8},
                {&S::data, 16},
                {&S::flags, 24}});
  }
  {
    using S = StrakeNode;
    Pin<S>(40, {{&S::struct_size, 0},
                {&S::op, 8},
                {&S::input_count, 16},
                {&S::output_count, 24},
                {&S::operands, 32}});
  }
  {
    using S = StrakeSubgraph;
    Pin<S>(40, {{&S::struct_size, 0},
                {&S::value_count, 8},
                {&S::values, 16},
                {&S::node_count, 24},
                {&S::nodes, 32}});
  }
  {
    using S = StrakeClaims;
    Pin<S>(16, {{&S::struct_size, 0}, {&S::claim, 8}});
  }
  {
    using S = StrakeLayoutChoice;
    Pin<S>(24, {{&S::struct_size, 0}, {&S::choose, 8}, {&S::choose_tag, 16}});
  }
  {
    using S = StrakeKernelSpec;
    Pin<S>(48, {{&S::struct_size, 0},
                {&S::op, 8},
                {&S::name, 16},
                {&S::source, 24},
                {&S::source_size, 32},
                {&S::options, 40}});
  }
  {
    using S = StrakeBinary;
    Pin<S>(24, {{&S::struct_size, 0}, {&S::append, 8}, {&S::flags, 16}});
  }
  {
    using S = StrakeKernel;
    Pin<S>(40, {{&S::struct_size, 0},
                {&S::handle, 8},
                {&S::scratch_bytes, 16},
                {&S::description, 24},
                {&S::flags, 32}});
  }
  {
    using S = StrakeArgument;
    Pin<S>(64, {{&S::struct_size, 0},
                {&S::kind, 8},
                {&S::access, 12},
                {&S::buffer, 16},
                {&S::byte_offset, 24},
                {&S::layout, 32},
                {&S::value, 40},
                {&S::value_size, 48},
                {&S::dtype, 56}});
  }
  {
    using S = StrakeLaunch;
    Pin<S>(72, {{&S::struct_size, 0},
                {&S::kernel, 8},
                {&S::queue, 16},
                {&S::argument_count, 24},
                {&S::arguments, 32},
                {&S::scratch, 40},
                {&S::work_rank, 48},
                {&S::work_size, 56},
                {&S::group_size, 64}});
  }
  {
    using S = StrakeQueues;
    Pin<S>(48, {{&S::struct_size, 0},
                {&S::create_queue, 8},
                {&S::destroy_queue, 16},
                {&S::wait_event, 24},
                {&S::release_event, 32},
                {&S::queue_wait, 40},
                {&S::event_times, 48},
                {&S::native_queue, 56},
                {&S::native_event, 64},
                {&S::peer_abilities, 72}});
  }
  {
    using S = StrakeImport;
    Pin<S>(40, {{&S::struct_size, 0},
                {&S::kind, 8},
                {&S::file_descriptor, 12},
                {&S::pointer, 16},
                {&S::byte_size, 24},
                {&S::flags, 32}});
  }
  {
    using S = StrakeMemory;
    Pin<S>(112, {{&S::struct_size, 0},
                 {&S::line_bytes, 8},
                 {&S::allocate, 16},
                 {&S::free, 24},
                 {&S::import_memory, 32},
                 {&S::device_address, 40},
                 {&S::begin_host_access, 48},
                 {&S::end_host_access, 56},
                 {&S::write_back, 64},
                 {&S::invalidate, 72},
                 {&S::upload, 80},
                 {&S::download, 88},
                 {&S::copy, 96},
                 {&S::flags, 104},
                 {&S::allocate_pinned, 112},
                 {&S::free_pinned, 120}});
  }
  {
    using S = StrakeCopyLoop;
    Pin<S>(24, {{&S::count, 0}, {&S::from_stride, 8}, {&S::to_stride, 16}});
  }
  {
    using S = StrakeCopyNest;
    Pin<S>(48, {{&S::from_offset, 0},
                {&S::to_offset, 8},
                {&S::run_bytes, 16},
                {&S::loop_count, 24},
                {&S::loops, 32},
                {&S::fill, 40}});
  }
  {
    using S = StrakeTransfer;
    Pin<S>(64, {{&S::struct_size, 0},
                {&S::queue, 8},
                {&S::from_device, 16},
                {&S::from, 24},
                {&S::to_device, 32},
                {&S::to, 40},
                {&S::nest_count, 48},
                {&S::nests, 56}});
  }
  {
    using S = StrakeEngine;
    Pin<S>(56, {{&S::struct_size, 0},
                {&S::start_transfer, 8},
                {&S::max_loops, 16},
                {&S::flags, 20},
                {&S::max_count, 24},
                {&S::max_run_bytes, 32},
                {&S::max_stride, 40},
                {&S::alignment, 48}});
  }
  {
    using S = StrakeDevice;
    Pin<S>(56, {{&S::struct_size, 0},
                {&S::handle, 8},
                {&S::name, 16},
                {&S::driver, 24},
                {&S::memory_bytes, 32},
                {&S::memory, 40},
                {&S::queues, 48},
                {&S::engine, 56},
                {&S::choose_claims, 64}});
  }
  {
    using S = StrakeHost;
    Pin<S>(40, {{&S::struct_size, 0},
                {&S::abi_major, 8},
                {&S::abi_minor, 12},
                {&S::concurrency, 16},
                {&S::parallel_for, 24},
                {&S::platform_value, 32}});
  }
  {
    using S = StrakeOption;
    Pin<S>(24, {{&S::struct_size, 0}, {&S::key, 8}, {&S::value, 16}});
  }
  {
    using S = StrakeCreateInfo;
    Pin<S>(56, {{&S::struct_size, 0},
                {&S::host, 8},
                {&S::platform, 16},
                {&S::core_type, 24},
                {&S::core_count, 28},
                {&S::l1_fusion, 32},
                {&S::option_count, 40},
                {&S::options, 48}});
  }
  {
    using S = StrakePlugin;
    Pin<S>(104, {{&S::struct_size, 0},
                 {&S::abi_major, 8},
                 {&S::abi_minor, 12},
                 {&S::name, 16},
                 {&S::version, 24},
                 {&S::create, 32},
                 {&S::destroy, 40},
                 {&S::load_kernel, 48},
                 {&S::launch, 56},
                 {&S::unload_kernel, 64},
                 {&S::get_device, 72},
                 {&S::find_extension, 80},
                 {&S::choose_layouts, 88},
                 {&S::compile, 96},
                 {&S::get_schema, 104}});
  }
  {
    using S = StrakeAttributeRule;
    Pin<S>(24, {{&S::struct_size, 0},
                {&S::name, 8},
                {&S::kind, 16},
                {&S::required, 20}});
  }
  {
    using S = StrakeOutputTypes;
    Pin<S>(16, {{&S::struct_size, 0}, {&S::add, 8}});
  }
  {
    using S = StrakeSchema;
    Pin<S>(64, {{&S::struct_size, 0},
                {&S::name, 8},
                {&S::min_inputs, 16},
                {&S::max_inputs, 24},
                {&S::max_outputs, 32},
                {&S::attribute_count, 40},
                {&S::attributes, 48},
                {&S::infer, 56}});
  }
}

// A header's macros, constants, fields and parameters, without spaces.
std::vector<std::string> DeclarationsIn(const char* header) {
  const std::string text = ReadFile(header, 1 << 20).value();
  std::string code;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StrContains(line, "#define STRAKE_ABI_MINOR")) continue;
    code += line.substr(0, line.find("//"));
    if (line.starts_with('#')) code += ';';
  }
  std::erase(code, ' ');
  return absl::StrSplit(code, absl::ByAnyChar(",;{}"), absl::SkipEmpty());
}

TEST(PluginAbiTest, TheHeaderHasOnlyGrownSinceEachRelease) {
  const auto current = DeclarationsIn("backends/plugin_abi.h");
  for (const char* header : {"backends/testing/abi_1_0/plugin_abi.h",
                             "backends/testing/abi_1_1/plugin_abi.h"}) {
    SCOPED_TRACE(header);
    const auto released = DeclarationsIn(header);
    ASSERT_THAT(released, testing::Contains("STRAKE_DTYPE_F32=16"));
    auto next = current.begin();
    for (const std::string& declaration : released) {
      next = std::find(next, current.end(), declaration);
      ASSERT_TRUE(next != current.end()) << declaration << " has changed";
      ++next;
    }
  }
}

// A plugin could not tell which of two headers of one version its host has.
TEST(PluginAbiTest, TheHeaderGrowsOnlyWithANewMinorVersion) {
  const bool is_as_released =
      DeclarationsIn("backends/plugin_abi.h") ==
      DeclarationsIn("backends/testing/abi_1_1/plugin_abi.h");
  EXPECT_EQ(STRAKE_ABI_MINOR, is_as_released ? 1 : 2);
}

TEST(PluginAbiTest, RunsAPluginBuiltFromTheReleasedHeader) {
  const TempDir folder;
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const auto backend,
      BackendLoader().LoadFile(
          "backends/testing/libstrake_one.so",
          {.settings = {{"journal", folder.path() / "journal"}}}));
  const Device& device = *backend->devices()[0];
  const auto kernel = device.LoadKernel({.name = "k"}, {}).value();
  const Tensor tensor =
      Tensor::Allocate(device.memory(), *Layout::Parse("f32[2x3] ba")).value();
  STRAKE_EXPECT_OK(device.CreateQueue().value()->Run(
      kernel, {Argument::In(tensor), Argument::Scalar(7)}, {.work_size = {5}}));
  EXPECT_THAT(folder.Read("journal"),
              testing::HasSubstr("launch dtype 16, dim 3, stride 2, scalar 7, "
                                 "work 5;release_event;"));
}

}  // namespace
}  // namespace strake
