// A plugin's identity is the address of its table: the dynamic linker maps a
// file once, by whatever path or link it is opened.

#include "strake/backends/loader.h"

#include <dlfcn.h>

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "strake/backends/backend.h"
#include "strake/backends/internal/adapter/plugin_table.h"
#include "strake/backends/internal/shared_library.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFilePrefix = "libstrake_";
constexpr std::string_view kFileSuffix = ".so";
constexpr const char* kEntryName = "strake_plugin_entry";

// dlopen() would look for a bare name on the system's path instead.
absl::StatusOr<fs::path> Absolute(const fs::path& path) {
  if (path.empty()) return absl::InvalidArgumentError("the path is empty");
  std::error_code error;
  fs::path absolute = fs::absolute(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), path.string());
  return absolute;
}

// A dangling link counts, so that it is reported rather than passed over.
bool IsPresent(const fs::path& file) {
  std::error_code error;
  return fs::exists(fs::symlink_status(file, error));
}

struct OpenPlugin {
  std::shared_ptr<void> library;
  StrakePluginEntry entry_point;
};

absl::StatusOr<OpenPlugin> Open(const fs::path& file) {
  STRAKE_ASSIGN_OR_RETURN(std::shared_ptr<void> library,
                          OpenSharedLibrary(file));
  void* symbol = dlsym(library.get(), kEntryName);
  if (symbol == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(
        file.string(), ": not a Strake plugin: it exports no ", kEntryName));
  }
  return OpenPlugin{std::move(library),
                    reinterpret_cast<StrakePluginEntry>(symbol)};
}

}  // namespace

struct BackendLoader::Entry {
  std::shared_ptr<Backend> backend;
  std::string origin;
  const StrakePlugin* table = nullptr;  // Null if it came from Add().
  BackendOptions options;               // Resolved.

  absl::StatusOr<std::shared_ptr<Backend>> Reuse(
      const BackendOptions& wanted) const {
    if (table == nullptr) return backend;
    STRAKE_ASSIGN_OR_RETURN(const BackendOptions resolved, wanted.Resolve());
    if (wanted.observer != nullptr && wanted.observer != options.observer) {
      return absl::FailedPreconditionError(absl::StrCat(
          backend->name(), " is already loaded without this observer"));
    }
    if (resolved.fingerprint() == options.fingerprint()) return backend;
    return absl::FailedPreconditionError(
        absl::StrCat(backend->name(), " is already loaded with other options (",
                     options.ToString(), ", not ", resolved.ToString(), ")"));
  }

  absl::Status Clash() const {
    return absl::AlreadyExistsError(absl::StrCat(
        "the name ", backend->name(), " is taken by a backend from ", origin));
  }
};

BackendLoader::BackendLoader(LoaderOptions options)
    : options_{.parallel_for = std::move(options.parallel_for)} {
  for (const fs::path& folder : options.search_path) {
    if (absl::StatusOr<fs::path> absolute = Absolute(folder); absolute.ok()) {
      options_.search_path.push_back(*std::move(absolute));
    }
  }
}

BackendLoader::~BackendLoader() = default;

absl::StatusOr<std::shared_ptr<Backend>> BackendLoader::Load(
    std::string_view name, const BackendOptions& options) {
  if (const auto loaded = Find(name)) return loaded->Reuse(options);
  STRAKE_RETURN_IF_ERROR(adapter::CheckBackendName(name));
  const std::string file_name = absl::StrCat(kFilePrefix, name, kFileSuffix);
  for (const fs::path& folder : options_.search_path) {
    const fs::path file = folder / file_name;
    if (!IsPresent(file)) continue;
    STRAKE_ASSIGN_OR_RETURN(const OpenPlugin plugin, Open(file));
    return Start(plugin.entry_point, plugin.library, file, name, options);
  }
  const auto append_path = [](std::string* text, const fs::path& folder) {
    text->append(folder);
  };
  return absl::NotFoundError(absl::StrCat(
      "backend ", name, " not found: no ", file_name, " in ",
      options_.search_path.empty()
          ? "the search path, which is empty"
          : absl::StrJoin(options_.search_path, ", ", append_path)));
}

absl::StatusOr<std::shared_ptr<Backend>> BackendLoader::LoadFile(
    const fs::path& file, const BackendOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(const fs::path absolute, Absolute(file));
  STRAKE_ASSIGN_OR_RETURN(const OpenPlugin plugin, Open(absolute));
  return Start(plugin.entry_point, plugin.library, absolute, "", options);
}

absl::StatusOr<std::shared_ptr<Backend>> BackendLoader::LoadLinked(
    StrakePluginEntry entry, const BackendOptions& options) {
  if (entry == nullptr) {
    return absl::InvalidArgumentError("the plugin's entry point is null");
  }
  return Start(entry, nullptr, "a linked plugin", "", options);
}

