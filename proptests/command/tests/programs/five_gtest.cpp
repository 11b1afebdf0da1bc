#include <gtest/gtest.h>

#include "five.h"

namespace {

class any_test : public testing::Test {
 public:
  explicit any_test(int (*body)()) : body_(body) {}
  void TestBody() override {
    if (body_ == nullptr) GTEST_SKIP() << adds_up_soundly();
    EXPECT_TRUE(body_());
  }

 private:
  int (*body_)();
};

void add_test(const char* name, int (*body)()) {
  testing::RegisterTest("Five", name, nullptr, nullptr, __FILE__, __LINE__,
                        [body]() -> testing::Test* { return new any_test(body); });
}

}  // namespace

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  add_test("sum, [a]*", adds_up_soundly);
  add_test("sum, [a]x", adds_up_with_a_gap);
  add_test("locks:-both", locks_in_both_orders);
  add_test("skips", nullptr);
  add_test("alone", [] { return 1; });
  return RUN_ALL_TESTS();
}
