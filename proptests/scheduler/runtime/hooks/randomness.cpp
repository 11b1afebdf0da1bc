// Sources of entropy. `rand` and its kin need no hook: their state is rolled back with the rest.

#include "proptests/scheduler/runtime/hooks/randomness.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "proptests/scheduler/runtime/kernel/models.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

template <class T>
T draw(const entry& in) {
  T value = 0;
  draw_bytes(in, &value, sizeof value);
  return value;
}

}  // namespace

void draw_bytes(const entry& in, void* bytes, std::size_t size) {
  thread& self = in.self();
  const std::uint64_t choice = in->ask(topic::entropy, std::uint64_t{1} << 32, false);
  const std::uint64_t seed = mix(mix(self.number, ++self.draws), choice);
  sanitizer::show_write(bytes, size);
  for (std::size_t done = 0; done < size; done += sizeof seed) {
    const std::uint64_t bits = mix(seed, done);
    std::memcpy(static_cast<char*>(bytes) + done, &bits, std::min(sizeof bits, size - done));
  }
  in->trace.step("draws random bytes");
}

// libc draws for itself to name temporary files, which must differ between jobs.
long models::getrandom(const entry& in, const system_call& call) {
  if (call.arguments[1] == 0 || !call.is_a_step()) return call.make();
  draw_bytes(in, call.get<void*>(0), call.get<std::size_t>(1));
  return call.arguments[1];
}

TIDYPOOL_CALL(ssize_t, getrandom, models::getrandom)

TIDYPOOL_WEAK_HOOK int getentropy(void* bytes, std::size_t size) {
  const int result = TIDYPOOL_REAL(getentropy)(bytes, size);
  if (const entry in; in && result == 0) draw_bytes(in, bytes, size);
  return result;
}

// These are not declared by every glibc, nor the last by every C++ library.
TIDYPOOL_WEAK_HOOK void random_buffer(void*, std::size_t) __asm__("arc4random_buf");
TIDYPOOL_WEAK_HOOK std::uint32_t random_word() __asm__("arc4random");
TIDYPOOL_WEAK_HOOK std::uint32_t random_below(std::uint32_t) __asm__("arc4random_uniform");
TIDYPOOL_WEAK_HOOK unsigned random_device_value(void*) __asm__("_ZNSt13random_device9_M_getvalEv");

void random_buffer(void* bytes, std::size_t size) {
  const entry in;
  if (in) return draw_bytes(in, bytes, size);
  TIDYPOOL_REAL_AS(decltype(&random_buffer), "arc4random_buf")(bytes, size);
}

std::uint32_t random_word() {
  const entry in;
  return in ? draw<std::uint32_t>(in) : TIDYPOOL_REAL_AS(decltype(&random_word), "arc4random")();
}

std::uint32_t random_below(std::uint32_t limit) {
  const entry in;
  if (in) return static_cast<std::uint32_t>(draw<std::uint64_t>(in) % std::max(limit, 1U));
  return TIDYPOOL_REAL_AS(decltype(&random_below), "arc4random_uniform")(limit);
}

// libstdc++ asks the processor, with no call that could be hooked.
unsigned random_device_value(void* device) {
  const entry in;
  if (in) return draw<unsigned>(in);
  return TIDYPOOL_REAL_AS(unsigned (*)(void*), "_ZNSt13random_device9_M_getvalEv")(device);
}

}  // namespace tidypool::scheduler
