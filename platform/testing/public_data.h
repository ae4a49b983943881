// Data that is not part of Strake, for tests tagged `public_data`. They run
// under `--config=public_data`; see CONTRIBUTING.md. A variable that is not set
// aborts the test, so that it cannot pass by finding nothing.

#ifndef STRAKE_PLATFORM_TESTING_PUBLIC_DATA_H_
#define STRAKE_PLATFORM_TESTING_PUBLIC_DATA_H_

#include <filesystem>

namespace strake {

// $STRAKE_PUBLIC_DATA, which holds `platform/` and `models/`.
std::filesystem::path PublicDataDir();

// $STRAKE_ONNX_TEST_DATA, ONNX's own tests, which holds `node/`.
std::filesystem::path OnnxTestDataDir();

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_PUBLIC_DATA_H_
