#pragma once

#include <exception>

namespace tidypool::detail {

// The exception is handed on after the catch has ended, so that only one thread ever owns it.
template <class Call>
std::exception_ptr attempt(Call call) noexcept {
  try {
    call();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace tidypool::detail
