// The child writes messages to a pipe: one letter, the text and a NUL.

#include "strake/tools/cli/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace strake::cli {
namespace {

constexpr char kStep = 'S';
constexpr char kAnswer = 'A';

void Send(int pipe, char kind, std::string_view text) {
  const std::string message = kind + std::string(text) + '\0';
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(write(pipe, rest.data(), rest.size()));
    if (written < 0) _exit(EXIT_FAILURE);
    rest.remove_prefix(written);
  }
}

struct Transcript {
  std::string last_step;
  std::optional<std::string> answer;
  bool timed_out = false;
};

// Until the answer, the end of the pipe, or a silence of `timeout`.
Transcript Listen(int pipe, absl::Duration timeout) {
  const auto timeout_ms = static_cast<int>(
      std::clamp<int64_t>(absl::ToInt64Milliseconds(timeout), 1, INT_MAX));
  Transcript transcript;
  std::string message;
  while (!transcript.answer) {
    pollfd waiting = {.fd = pipe, .events = POLLIN};
    transcript.timed_out =
        TEMP_FAILURE_RETRY(poll(&waiting, 1, timeout_ms)) == 0;
    if (transcript.timed_out) break;
    std::array<char, 4096> chunk;
    const ssize_t size =
        TEMP_FAILURE_RETRY(read(pipe, chunk.data(), chunk.size()));
    if (size <= 0) break;
    for (const char byte : std::string_view(chunk.data(), size)) {
      if (byte != '\0') {
        message += byte;
        continue;
      }
      if (message.starts_with(kStep)) transcript.last_step = message.substr(1);
      if (message.starts_with(kAnswer)) transcript.answer = message.substr(1);
      message.clear();
    }
  }
  return transcript;
}

}  // namespace

void ParentLink::Step(std::string_view step) const { Send(pipe_, kStep, step); }

void ParentLink::Finish(std::string_view answer) const {
  std::fflush(nullptr);
  Send(pipe_, kAnswer, answer);
  _exit(EXIT_SUCCESS);
}

absl::StatusOr<std::string> RunInChild(
    const std::function<void(const ParentLink&)>& work,
    absl::Duration timeout) {
  std::array<int, 2> ends;
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make a pipe");
  }
  std::fflush(nullptr);  // Or the child would print it all again.
  const pid_t child = fork();
  const int fork_error = errno;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(ends[0]);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    // An exception must not carry the child off into its parent's code.
    [&]() noexcept { work(ParentLink(ends[1])); }();
    _exit(EXIT_FAILURE);
  }
  close(ends[1]);
  Transcript transcript = Listen(ends[0], timeout);
  close(ends[0]);
  if (child < 0) return absl::ErrnoToStatus(fork_error, "cannot fork");

  kill(child, SIGKILL);  // One that has already ended keeps its own status.
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (transcript.answer) return *std::move(transcript.answer);
  const std::string when =
      transcript.last_step.empty() ? "" : " while " + transcript.last_step;
  if (!WIFSIGNALED(status)) {
    return absl::AbortedError(
        absl::StrCat("exited with status ", WEXITSTATUS(status), when));
  }
  if (transcript.timed_out && WTERMSIG(status) == SIGKILL) {
    return absl::DeadlineExceededError(
        absl::StrCat("hung for ", absl::FormatDuration(timeout), when));
  }
  return absl::AbortedError(
      absl::StrCat("crashed (", strsignal(WTERMSIG(status)), ")", when));
}

}  // namespace strake::cli
