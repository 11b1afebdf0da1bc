#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
TEST_CASE("skips") { SKIP(); }
#else
#include <catch2/catch.hpp>
TEST_CASE("skips", "[.]") { FAIL(); }
#endif

#include "five.h"

TEST_CASE("sum, [a]*") { CHECK(adds_up_soundly()); }
TEST_CASE("sum, [a]x") { CHECK(adds_up_with_a_gap()); }
TEST_CASE("locks:-both") { CHECK(locks_in_both_orders()); }
TEST_CASE("alone") { SUCCEED(); }
