// A library whose constructor starts a thread, which may find that the program is not yet ready.

#include <pthread.h>
#include <stddef.h>

static pthread_t worker;
static volatile int is_ready, came_too_early;

static void* look(void* unused) {
  came_too_early = !is_ready;
  return unused;
}

__attribute__((constructor)) static void start_worker(void) {
  pthread_create(&worker, NULL, look, NULL);
}

int worker_came_too_early(int gets_ready) {
  if (gets_ready) is_ready = 1;
  pthread_join(worker, NULL);
  return gets_ready && came_too_early;
}
