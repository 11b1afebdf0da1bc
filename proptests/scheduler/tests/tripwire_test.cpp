// What a body does only once in thousands of schedules meets the tripwire.

#include "proptests/scheduler/process/tripwire.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "proptests/scheduler/tests/expect.hpp"
#include "proptests/scheduler/tests/observations.hpp"

namespace tidypool::scheduler {
namespace {

constexpr std::size_t page_size = 4096;
using page = std::array<volatile char, page_size>;

class Tripwire : public testing::Test {
 protected:
  void SetUp() override {
    if (is_emulated()) GTEST_SKIP() << "an emulator's pages are not the program's";
    wire.set({}, {});
    const bool can_be_set = wire.is_set();
    getppid();
    if (!can_be_set) GTEST_SKIP() << "this kernel cannot turn system calls into signals";
  }

  /// Which of the actions, each after a fresh setting, leave it set. The first page is open.
  template <class... Actions>
  auto stays_set(page (&pages)[2], Actions... actions) {
    const auto start = reinterpret_cast<std::uintptr_t>(pages);
    const address_range memory[] = {{start, start + sizeof pages}};
    const address_range open[] = {{start, start + page_size}};
    const auto after = [&](auto action) {
      wire.set(memory, open);
      action();
      const bool is_set = wire.is_set();
      getppid();
      return is_set;
    };
    return std::array{after(actions)...};
  }

  const std::uint64_t mask = real_signal_mask();
  tripwire wire;
};

TEST_F(Tripwire, IsTrippedByANewPageOrASystemCallAndLetsBothThrough) {
  alignas(page_size) static page pages[2];
  const pid_t own = getpid();
  pid_t answer = 0;
  const auto results = stays_set(
      pages, [] { pages[0][0] = pages[1][0] == 0 ? 'a' : 'x'; }, [] { pages[1][0] = 'b'; },
      [&] { answer = getpid(); });
  EXPECT_THAT(results, ElementsAre(true, false, false));
  EXPECT_TRUE(pages[0][0] == 'a' && pages[1][0] == 'b');
  EXPECT_EQ(answer, own);
}

constexpr std::size_t rarely = 2'000;
const check::settings long_search{.schedules = 100'000};

/// The body passes, and its rare part has run often.
void expect_rare_pass(const std::function<void()>& always, const std::function<void()>& rare) {
  const observations all = observe(
      [&] {
        always();
        const bool is_rare = check::choose(rarely) == 0;
        if (is_rare) rare();
        return is_rare;
      },
      long_search);
  EXPECT_TRUE(all.result.passed()) << all.result;
  EXPECT_GT(std::ranges::count(all.seen, 1), 20);
}

TEST_F(Tripwire, LetsNoRareWriteOutliveItsSchedule) {
  static page pages[64];
  const auto all_are_clean = [] {
    for (const page& one : pages) require(one[0] == 0);
  };
  expect_rare_pass(all_are_clean, [] { pages[check::choose(std::size(pages))][0] = 1; });
}

TEST_F(Tripwire, LetsNoRareDescriptorOutliveItsSchedule) {
  const auto opens = [] { return check::choose(rarely) == 0 ? open("/dev/null", O_RDONLY) : 0; };
  std::vector<std::uint64_t> numbers = observe(opens, long_search).seen;
  std::erase(numbers, 0);
  ASSERT_GT(numbers.size(), 20);
  EXPECT_THAT(numbers, testing::Each(numbers.front()));
}

TEST_F(Tripwire, CannotBeToldFromInsideASchedule) {
  static page pages[64];
  const auto asks_the_kernel = [&] {
    char* const untouched = const_cast<char*>(pages[check::choose(std::size(pages))].data());
    require(getcwd(untouched, page_size) == untouched && real_signal_mask() == mask);
  };
  expect_rare_pass([] {}, asks_the_kernel);
}

TEST_F(Tripwire, LeavesARareCrashACrash) {
  auto* const forbidden = static_cast<volatile char*>(
      mmap(nullptr, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto body = [&] {
    if (check::choose(10 * rarely) == 7) *forbidden = 1;
  };
  const finding report = expect_failure("crash", body, long_search);
  EXPECT_THAT(report.what, HasSubstr("SIGSEGV"));
  EXPECT_GT(report.origin.schedule, 1'000) << "too early to have met the wire";
}

}  // namespace
}  // namespace tidypool::scheduler
