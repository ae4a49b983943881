// How descriptions spell element types.

#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_TYPE_NAMES_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_TYPE_NAMES_H_

#include <optional>
#include <span>
#include <string_view>

#include "strake/platform/dtype.h"

namespace strake::platform_internal {

// The type that a key of `DtypeMKN` is for. Nothing for `Default`, and for
// types that tensors cannot have, such as `DT_INT2`.
std::optional<DType> DTypeOfBlockKey(std::string_view key);

// The keys of `DtypeMKN` as vendors write them.
std::span<const std::string_view> CustomaryBlockKeys();

// Whether an intrinsic's item names the type, or is a signature whose operands
// all have it.
bool ItemTakes(std::string_view item, DType dtype);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_TYPE_NAMES_H_
