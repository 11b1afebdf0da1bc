#include "proptests/tests/mutants/patch.hpp"

#include <gtest/gtest.h>

#include <sstream>

namespace tidypool::mutants {
namespace {

// The patched file, or the complaint.
std::string patched(const std::string& patch_file) try {
  std::istringstream in(patch_file);
  const source_tree sources{{"a.cpp", "void f() { if (x) { a(); }\n b(1,\n 2); a(); }"},
                            {"b.cpp", "void g() { b(1, 2); }"}};
  return apply_patches(read_patches(in, "p"), sources).at("a.cpp");
} catch (const std::runtime_error& error) {
  return error.what();
}

TEST(Patch, MatchesWithinItsScopeWhateverTheWhitespace) {
  EXPECT_EQ(patched("mutant m: fault\n@@ void f (\n  b( 1,\n- 2\n+ MUTANT\n"),
            "void f() { if (x) { a(); }\n b(1,\n  ::tidypool::mutants::is_on(0) ); a(); }");
}

TEST(Patch, MayShareItsContextWithAnother) {
  EXPECT_EQ(
      patched(
          "mutant m:\n@@ void f(\n  (x\n+ && y\nmutant n:\n@@ void f(\n  (x\n+ || MUTANT\n  )\n"),
      "void f() { if (x && y  || ::tidypool::mutants::is_on(1) ) { a(); }\n b(1,\n 2); a(); }");
}

TEST(Patch, ReadsTheSameWithAByteOrderMarkAndCarriageReturns) {
  EXPECT_EQ(patched("\xEF\xBB\xBF# note\r\n\r\nmutant m: fault\r\n@@ void f(\r\n- x\r\n+ y"),
            patched("mutant m: fault\n@@ void f(\n- x\n+ y\n"));
}

TEST(Patch, IsRefusedUnlessItAppliesExactlyOnce) {
  EXPECT_EQ(patched("mutant m:\n@@ void f(\n- c();\n"),
            "p:2: the patch no longer applies: `c();` occurs 0 times, not once");
  EXPECT_EQ(patched("mutant m:\n@@ void f(\n- a();\n"),
            "p:2: the patch no longer applies: `a();` occurs 2 times, not once");
  EXPECT_EQ(patched("mutant m:\n@@ void\n- x\n"),
            "p:2: the patch no longer applies: `void` occurs 2 times, not once");
}

TEST(Patch, IsRefusedIfItCollidesWithAnother) {
  EXPECT_EQ(patched("mutant m:\n@@ void f(\n- if (x)\nmutant n:\n@@ void f(\n- x\n"),
            "p:5: the hunk changes text that another one removes");
  EXPECT_EQ(patched("mutant m:\nmutant m:\n"), "p:2: there is already a mutant called m");
}

TEST(Patch, IsRefusedIfItIsMalformed) {
  EXPECT_TRUE(patched("mutant m:\n- x\n").starts_with("p:2: expected"));
  EXPECT_EQ(patched("mutant m:\n@@ void f(\n+ y\n"), "p:2: the hunk has no line to match");
}

}  // namespace
}  // namespace tidypool::mutants
