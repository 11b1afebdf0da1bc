#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>

namespace tidypool::harness {

/// A program and all its descendants, however they detach themselves. They are killed when the
/// program ends, when this object is destroyed, and when this process ends in any way. Only one may
/// exist at a time.
class process_tree {
 public:
  struct ending {
    int exec_error = 0;  // An errno, if the program could not be started.
    int status = 0;      // Otherwise, as from waitpid.
  };

  /// Calls `exec` in a new process. If that returns, errno must say why. Throws a system_error if
  /// there is no process to be had.
  explicit process_tree(const std::function<void()>& exec);
  process_tree(const process_tree&) = delete;
  process_tree& operator=(const process_tree&) = delete;
  ~process_tree();

  /// How the program ended, once all of the tree is gone. Both throw a system_error if it could not
  /// start for want of memory or processes.
  ending wait();
  std::optional<ending> ended();

 private:
  struct unmap {
    void operator()(ending*) const;
  };

  std::unique_ptr<ending, unmap> ending_;  // Shared with the guardian, which writes it.
};

}  // namespace tidypool::harness
