#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include "five.h"

TEST_CASE("sum, [a]x") { CHECK(adds_up_with_a_gap()); }
TEST_CASE("sum, [a]*") { CHECK(adds_up_soundly()); }
TEST_CASE("locks:-both") { CHECK(locks_in_both_orders()); }
TEST_CASE("skips" * doctest::skip()) { CHECK(false); }
TEST_CASE("alone") {}
