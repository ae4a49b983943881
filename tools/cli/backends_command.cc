// Each plugin is loaded in a process of its own. So one that crashes or hangs
// is one more failure in the list, and what a driver prints stays out of it.

#include "strake/tools/cli/backends_command.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"
#include "strake/backends/backend.h"
#include "strake/backends/default_loader.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"
#include "strake/tools/cli/child_process.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr absl::Duration kPatience = absl::Seconds(30);

struct Flags {
  bool json = false;
  std::vector<std::string> plugin_path;
  std::optional<std::string> platform;
};

struct Finding {
  std::string name;
  std::optional<std::string> file;  // Empty for a backend that is linked in.
  absl::StatusOr<std::shared_ptr<Backend>> backend;
};

std::string_view MemoryKindName(const Device& device) {
  const MemoryKind kind = device.memory()->kind();
  if (kind == MemoryKind::kHost) return "host";
  return kind == MemoryKind::kShared ? "shared" : "device";
}

void Print(const Finding& found, std::ostream& out) {
  out << Printable(found.name);
  if (!found.backend.ok()) {
    out << " failed to load\n";
    for (const std::string_view line :
         absl::StrSplit(found.backend.status().message(), '\n')) {
      out << "  " << Printable(line) << "\n";
    }
    return;
  }
  const Backend& backend = **found.backend;
  if (!backend.version().empty()) out << " " << Printable(backend.version());
  out << " (" << Printable(found.file.value_or("linked in")) << ")\n";
  int index = 0;
  for (const std::shared_ptr<Device>& device : backend.devices()) {
    const DeviceInfo& info = device->info();
    out << "  " << index++ << ": " << Printable(info.name) << "; ";
    if (!info.driver.empty()) {
      out << "driver " << Printable(info.driver) << "; ";
    }
    if (info.memory_bytes > 0) {
      out << FormatByteSize(info.memory_bytes) << " of ";
    }
    out << MemoryKindName(*device) << " memory; "
        << (info.asynchronous ? "asynchronous" : "synchronous") << "\n";
  }
}

Json ToJson(const Finding& found) {
  Json json = {{"name", found.name},
               {"file", found.file ? Json(*found.file) : Json()},
               {"version", nullptr},
               {"devices", Json::array()},
               {"error", nullptr}};
  if (!found.backend.ok()) {
    json["error"] = found.backend.status().message();
    return json;
  }
  const Backend& backend = **found.backend;
  json["version"] = backend.version();
  for (const std::shared_ptr<Device>& device : backend.devices()) {
    const DeviceInfo& info = device->info();
    json["devices"].push_back({{"name", info.name},
                               {"driver", info.driver},
                               {"memory", MemoryKindName(*device)},
                               {"memory_bytes", info.memory_bytes},
                               {"asynchronous", info.asynchronous}});
  }
  return json;
}

std::string Describe(const Finding& found, const Flags& flags) {
  if (flags.json) {
    return ToJson(found).dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  std::ostringstream text;
  Print(found, text);
  return text.str();
}

std::string TryInChild(const InstalledPlugin& plugin, BackendLoader& loader,
                       const BackendOptions& options, const Flags& flags) {
  const auto load = [&](const ParentLink& parent) {
    parent.Step("starting");
    // By name, a file that `builtin` hides would seem to have loaded.
    const std::string text = Describe(
        {plugin.name, plugin.file,
         loader.Get(plugin.name).ok() ? loader.LoadFile(plugin.file, options)
                                      : loader.Load(plugin.name, options)},
        flags);
    parent.Step("shutting down");
    loader.Unload(plugin.name).IgnoreError();  // It may not have loaded.
    parent.Finish(text);
  };
  absl::StatusOr<std::string> text = RunInChild(load, kPatience);
  if (text.ok()) return *std::move(text);
  return Describe({plugin.name, plugin.file,
                   WithContext(text.status(), plugin.file.string())},
                  flags);
}

absl::Status ListBackends(const Flags& flags, std::ostream& out) {
  // The loader would pass over a folder that was mistyped.
  for (const std::string& folder : flags.plugin_path) {
    std::error_code error;
    const std::filesystem::directory_iterator entries(folder, error);
    if (error) return absl::ErrnoToStatus(error.value(), folder);
  }
  BackendOptions options;
  if (flags.platform) {
    STRAKE_ASSIGN_OR_RETURN(options.platform,
                            PlatformInfo::Load(*flags.platform));
  }

  Json json = Json::array();
  const auto report = [&](const std::string& text) {
    if (flags.json) return json.push_back(Json::parse(text));
    out << text << std::flush;  // The next plugin's driver may be slow.
  };
  DefaultLoader loader({.search_path = PluginSearchPath(flags.plugin_path)});
  report(Describe({loader.builtin()->name(), std::nullopt, loader.builtin()},
                  flags));
  for (const InstalledPlugin& plugin : loader.FindInstalled()) {
    report(TryInChild(plugin, loader, options, flags));
  }
  if (flags.json) out << json.dump(2) << "\n";
  return absl::OkStatus();
}

}  // namespace

Command BackendsCommand() {
  auto flags = std::make_shared<Flags>();
  return {
      .name = "backends",
      .summary = "Lists the backends, their devices, and why any fail to load.",
      .example = "strake backends --plugin-path build",
      .arguments = {{"--json", "Print JSON.", &flags->json},
                    {"--plugin-path DIR", "Look for plugins here first.",
                     &flags->plugin_path},
                    {"--platform FILE", "The description to give each plugin.",
                     &flags->platform}},
      .run = [flags](Console& console) {
        return ListBackends(*flags, console.out);
      }};
}

}  // namespace strake::cli
