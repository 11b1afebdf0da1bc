// What a report takes from a line of source, and from a program's output.

#include <gtest/gtest.h>

#include "proptests/scheduler/runtime/trace_format.hpp"
#include "proptests/scheduler/trace/assertions.hpp"
#include "proptests/scheduler/trace/source_names.hpp"

namespace tidypool::scheduler {
namespace {

TEST(Name, IsWholeOrAbsent) {
  EXPECT_EQ(name_on_line("mutex", "locks[key % M].lock();"), "locks[key % M]");
  EXPECT_EQ(name_on_line("mutex", "pthread_mutex_lock(&table->locks[h % M]);"),
            "table->locks[h % M]");
  EXPECT_EQ(name_on_line("atomic", "auto s = cells_[at & _mask].turn.load();"),
            "cells_[at & _mask].turn");
  EXPECT_EQ(name_on_line("atomic", "slots[order[i]].load();"), "");
  EXPECT_EQ(name_on_line("atomic", "wake.wait(held, [&] { return stop; });"), "");
  EXPECT_EQ(name_on_line("atomic", "first.store(second_of(x).load());"), "");
}

TEST(Name, OfPlainMemoryIsWhatTheLineAssignsToAndNoLocalOfItsOwn) {
  EXPECT_EQ(name_on_line(variable_key, "on_threads(2, [&](unsigned) { served += 1; });"), "served");
  EXPECT_EQ(name_on_line(variable_key, "if (ready) *out = 1;"), "*out");
  EXPECT_EQ(name_on_line(variable_key, "int length = fill(buffer);"), "");
  EXPECT_EQ(name_on_line(variable_key, "n = snprintf(buffer, 8, format);"), "");
  EXPECT_EQ(name_on_line(variable_key, "for (i = 0; i < 4; ++i) *(p + i) = 0;"), "");
}

TEST(Assertion, IsReadAsEachFrameworkPrintsIt) {
  const std::pair<const char*, const char*> printed[] = {
      {"[ RUN      ] A.B\nsrc/t.c:12: Failure\nValue of: ok\n  Actual: false\n[  FAILED  ] A.B\n",
       "Value of: ok Actual: false"},
      {"\nsrc/t.c:12: FAILED:\n  REQUIRE( n == 2 )\nwith expansion:\n  1 == 2\n\n====\n",
       "REQUIRE( n == 2 ) with expansion: 1 == 2"},
      {"src/t.c:12: ERROR: CHECK( n ) is NOT correct!\n  values: CHECK( 0 )\n",
       "CHECK( n ) is NOT correct! values: CHECK( 0 )"},
      {"src/t.c(12): error: in \"sums\": check n == 2 has failed\n", "check n == 2 has failed"},
      {"src/t.c:12:F:Core:sums:0: Assertion 'n == 2' failed\n", "Assertion 'n == 2' failed"},
      {"**\nGLib:ERROR:src/t.c:12:sums: assertion failed: (n == 2)\n",
       "assertion failed: (n == 2)"},
      {"app: src/t.c:12: int main(): Assertion `n == 2' failed.\n", "Assertion `n == 2' failed"},
      {"thread 'sums' (7) panicked at src/t.c:12:5:\nassertion failed: ok\nnote: run with\n",
       "assertion failed: ok"},
      {"thread 'sums' panicked at 'assertion failed: ok', src/t.c:12:5\n", "assertion failed: ok"}};
  for (const auto& [output, words] : printed) {
    const auto found = assertion_in(output);
    ASSERT_TRUE(found) << output;
    EXPECT_EQ(found->place.place(), "t.c:12");
    EXPECT_EQ(found->words, words);
  }
  EXPECT_FALSE(assertion_in("t.c:12: all is well\n"));
}

}  // namespace
}  // namespace tidypool::scheduler
