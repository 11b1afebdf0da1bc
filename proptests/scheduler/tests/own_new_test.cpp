// This program has an operator new of its own, which counts, and whose blocks no other can free.

#include <cstdlib>

#include "proptests/scheduler/tests/expect.hpp"

namespace {
constexpr std::size_t own_header_size = 32;
thread_local unsigned own_allocations = 0;
}  // namespace

void* operator new(std::size_t size) {
  ++own_allocations;
  auto* const header = static_cast<char*>(std::malloc(size + own_header_size));
  return header + own_header_size;
}

void operator delete(void* block) noexcept {
  if (block != nullptr) std::free(static_cast<char*>(block) - own_header_size);
}

void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

namespace tidypool::scheduler {
namespace {

void use_new_objects_without_allocating() {
  const unsigned before = own_allocations;
  std::mutex many[40];
  for (std::mutex& one : many) one.lock();
  for (std::mutex& one : many) one.unlock();
  std::this_thread::sleep_for(1s);
  require(own_allocations == before, "the engine has allocated");
}

TEST(OwnNew, IsNotCalledByTheEngine) {
  expect_pass([] { on_threads(2, [](unsigned) { use_new_objects_without_allocating(); }); });
}

TEST(OwnNew, IsNotCalledForAReportEither) {
  const auto body = [] {
    on_threads(2, [](unsigned) { use_new_objects_without_allocating(); });
    require(false, "the planted fault");
  };
  EXPECT_THAT(expect_failure("assertion", body).what, HasSubstr("the planted fault"));
}

TEST(OwnNew, IsStillTheProgramsOwn) {
  expect_pass([] {
    const unsigned before = own_allocations;
    const std::string text(100, 'x');
    require(own_allocations == before + 1 && !text.empty());
  });
}

}  // namespace
}  // namespace tidypool::scheduler
