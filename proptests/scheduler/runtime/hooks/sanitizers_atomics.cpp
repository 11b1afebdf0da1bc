// Under a shared ThreadSanitizer runtime, these come before its own and make each atomic operation
// a scheduling point. A static runtime's take their place, as those of tidypool_instrument do.

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action uses_atomic{.noun = "atomic", .waits = "uses"};

template <class T>
class atomic_step {
 public:
  [[gnu::always_inline]] explicit atomic_step(const volatile T* address) : address_(address) {
    const entry in;
    if (!in) return;
    in->log().saw_sanitizers_atomics = true;
    record_ = &in->objects.at(const_cast<const T*>(address));
    in->reach({.what = &uses_atomic, .on = record_});
    before_ = *address;
  }
  atomic_step(const atomic_step&) = delete;
  atomic_step& operator=(const atomic_step&) = delete;

  [[gnu::always_inline]] ~atomic_step() {
    if (record_ == nullptr) return;
    const entry in;
    const bool changed = *address_ != before_;
    in->trace.step(changed ? "writes" : "reads", uses_atomic.noun, record_);
    if (changed) {
      in->write(*record_);
    } else {
      in->write_in_place(*record_);  // It may still have acquired or released.
      ++in.self().pace.reads_in_a_row;
    }
  }

 private:
  const volatile T* address_;
  object* record_ = nullptr;
  T before_{};
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define TIDYPOOL_PASS(bits, T, result, name, parameters, arguments)     \
  TIDYPOOL_WEAK_HOOK result __tsan_atomic##bits##_##name parameters {   \
    const atomic_step<T> step(at);                                      \
    return TIDYPOOL_REAL_AS(decltype(&__tsan_atomic##bits##_##name),    \
                            "__tsan_atomic" #bits "_" #name) arguments; \
  }
#define TIDYPOOL_PASS_UPDATE(bits, T, name) \
  TIDYPOOL_PASS(bits, T, T, name, (T * at, T value, int how), (at, value, how))
#define TIDYPOOL_PASS_EXCHANGE(bits, T, result, name, Old)          \
  TIDYPOOL_PASS(bits, T, result, compare_exchange_##name,           \
                (T * at, Old old, T value, int how, int otherwise), \
                (at, old, value, how, otherwise))

#define TIDYPOOL_PASS_ALL(bits, T)                                                  \
  TIDYPOOL_PASS(bits, T, T, load, (T * at, int how), (at, how))                     \
  TIDYPOOL_PASS(bits, T, void, store, (T * at, T value, int how), (at, value, how)) \
  TIDYPOOL_PASS_UPDATE(bits, T, exchange)                                           \
  TIDYPOOL_PASS_UPDATE(bits, T, fetch_add)                                          \
  TIDYPOOL_PASS_UPDATE(bits, T, fetch_sub)                                          \
  TIDYPOOL_PASS_UPDATE(bits, T, fetch_and)                                          \
  TIDYPOOL_PASS_UPDATE(bits, T, fetch_or)                                           \
  TIDYPOOL_PASS_UPDATE(bits, T, fetch_xor)                                          \
  TIDYPOOL_PASS_UPDATE(bits, T, fetch_nand)                                         \
  TIDYPOOL_PASS_EXCHANGE(bits, T, int, strong, T*)                                  \
  TIDYPOOL_PASS_EXCHANGE(bits, T, int, weak, T*)                                    \
  TIDYPOOL_PASS_EXCHANGE(bits, T, T, val, T)

TIDYPOOL_PASS_ALL(8, std::uint8_t)
TIDYPOOL_PASS_ALL(16, std::uint16_t)
TIDYPOOL_PASS_ALL(32, std::uint32_t)
TIDYPOOL_PASS_ALL(64, std::uint64_t)
TIDYPOOL_PASS_ALL(128, wide)
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

}  // namespace tidypool::scheduler