absl::StatusOr<std::shared_ptr<Backend>> BackendLoader::Start(
    StrakePluginEntry entry_point, const std::shared_ptr<void>& library,
    const std::string& origin, std::string_view expected_name,
    const BackendOptions& options) {
  const StrakePlugin* table = entry_point(STRAKE_ABI_MAJOR, STRAKE_ABI_MINOR);
  if (table == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat(origin, ": the plugin does not work with ABI version ",
                     STRAKE_ABI_MAJOR, ".", STRAKE_ABI_MINOR));
  }
  const absl::StatusOr<StrakePlugin> checked = adapter::ReadPluginTable(*table);
  if (!checked.ok()) return WithContext(checked.status(), origin);
  const std::string name = checked->name;
  if (!expected_name.empty() && name != expected_name) {
    return absl::FailedPreconditionError(absl::StrCat(
        origin, ": the plugin is called ", name, ", expected ", expected_name));
  }

  const std::lock_guard turn(load_mutex_);
  if (const auto loaded = Find(name)) {
    if (loaded->table == table) return loaded->Reuse(options);
    return WithContext(loaded->Clash(), origin);
  }
  STRAKE_ASSIGN_OR_RETURN(BackendOptions resolved, options.Resolve());
  absl::StatusOr<std::shared_ptr<Backend>> backend =
      CreatePluginBackend(*table, resolved, options_.parallel_for, library);
  if (!backend.ok()) return WithContext(backend.status(), origin);
  Insert({*backend, origin, table, std::move(resolved)});
  return backend;
}

absl::Status BackendLoader::Add(std::shared_ptr<Backend> backend) {
  if (backend == nullptr || backend->devices().empty() ||
      backend->devices()[0] == nullptr) {
    return absl::InvalidArgumentError("the backend is null or has no device");
  }
  STRAKE_RETURN_IF_ERROR(adapter::CheckBackendName(backend->name()));
  const std::lock_guard turn(load_mutex_);
  if (const auto loaded = Find(backend->name())) {
    return loaded->backend == backend ? absl::OkStatus() : loaded->Clash();
  }
  Insert({std::move(backend), "this program"});
  return absl::OkStatus();
}

void BackendLoader::Insert(Entry entry) {
  auto shared = std::make_shared<const Entry>(std::move(entry));
  const std::lock_guard lock(entries_mutex_);
  entries_.emplace(shared->backend->name(), shared);
}

std::shared_ptr<const BackendLoader::Entry> BackendLoader::Find(
    std::string_view name) const {
  const std::lock_guard lock(entries_mutex_);
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : found->second;
}

absl::Status BackendLoader::NotLoaded(std::string_view name) const {
  std::vector<std::string> names;
  for (const std::shared_ptr<Backend>& backend : List()) {
    names.push_back(backend->name());
  }
  return absl::NotFoundError(
      absl::StrCat("backend ", name, " is not loaded; loaded: ",
                   names.empty() ? "none" : absl::StrJoin(names, ", ")));
}

absl::StatusOr<std::shared_ptr<Backend>> BackendLoader::Get(
    std::string_view name) const {
  if (const auto loaded = Find(name)) return loaded->backend;
  return NotLoaded(name);
}

std::vector<std::shared_ptr<Backend>> BackendLoader::List() const {
  const std::lock_guard lock(entries_mutex_);
  std::vector<std::shared_ptr<Backend>> backends;
  backends.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) backends.push_back(entry->backend);
  return backends;
}

size_t BackendLoader::size() const {
  const std::lock_guard lock(entries_mutex_);
  return entries_.size();
}

absl::Status BackendLoader::Unload(std::string_view name) {
  std::shared_ptr<const Entry> removed;  // Destroyed outside the lock.
  {
    const std::lock_guard lock(entries_mutex_);
    if (const auto found = entries_.find(name); found != entries_.end()) {
      removed = std::move(found->second);
      entries_.erase(found);
    }
  }
  return removed != nullptr ? absl::OkStatus() : NotLoaded(name);
}

std::vector<InstalledPlugin> BackendLoader::FindInstalled() const {
  std::map<std::string, fs::path> files;
  for (const fs::path& folder : options_.search_path) {
    std::error_code error;  // A folder that cannot be read holds no plugins.
    for (fs::directory_iterator entry(folder, error), end;
         !error && entry != end; entry.increment(error)) {
      const std::string file_name = entry->path().filename();
      std::string_view name = file_name;
      if (absl::ConsumePrefix(&name, kFilePrefix) &&
          absl::ConsumeSuffix(&name, kFileSuffix)) {
        files.emplace(name, entry->path());
      }
    }
  }
  std::vector<InstalledPlugin> plugins;
  plugins.reserve(files.size());
  for (const auto& [name, file] : files) plugins.push_back({name, file});
  return plugins;
}

}  // namespace strake
