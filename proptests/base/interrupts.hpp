#pragma once

// SIGINT and SIGTERM ask a search to end with a report.

namespace tidypool::reports {

/// The signal that has asked, or 0. It stays so for the rest of the process.
int interrupted();

/// While one lives, either signal only asks. A second later, another one kills. A signal that the
/// program handles or ignores is left alone, and a child process has the default again.
class interrupt_catcher {
 public:
  interrupt_catcher();
  interrupt_catcher(const interrupt_catcher&) = delete;
  interrupt_catcher& operator=(const interrupt_catcher&) = delete;
  ~interrupt_catcher();

  /// Whether the signal would have killed the process but for this one.
  bool has_caught() const;

 private:
  unsigned signals_ = 0;  // A bit for each.
};

}  // namespace tidypool::reports
