// Parse time against the size of a description, up to the limit. It is linear
// if bytes_per_second holds up as N, the size in KiB, grows.
//
//   keys_N      One section of many keys.
//   sections_N  Many sections of one key.
//   line_N      One intrinsic with many items, on one line.
//   refuse_N    A text past the limit; refuse_file_N, a file.
//
// The baseline `unchecked` puts each key, and each item of an intrinsic, into a
// hash map, and checks nothing.

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"
#include "strake/platform/platform_info.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kLimitKib = PlatformInfo::kMaxTextBytes >> 10;

// A description is `head`, and then pieces for as long as they fit.
struct Shape {
  std::string_view name;
  std::string_view head;
  std::string (*piece)(int index);
};

constexpr Shape kShapes[] = {
    {"keys", "[Buffers]\n",
     [](int i) { return absl::StrCat("buffer_", i, "_size=65536\n"); }},
    {"sections", "",
     [](int i) { return absl::StrCat("[Core", i, "]\nub_size=65536\n"); }},
    {"line", "[AICoreintrinsicDtypeMap]\n0=Intrinsic_vconv|f16",
     [](int i) { return absl::StrCat(",f16_to_", i); }},
};

// The last line shows whether a reader got to the end.
std::string MakeText(const Shape& shape, int64_t bytes) {
  constexpr std::string_view kTail = "\n[version]\nSoC_version=Demo\n";
  std::string text(shape.head);
  for (int i = 0;; ++i) {
    const std::string piece = shape.piece(i);
    if (std::ssize(text) + std::ssize(piece) + std::ssize(kTail) > bytes) break;
    text += piece;
  }
  return text.append(kTail);
}

// Each reader returns the SoC's name.
std::string ReadWithStrake(std::string_view text) {
  const absl::StatusOr<PlatformInfo> platform = PlatformInfo::Parse(text);
  return platform.ok() ? platform->name() : "";
}

std::string ReadUnchecked(std::string_view text) {
  absl::flat_hash_map<std::string, std::string> values;
  std::string_view section;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (line.starts_with('[')) {
      section = line;
    } else if (const size_t bar = line.find('|'); bar != line.npos) {
      for (const std::string_view item :
           absl::StrSplit(line.substr(bar + 1), ',')) {
        values.try_emplace(item);
      }
    } else if (const size_t equals = line.find('='); equals != line.npos) {
      values.emplace(absl::StrCat(section, line.substr(0, equals)),
                     line.substr(equals + 1));
    }
  }
  return values["[version]SoC_version"];
}

void RegisterReader(std::string_view contender,
                    std::string (*read)(std::string_view)) {
  for (const Shape& shape : kShapes) {
    for (int64_t kib = 32; kib <= kLimitKib; kib *= 8) {
      const auto run = [=](benchmark::State& state) {
        const std::string text = MakeText(shape, kib << 10);
        for ([[maybe_unused]] auto iteration : state) {
          if (read(text) != "Demo") {
            state.SkipWithError("the SoC's name was not read");
            break;
          }
        }
        state.SetBytesProcessed(state.iterations() * std::ssize(text));
      };
      RegisterContender(absl::StrCat(shape.name, "_", kib), contender, 1, run);
    }
  }
}

template <typename Read>
void TimeRefusal(benchmark::State& state, Read read) {
  for ([[maybe_unused]] auto iteration : state) {
    if (!absl::IsResourceExhausted(read().status())) {
      state.SkipWithError("it was not refused for its size");
      break;
    }
  }
}

void RefuseText(benchmark::State& state, int64_t kib) {
  const std::string text(kib << 10, ' ');
  TimeRefusal(state, [&] { return PlatformInfo::Parse(text); });
}

void RefuseFile(benchmark::State& state, int64_t kib) {
  const fs::path file =
      fs::temp_directory_path() / absl::StrCat("strake-", getpid(), ".ini");
  std::ofstream(file).close();
  fs::resize_file(file, kib << 10);  // Sparse, so it takes no room.
  TimeRefusal(state, [&] { return PlatformInfo::Load(file); });
  fs::remove(file);
}

void RegisterRefusal(std::string_view family, int64_t kib,
                     void (*refuse)(benchmark::State&, int64_t kib)) {
  RegisterContender(absl::StrCat(family, "_", kib), "strake", 1,
                    [=](benchmark::State& state) { refuse(state, kib); });
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  strake::RegisterReader("strake", strake::ReadWithStrake);
  strake::RegisterReader("unchecked", strake::ReadUnchecked);
  strake::RegisterRefusal("refuse", strake::kLimitKib + 1, strake::RefuseText);
  strake::RegisterRefusal("refuse_file", 1 << 20, strake::RefuseFile);
  return strake::RunComparison(argc, argv);
}
