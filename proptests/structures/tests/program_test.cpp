#include <gtest/gtest.h>

#include <set>

#include "proptests/structures/tests/specs.hpp"

namespace tidypool::structures::tests {
namespace {

/// A call for each role, of which "" is none.
any_structure with_roles(const std::vector<std::string>& roles) {
  check::structure<int, int> spec;
  for (const std::string& role : roles) {
    auto& made = spec.call(role, [](int&, check::key, int) {}, [](int&, check::key, int) {});
    if (!role.empty()) made.only_in(role);
  }
  return spec.erased();
}

TEST(StructureProgram, KeepsToTheRolesAndSurvivesItsEncoding) {
  for (const any_structure& spec :
       {spec_of(stealing_deque::none), spec_of(semaphore::none), with_roles({"a"}),
        with_roles({"a", "b", "a"}), with_roles({"a", "b", "c", "d", "e", "f", ""})}) {
    std::vector<program> all = small_programs(spec);
    for (std::uint64_t number = 0; number < 300; ++number) {
      all.push_back(number % 4 == 0 ? sequential_program(spec, number)
                                    : concurrent_program(spec, number));
    }
    for (const program& each : all)
      ASSERT_EQ(decode(encode(each), spec), each) << describe(each, spec);
  }
}

TEST(StructureProgram, RacesTwoToFourThreadsAfterFillsOfManyLengths) {
  const any_structure spec = spec_of(lock_free_stack::none);
  std::set<unsigned> threads;
  std::set<long> fills;
  for (std::uint64_t number = 0; number < 1000; ++number) {
    const program p = concurrent_program(spec, number);
    threads.insert(std::ranges::max(p, {}, &call::thread).thread + 1);
    fills.insert(std::ranges::count(p, phase::before, &call::phase));
  }
  EXPECT_EQ(threads, (std::set<unsigned>{2, 3, 4}));
  for (const long length : {0, 1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 64})
    EXPECT_TRUE(fills.contains(length));
}

// Users keep tokens.
TEST(StructureProgram, BytesKeepTheirMeaning) {
  using namespace std::string_view_literals;
  const any_structure spec = spec_of(locked_map::none);
  EXPECT_EQ(describe(decode("S\0\2\1\1\x43\0\2\x53\0\1\x82\0"sv, spec).value(), spec),
            "A: insert(2, 1), insert(2, 2); then A: find(3) | B: erase(3); then A: find(2)");
}

TEST(StructureProgram, ThatBreaksARoleOrIsDamagedIsNotDecoded) {
  const any_structure spec = with_roles({"a", "b"});
  const auto racing = [](unsigned kind, unsigned thread) {
    return call{kind, thread, 1, phase::contest};
  };
  EXPECT_TRUE(decode(encode({racing(0, 0), racing(1, 1)}), spec));
  EXPECT_FALSE(decode(encode({racing(0, 0), racing(0, 1)}), spec));
  EXPECT_FALSE(decode(encode({{0, 0, 1}, {1, 0, 1}}), spec));
  EXPECT_FALSE(decode(encode({{2, 0, 1}}), spec));
  EXPECT_FALSE(decode(encode({{0, 0, 9}}), spec));
  for (const char* bytes : {"", "S\1", "T\1\1\1", "S\1\xc1\1", "S\1\1\xff\1\2\xff"}) {
    EXPECT_FALSE(decode(bytes, spec));
  }
}

}  // namespace
}  // namespace tidypool::structures::tests
