#ifndef STRAKE_TOOLS_CLI_PRINTABLE_STREAM_H_
#define STRAKE_TOOLS_CLI_PRINTABLE_STREAM_H_

#include <ostream>
#include <streambuf>
#include <string>

namespace strake::cli {

// Passes each line on to `target` as Printable() gives it. A line waits for its
// end or a flush, so a character may arrive in pieces. Fails when `target`
// does.
class PrintableStream : private std::streambuf, public std::ostream {
 public:
  explicit PrintableStream(std::ostream& target)
      : std::ostream(this), target_(target) {}
  ~PrintableStream() override { PassOnLine(); }

 private:
  int overflow(int byte) override;
  int sync() override;
  void PassOnLine();

  std::ostream& target_;
  std::string line_;
};

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_PRINTABLE_STREAM_H_
