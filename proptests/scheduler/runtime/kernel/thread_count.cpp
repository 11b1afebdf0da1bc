#include "proptests/scheduler/runtime/kernel/thread_count.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <string>
#include <string_view>

#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

/// Where the count begins in the text of a file, or `npos`.
std::size_t place_of_count(std::string_view file, std::string_view text) {
  if (file == "status") {
    constexpr std::string_view label = "\nThreads:\t";
    const std::size_t at = text.find(label);
    return at == std::string_view::npos ? at : at + label.size();
  }
  // It is the 20th field. The second is a name in brackets, which may have spaces.
  std::size_t at = text.rfind(')');
  for (int field = 2; field < 20 && at != std::string_view::npos; ++field) {
    at = text.find(' ', at + 1);
  }
  return at == std::string_view::npos ? at : at + 1;
}

}  // namespace

void correct_thread_count(const char* path, int descriptor, std::size_t threads) {
  std::string_view file = path;
  if (!file.starts_with("/proc/")) return;
  const std::string own = "/proc/" + std::to_string(real_syscall(SYS_getpid)) + '/';
  if (!file.starts_with(own) && !file.starts_with("/proc/self/")) return;
  file.remove_prefix(file.find('/', sizeof "/proc") + 1);
  if (file != "stat" && file != "status") return;

  constexpr long most_bytes = 1 << 16;
  std::string text(most_bytes, '\0');
  const long size = real_syscall(SYS_pread64, descriptor, word(text.data()), most_bytes, 0);
  text.resize(size < 0 ? 0 : size);
  const std::size_t at = place_of_count(file, text);
  if (at == std::string::npos) return;
  text.replace(at, text.find_first_of(" \n", at) - at, std::to_string(threads));

  const long copy = real_syscall(SYS_memfd_create, word("threads"), 0);
  if (copy < 0) return;
  real_syscall(SYS_pwrite64, copy, word(text.data()), std::ssize(text), 0);
  const bool closes_on_exec = (real_syscall(SYS_fcntl, descriptor, F_GETFD) & FD_CLOEXEC) != 0;
  real_syscall(SYS_dup3, copy, descriptor, closes_on_exec ? O_CLOEXEC : 0);
  real_syscall(SYS_close, copy);
}

}  // namespace tidypool::scheduler
