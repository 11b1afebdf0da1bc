#include "five.h"

#include <pthread.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static int total;

static void* add(void* gap) {
  pthread_mutex_lock(&first);
  const int seen = total;
  if (gap != NULL) pthread_mutex_unlock(&first), pthread_mutex_lock(&first);
  total = seen + 1;
  pthread_mutex_unlock(&first);
  return NULL;
}

static void* take_both(void* start) {
  pthread_mutex_t* const other = start == &first ? &second : &first;
  pthread_mutex_lock(start);
  pthread_mutex_lock(other);
  pthread_mutex_unlock(other);
  pthread_mutex_unlock(start);
  return NULL;
}

static int in_two_threads(void* (*work)(void*), void* own, void* others) {
  pthread_t other;
  total = 0;
  pthread_create(&other, NULL, work, others);
  work(own);
  pthread_join(other, NULL);
  return total;
}

int adds_up_soundly(void) { return in_two_threads(add, NULL, NULL) == 2; }
int adds_up_with_a_gap(void) { return in_two_threads(add, &total, &total) == 2; }
int locks_in_both_orders(void) { return in_two_threads(take_both, &first, &second) == 0; }
