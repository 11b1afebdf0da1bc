#include "proptests/scheduler/runtime/call_stack.hpp"

#include <unwind.h>

#include <cstdint>

namespace tidypool::scheduler {

std::vector<activation> call_stack(const void* inner, const void* outer) {
  constexpr std::size_t most_frames = 64;
  struct walk {
    std::uintptr_t inner, outer;
    std::vector<activation> calls;
  } state{std::uintptr_t(inner), std::uintptr_t(outer), {}};
  const auto visit = [](_Unwind_Context* context, void* argument) {
    auto& [inner, outer, calls] = *static_cast<walk*>(argument);
    int interrupted = 0;
    const std::uintptr_t next_instruction = _Unwind_GetIPInfo(context, &interrupted);
    const std::uintptr_t depth = _Unwind_GetCFA(context);
    if (calls.empty() && (inner == 0 ? interrupted == 0 : depth <= inner)) return _URC_NO_REASON;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* code = reinterpret_cast<const void*>(next_instruction - (interrupted == 0 ? 1 : 0));
    calls.push_back({code, _Unwind_GetRegionStart(context), depth});
    if (depth <= outer || calls.size() == 1 || calls.size() == most_frames) {
      return calls.size() < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
    }
    calls.resize(calls.size() - 2);  // The frame at `outer`, and its caller's.
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &state);
  return std::move(state.calls);
}

}  // namespace tidypool::scheduler
