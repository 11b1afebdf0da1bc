#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/timeline.hpp"

namespace tidypool::text {
namespace {

std::size_t widest_line(const std::string& page) {
  std::istringstream lines(page);
  std::size_t widest = 0;
  for (std::string line; std::getline(lines, line);) widest = std::max(widest, width(line));
  return widest;
}

TEST(Printable, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("a\x1b[2Jb\r\n"), R"(a\x1b[2Jb\x0d\x0a)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");  // The one-character form of ESC [.
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)");  // Right to left.
  EXPECT_EQ(printable_lines("a\tb\nc"), "a\\x09b\nc");
}

TEST(Printable, EscapesMalformedUtf8AndKeepsTheRest) {
  EXPECT_EQ(printable("größe 池 🌊"), "größe 池 🌊");
  EXPECT_EQ(printable("\xff \xc0\xaf \xe6\xb1"), R"(\xff \xc0\xaf \xe6\xb1)");
  EXPECT_EQ(printable(printable("\x1b\xff")), printable("\x1b\xff"));
}

TEST(Text, CountsCharactersAndNotBytes) {
  EXPECT_EQ(clipped("äöüäöü", 6), "äöüäöü");
  EXPECT_EQ(clipped("äöüäöüä", 6), "äöü...");
  EXPECT_EQ(wrapped("äö üä öüäöüäö", 5), (std::vector<std::string>{"äö üä", "öüäöü", "äö"}));
}

TEST(Text, GroupsDigitsAndInflects) {
  EXPECT_EQ(counted(1, "step"), "1 step");
  EXPECT_EQ(counted(100, "step"), "100 steps");
  EXPECT_EQ(counted(1234567, "step"), "1,234,567 steps");
}

TEST(Table, AlignsColumnsWithNoTrailingSpace) {
  EXPECT_EQ(table({{"a", "b", "c"}, {"long", "", "d"}, {"e"}}),
            "  a     b  c\n"
            "  long     d\n"
            "  e\n");
}

TEST(Table, WrapsAWideCellAndLosesNothing) {
  const std::string page = table({{"name", std::string(500, 'x')}});
  EXPECT_EQ(widest_line(page), page_width);
  EXPECT_EQ(std::ranges::count(page, 'x'), 500);
}

TEST(Timeline, GivesEachThreadAColumn) {
  EXPECT_EQ(timeline({{"A", "submit(1) ..."}, {"B", "shutdown()"}, {"A", "  unlocks"}}),
            "  A              B\n"
            "  submit(1) ...\n"
            "                 shutdown()\n"
            "    unlocks\n");
}

TEST(Timeline, KeepsToThePageWithManyThreads) {
  std::vector<moment> moments;
  moments.reserve(40);
  for (int i = 0; i < 40; ++i)
    moments.push_back({"t" + std::to_string(i), "locks the mutex again"});
  const std::string page = timeline(moments);
  EXPECT_LE(widest_line(page), page_width);
  EXPECT_NE(page.find("t39  locks the mutex again"), std::string::npos);
}

}  // namespace
}  // namespace tidypool::text
