// A suite for the Check framework, which forks each test. With an argument, one test has a race.

#include <check.h>
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int tickets = 1, lets_go;

static void* buy(void* unused) {
  pthread_mutex_lock(&mutex);
  const int is_left = tickets > 0;
  if (lets_go) pthread_mutex_unlock(&mutex), pthread_mutex_lock(&mutex);
  tickets -= is_left;
  pthread_mutex_unlock(&mutex);
  return unused;
}

START_TEST(one_buyer_gets_it) {
  buy(NULL);
  ck_assert_int_eq(tickets, 0);
}
END_TEST

START_TEST(it_is_sold_once) {
  pthread_t other;
  pthread_create(&other, NULL, buy, NULL);
  buy(NULL);
  pthread_join(other, NULL);
  ck_assert_int_eq(tickets, 0);
}
END_TEST

int main(int count, char** arguments) {
  lets_go = count > 1 && *arguments[1] != 0;
  Suite* const suite = suite_create("tickets");
  TCase* const all = tcase_create("all");
  tcase_add_test(all, it_is_sold_once);
  tcase_add_test(all, one_buyer_gets_it);
  suite_add_tcase(suite, all);
  SRunner* const runner = srunner_create(suite);
  srunner_run_all(runner, CK_NORMAL);
  return srunner_ntests_failed(runner) != 0;
}
