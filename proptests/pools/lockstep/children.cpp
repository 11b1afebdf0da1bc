#include "proptests/pools/lockstep/children.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

namespace tidypool::harness {
namespace {

// Only a child can be waited for.
bool is_own_child(pid_t id) {
  siginfo_t unused{};
  return waitid(P_PID, static_cast<id_t>(id), &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

// Not every kernel has /proc/PID/task/TID/children, and readdir allocates.
child_list own_children() {
  child_list found{};
  std::size_t count = 0;
  const int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return found;
  alignas(dirent64) char entries[4096];
  for (ssize_t size = 0; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
    for (ssize_t at = 0; at < size && count < found.size();) {
      const auto* const entry = reinterpret_cast<const dirent64*>(entries + at);
      pid_t id = 0;
      std::from_chars(entry->d_name, entry->d_name + std::strlen(entry->d_name), id);
      if (id > 1 && is_own_child(id)) found[count++] = id;
      at += entry->d_reclen;
    }
  }
  close(folder);
  return found;
}

}  // namespace tidypool::harness
