#include <glib.h>

#include "five.h"

static void sound(void) { g_assert_true(adds_up_soundly()); }
static void gap(void) { g_assert_true(adds_up_with_a_gap()); }
static void locks(void) { g_assert_true(locks_in_both_orders()); }
static void skips(void) { g_test_skip(adds_up_soundly() ? "not here" : ""); }
static void alone(void) {}

int main(int count, char** arguments) {
  g_test_init(&count, &arguments, NULL);
  g_test_add_func("/sum, [a]*", sound);
  g_test_add_func("/sum, [a]*/gap", gap);
  g_test_add_func("/locks", locks);
  g_test_add_func("/skips", skips);
  g_test_add_func("/alone", alone);
  return g_test_run();
}
