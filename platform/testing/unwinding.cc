#include "strake/platform/testing/unwinding.h"

bool strake::LibrariesUnwind() {
#ifdef __cpp_exceptions
  return true;
#else
  return false;
#endif
}
