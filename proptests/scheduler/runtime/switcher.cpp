#include "proptests/scheduler/runtime/switcher.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/runtime/sanitizer.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::size_t guard_size = 64 << 10;
/// The hooks run on the thread's stack, and must not overflow one that the program alone would not.
constexpr std::size_t room_for_hooks = 64 << 10;

// At fixed addresses, so that code which orders threads by their ids replays.
constexpr std::uintptr_t first_stack = std::uintptr_t{0x2100} << 16 << 16;
constexpr std::uintptr_t stack_spacing = 64 << 20;

/// The kernel would refuse libc a huge stack, though not the same without a reservation.
void require_room_for(std::size_t stack_size) {
  if (stack_size <= stack_spacing) return;
  void* const memory =
      mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  munmap(memory, stack_size);
}

}  // namespace

void doorbell::ring() {
  __atomic_store_n(&rung, 1, __ATOMIC_RELEASE);
  real_syscall(SYS_futex, word(&rung), FUTEX_WAKE, 1);
}

void doorbell::wait() {
  const int programs_errno = errno;
  while (__atomic_exchange_n(&rung, 0, __ATOMIC_ACQUIRE) == 0) {
    real_syscall(SYS_futex, word(&rung), FUTEX_WAIT, 0);
  }
  errno = programs_errno;
}

switcher::switcher(run_log& log) : log_(log) {
  pthread_attr_t usual;
  pthread_attr_init(&usual);
  pthread_attr_getstacksize(&usual, &host_.stack_size);
  pthread_attr_destroy(&usual);
}

void switcher::make_seats() {
  for (const std::size_t size : log_.stack_sizes.view()) add_seat(size);
}

seat& switcher::add_seat(std::size_t stack_size) {
  char* stack = nullptr;
  require_room_for(stack_size);
  if (!sanitizer::keeps_the_stacks()) {
    const std::size_t size =
        (stack_size + guard_size - 1) / guard_size * guard_size + room_for_hooks + guard_size;
    char* const memory = map_untracked(size, first_stack + seats_.size() * stack_spacing);
    if (memory == nullptr) throw std::system_error(errno, std::generic_category(), "mmap");
    real_syscall(SYS_mprotect, word(memory), guard_size, PROT_NONE);
    stack = memory + size - stack_size;
  }
  seat& added = seats_.emplace_back(seat{.stack_size = stack_size, .stack = stack});
  try {
    prepare(added);
  } catch (...) {
    seats_.pop_back();
    throw;
  }
  return added;
}

seat& switcher::start(thread& sitter, std::size_t stack_size) {
  const auto vacant = std::ranges::find_if(seats_, [&](const seat& candidate) {
    return candidate.sitter == nullptr && candidate.stack_size == stack_size;
  });
  const bool is_new = vacant == seats_.end();
  seat& taken = is_new ? add_seat(stack_size) : *vacant;
  if (is_new) {
    process_is_spent = true;
    if (seats_.size() > log_.stack_sizes.size) log_.stack_sizes.add(stack_size);
  }
  occupy(taken);
  taken.sitter = &sitter;
  return taken;
}

void switcher::vacate(seat& left) {
  if (!sanitizer::keeps_the_stacks()) left.sitter = nullptr;
}

void switcher::keep_only(const seat& kept) {
  for (seat& place : seats_) {
    if (&place != &kept) place.stack_size = 0;  // No thread fits it.
  }
}

void switcher::start_real_thread(seat& place, void* (*routine)(void*)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (place.stack != nullptr) {
    pthread_attr_setstack(&attributes, place.stack, place.stack_size);
  } else {
    pthread_attr_setstacksize(&attributes, place.stack_size + room_for_hooks);
  }
  sigset_t all;
  sigfillset(&all);
  pthread_attr_setsigmask_np(&attributes, &all);
  const int error = TIDYPOOL_REAL(pthread_create)(&place.handle, &attributes, routine, &place);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "pthread_create");
}

}  // namespace tidypool::scheduler
