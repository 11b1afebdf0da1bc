#pragma once

// One call into libc, and the words in which libc_calls.def says what it touches. Nothing here may
// call a function of that table, which would come back to its wrapper.

#include <algorithm>
#include <cstdarg>
#include <cstdint>

#include "proptests/scheduler/instrument/calls.hpp"

#pragma weak tidypool_access
#pragma weak tidypool_use_descriptor

namespace tidypool::scheduler {

class [[gnu::visibility("hidden")]] libc_call {
 public:
  /// An argument or a result, be it a number or an address.
  using value = std::uintptr_t;
  static constexpr value no_limit = ~value{0};

  explicit libc_call(const void* caller) : caller_(caller) {}

  value result = 0;
  /// A result that is an `int` or an `ssize_t`, or 0 for an error.
  value count() const { return std::max(static_cast<int>(result), 0); }
  value size() const { return std::max(static_cast<long>(result), 0L); }

  void reads(value start, value size) const { touches(start, size, false); }
  void writes(value start, value size) const { touches(start, size, true); }
  void copies(value to, value from, value size) const { reads(from, size), writes(to, size); }
  /// For a call that returns 0 if it has written.
  void fills(value start, value size) const {
    if (static_cast<int>(result) == 0) writes(start, size);
  }
  /// Its start is enough to find a block that is handed over with no order.
  void fills_new_block(value size) const { writes(result, std::min<value>(size, 1024)); }
  void uses(value descriptor) const {
    if (tidypool_use_descriptor != nullptr)
      tidypool_use_descriptor(static_cast<int>(descriptor), caller_);
  }

  // libc_call.cpp
  static value length(value text, value limit = no_limit);
  void reads_text(value text, value limit = no_limit) const;
  void writes_text(value text) const;
  void reads_number(value text) const;
  void appends(value to, value from, value limit = no_limit) const;
  void compares(value left, value right, value limit = no_limit, bool any_case = false) const;
  void fills_line(value line, value capacity) const;
  void fills_new_text(value pointer) const;
  void fills_polled(value watched, value count) const;
  void touches_parts(value parts, value count, value total, bool writes) const;
  void touches_message(value message, value total, bool writes) const;

  // formats.cpp
  void prints(const char* format, std::va_list) const;
  /// After the call, whose result says how many arguments it has filled.
  void scans(const char* format, std::va_list) const;

 private:
  template <class T>
  static T* as(value address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void touches(value start, value size, bool writes) const {
    if (tidypool_access != nullptr && start != 0)
      tidypool_access(as<void>(start), size, writes, caller_);
  }

  const void* caller_;
};

}  // namespace tidypool::scheduler
