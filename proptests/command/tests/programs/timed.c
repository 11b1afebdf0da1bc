// Two threads add to a total. The arguments say what else happens.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int total, is_racy;

static void* add(void* unused) {
  pthread_mutex_lock(&mutex);
  const int seen = total;
  if (is_racy) pthread_mutex_unlock(&mutex), pthread_mutex_lock(&mutex);
  total = seen + 1;
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void count_this_run(void) {
  const int runs = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);
  if (write(runs, "x", 1) == 1 && lseek(runs, 0, SEEK_END) == 500) close(creat("reached", 0600));
  close(runs);
}

// The first to take the lock keeps it until another has found it taken.
static int collides(void) {
  const int scratch = open("scratch", O_WRONLY | O_CREAT, 0600);
  if (flock(scratch, LOCK_EX | LOCK_NB) != 0) return close(creat("met", 0600)), 1;
  while (access("met", F_OK) != 0) {
  }
  return close(scratch);
}

// The first run outlasts any step limit. Those that are to tell why then hang out of sight.
static void go_on_for_ever(void) {
  if (open("first", O_WRONLY | O_CREAT | O_EXCL, 0600) >= 0) {
    for (;;) add(NULL);
  }
  close(creat("reached", 0600));
  for (volatile unsigned turns = 0;;) ++turns;
}

static long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

// Two timers are set one after the other. On a real machine, both are due once the first is.
static int misses_a_timer(void) {
  const long first = nanoseconds() + 5000000, second = nanoseconds() + 5000000;
  const struct timespec end = {first / 1000000000, first % 1000000000};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
  return nanoseconds() < second;
}

int main(int count, char** words) {
  if (count > 2) count_this_run();
  is_racy = strcmp(words[1], "racy") == 0;
  pthread_t other;
  pthread_create(&other, NULL, add, NULL);
  add(NULL);
  pthread_join(other, NULL);
  for (volatile unsigned turns = 0; strcmp(words[1], "spins") == 0;) ++turns;
  if (strcmp(words[1], "wakes") == 0) return misses_a_timer();
  if (strcmp(words[1], "endless") == 0) go_on_for_ever();
  if (strcmp(words[1], "collides") == 0) return collides();
  if (strcmp(words[1], "needs") == 0) return access(getenv("NEEDED"), F_OK) != 0;
  printf("the total is {%d}\n", total);
  return total != 2 || strcmp(words[1], "broken") == 0;
}
