// Finds, loads, lists and unloads backends. It starts empty; default_loader.h
// has one that holds `builtin`.
//
//   BackendLoader loader({.search_path = {"/opt/strake/lib"}});
//   absl::StatusOr<std::shared_ptr<Backend>> sim =
//       loader.Load("sim", {.platform = chip});
//
// Whatever comes from a backend may outlive the loader. When the last of it has
// gone, the backend is destroyed and then its library is closed.
//
// Loading a library runs its code: search only folders that you trust.

#ifndef STRAKE_BACKENDS_LOADER_H_
#define STRAKE_BACKENDS_LOADER_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"  // IWYU pragma: export
#include "strake/backends/plugin_abi.h"
#include "strake/platform/parallel_for.h"

namespace strake {

struct LoaderOptions {
  // The folders in which Load() looks, in order, and it looks nowhere else. A
  // relative one is resolved when the loader is made. An empty one is skipped,
  // so the current folder is searched only if you write ".".
  std::vector<std::filesystem::path> search_path;

  // Lent to every plugin, and kept while any lives. Null: the calling thread.
  std::shared_ptr<ParallelFor> parallel_for;
};

struct InstalledPlugin {
  std::string name;
  std::filesystem::path file;

  friend bool operator==(const InstalledPlugin&,
                         const InstalledPlugin&) = default;
};

// Thread-safe. Loads take turns, and the other calls never wait for one. No
// failure disturbs the backends that are loaded.
class BackendLoader {
 public:
  explicit BackendLoader(LoaderOptions options = {});
  BackendLoader(const BackendLoader&) = delete;
  BackendLoader& operator=(const BackendLoader&) = delete;
  virtual ~BackendLoader();

  // The backend of that name if it is loaded, or else the first
  // libstrake_NAME.so on the search path. Loading a plugin again gives the same
  // backend. Each of these failures has its own message:
  //
  //   NotFound            No such file; it says where it looked.
  //   InvalidArgument     A bad name or bad options, no shared library for this
  //                       machine, or no entry point.
  //   FailedPrecondition  A missing dependency, another major version, a short
  //                       or incomplete table, a plugin that is not called what
  //                       its file is, or loaded with other options already.
  //   AlreadyExists       A different backend has the name.
  //   The plugin's code   Its create failed.
  absl::StatusOr<std::shared_ptr<Backend>> Load(
      std::string_view name, const BackendOptions& options = {});

  // The same for a file of any name. A bare file name is in the current folder.
  absl::StatusOr<std::shared_ptr<Backend>> LoadFile(
      const std::filesystem::path& file, const BackendOptions& options = {});

  // The same for a plugin that is linked into this program.
  absl::StatusOr<std::shared_ptr<Backend>> LoadLinked(
      StrakePluginEntry entry, const BackendOptions& options = {});

  // Takes a backend that you have made; Load() then gives it whatever the
  // options. Returns AlreadyExists if a different one has its name.
  absl::Status Add(std::shared_ptr<Backend> backend);

  // Never loads. Returns NotFound, with the names that are loaded.
  absl::StatusOr<std::shared_ptr<Backend>> Get(std::string_view name) const;

  // The loaded backends, sorted by name, and their number.
  std::vector<std::shared_ptr<Backend>> List() const;
  size_t size() const;

  // Drops this loader's reference, and frees the name. Returns NotFound.
  absl::Status Unload(std::string_view name);

  // What Load() would find on the search path, sorted by name. Opens nothing.
  std::vector<InstalledPlugin> FindInstalled() const;

 private:
  struct Entry;

  absl::StatusOr<std::shared_ptr<Backend>> Start(
      StrakePluginEntry entry_point, const std::shared_ptr<void>& library,
      const std::string& origin, std::string_view expected_name,
      const BackendOptions& options);
  void Insert(Entry entry);
  std::shared_ptr<const Entry> Find(std::string_view name) const;
  absl::Status NotLoaded(std::string_view name) const;

  LoaderOptions options_;
  std::mutex load_mutex_;  // Held while a backend is added; taken first.
  mutable std::mutex entries_mutex_;
  std::map<std::string, std::shared_ptr<const Entry>, std::less<>> entries_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_LOADER_H_
