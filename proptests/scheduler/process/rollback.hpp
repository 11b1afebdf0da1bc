#pragma once

// Puts a process back as it was, for a small part of the cost of a fork.
//
// A sleeping clone, the keeper, shares every page. A page that is written becomes this process's
// own, which shows first as a page fault and then in /proc/self/pagemap. The keeper supplies its
// old bytes once, and from then on it is copied back after every schedule. Once the pages are
// known, a tripwire spares most schedules the questions to the kernel.

#include <cstdint>
#include <vector>

#include "proptests/scheduler/process/tripwire.hpp"
#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/run_log.hpp"

namespace tidypool::scheduler {

class rollback {
 public:
  /// Frames deeper than `frame` are the caller's own, and are left alone.
  rollback(const void* frame, bool one_kernel_thread);

  /// Returns whether this system allows it. The keeper is a child of this process's parent.
  bool save(pid_t& keeper);

  /// If it returns false, the process must end.
  bool restore();

  /// After a restore: stops copying the pages that only the first schedules wrote, as by lazy
  /// binding. A second sleeping clone shares them all again.
  void forget_pages(pid_t& sharer);

 private:
  struct store;

  /// Closes new descriptors, and fetches the pages that are newly written.
  bool ask_the_kernel();
  bool find_written_pages();
  bool fetch(std::uintptr_t page);
  long page_faults() const;
  bool start_clone(store*, pid_t&);
  static int keep(void* shared);

  std::uintptr_t frame_;
  int usage_of_;
  std::vector<address_range> tracked_, spared_;
  std::vector<int> descriptors_;
  shared_memory<store> store_;
  long faults_seen_ = 0;
  long size_ = 0;

  tripwire wire_;
  // In schedules. Setting the wire is slow, so the pause doubles each time that it is tripped.
  std::uint64_t wire_pause_ = 512, wire_due_in_ = UINT64_MAX;
};

}  // namespace tidypool::scheduler
