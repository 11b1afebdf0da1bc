#pragma once

namespace tidypool::detail {

class pool;

// Marks the calling thread, for a scope, as one that a pool is waiting for. Such a thread must not
// wait for that pool in turn. Only the destructor waits for an outside_report.
class callout {
 public:
  enum kind { worker = 1, factory = 2, shutdown_hook = 4, any = 7, outside_report = 8 };

  callout(const pool* from, kind what) : from_(from), what_(what), outer_(innermost) {
    innermost = this;
  }
  callout(const callout&) = delete;
  ~callout() { innermost = outer_; }

  static bool is_inside(const pool* from, int kinds) {
    for (const callout* each = innermost; each; each = each->outer_) {
      if (each->from_ == from && (each->what_ & kinds) != 0) return true;
    }
    return false;
  }

 private:
  static inline constinit thread_local const callout* innermost = nullptr;

  const pool* from_;
  kind what_;
  const callout* outer_;
};

}  // namespace tidypool::detail
