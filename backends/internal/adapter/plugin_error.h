#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_ERROR_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_ERROR_H_

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "strake/backends/plugin_abi.h"

namespace strake::adapter {

// Receives one entry's failure. It allocates nothing unless there is one.
//
//   PluginError error;
//   return error.ToStatus(table.upload(..., &error), "sim");
class PluginError : public StrakeError {
 public:
  // NOLINTNEXTLINE(*-member-init): only the first byte, as this is a hot path.
  PluginError() {
    struct_size = sizeof(StrakeError);
    message = text_.data();
    message_capacity = text_.size();
    add_detail = &AddDetail;
    text_[0] = '\0';
  }
  PluginError(const PluginError&) = delete;
  PluginError& operator=(const PluginError&) = delete;

  // The result owns its text, so it may outlive the library.
  absl::Status ToStatus(StrakeStatus code, std::string_view context) const {
    return code == STRAKE_OK ? absl::OkStatus() : Failure(code, context);
  }

 private:
  static void AddDetail(StrakeError* error, const char* text, size_t size);
  absl::Status Failure(StrakeStatus code, std::string_view context) const;

  std::string details_;
  std::array<char, 1024> text_;
};

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_ERROR_H_
