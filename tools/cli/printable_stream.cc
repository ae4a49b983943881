#include "strake/tools/cli/printable_stream.h"

#include <cstdio>

#include "strake/platform/internal/printable.h"

namespace strake::cli {

int PrintableStream::overflow(int byte) {
  if (byte == '\n') {
    PassOnLine();
    target_.put('\n');
  } else if (byte != EOF) {
    line_ += static_cast<char>(byte);
  }
  return target_ ? 0 : EOF;
}

int PrintableStream::sync() {
  PassOnLine();
  return target_.flush() ? 0 : -1;
}

void PrintableStream::PassOnLine() {
  target_ << Printable(line_);
  line_.clear();
}

}  // namespace strake::cli
