#include "proptests/tests/oracle/program.hpp"

#include <pthread.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <utility>

namespace tidypool::reality {
namespace {

constexpr std::size_t object_alignment = 16, most_actors = 3;

struct storage {
  alignas(object_alignment) std::byte bytes[program::room];
};
storage static_storage;

struct part {
  const program* whole;
  const program::wrapper* around;
  std::size_t number;
  actor self;
  pthread_t thread;
};

void* play(void* argument) {
  part& own = *static_cast<part*>(argument);
  for (const step& next : own.whole->threads[own.number]) (*own.around)(own.number, next, own.self);
  return nullptr;
}

}  // namespace

std::size_t program::take_room(std::size_t size) {
  const std::size_t end =
      used_ + (size + object_alignment - 1) / object_alignment * object_alignment;
  if (end > room) throw std::length_error("a program's objects do not fit");
  return std::exchange(used_, end);
}

std::uint64_t program::run(const wrapper& around) const {
  storage on_stack;
  const auto on_heap = objects == home::heap ? std::make_unique_for_overwrite<storage>() : nullptr;
  actor whole{on_heap                  ? on_heap->bytes
              : objects == home::stack ? on_stack.bytes
                                       : static_storage.bytes};
  for (const auto& make : before) make(whole);

  std::array<part, most_actors> parts{};
  for (std::size_t number = threads.size(); number-- > 0;) {
    parts.at(number) = {this, &around, number, {whole.objects}, {}};
    if (number > 0) pthread_create(&parts[number].thread, nullptr, play, &parts[number]);
  }
  play(parts.data());
  for (std::size_t number = 0; number < threads.size(); ++number) {
    if (number > 0) pthread_join(parts[number].thread, nullptr);
    whole.sees(parts[number].self.seen);
  }
  for (const auto& finish : after) finish(whole);
  return whole.seen;
}

std::string program::text() const {
  constexpr const char* homes[] = {"in statics", "on the heap", "on the stack"};
  std::string lines = std::string("  its objects are ") + homes[static_cast<int>(objects)] + '\n';
  for (std::size_t number = 0; number < threads.size(); ++number) {
    lines += "  thread " + std::to_string(number) + '\n';
    for (const step& next : threads[number]) lines += "    " + next.text + '\n';
  }
  return lines;
}

}  // namespace tidypool::reality
