// A program that knows nothing of tidypool. Its argument names what it does.

#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int total;
static atomic_int atomic_total;
static pthread_t early;

static int add_under_lock(int amount) {
  pthread_mutex_lock(&mutex);
  const int sum = total += amount;
  pthread_mutex_unlock(&mutex);
  return sum;
}

static void* add(void* unused) {
  add_under_lock(1);
  return unused;
}

static void* add_if_first(void* unused) {
  if (add_under_lock(0) == 0) add_under_lock(1);
  return unused;
}

static void* add_in_two_atomics(void* unused) {
  atomic_store(&atomic_total, atomic_load(&atomic_total) + 1);
  return unused;
}

// Only a thread that comes second in both locked parts, with no lock between them, races.
static void* race_if_overtaken(void* unused) {
  static volatile int unguarded;
  const int before = add_under_lock(1);
  if (add_under_lock(1) != before + 1) unguarded = unguarded + 1;
  return unused;
}

static void* keep_the_lock(void* unused) {
  pthread_mutex_lock(&mutex);
  return unused;
}

static void* sleep_for_good(void* unused) {
  for (;;) sleep(1);
  return unused;
}

static void* exit_with_3(void* unused) {
  if (add_under_lock(0) == 1) exit(3);
  return unused;
}

static void* overflow_if_second(void* unused) {
  total = total + INT_MAX;
  return unused;
}

static void* need_an_open_log(void* unused) {
  if (total < 0) abort();
  return unused;
}

static void close_the_log(void) { total = -1; }

static sem_t posted;
static void post_for_signal(__attribute__((unused)) int number) { sem_post(&posted); }
static void post_for_timer(__attribute__((unused)) union sigval value) { sem_post(&posted); }

static int wait_for_a_timer(int kind) {
  struct sigevent how = {.sigev_notify = kind, .sigev_signo = SIGALRM};
  if (kind == SIGEV_THREAD) how.sigev_notify_function = post_for_timer;
  timer_t timer;
  sem_init(&posted, 0, 0);
  signal(SIGALRM, post_for_signal);
  timer_create(CLOCK_MONOTONIC, &how, &timer);
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 600}, NULL);
  return sem_wait(&posted);
}

static int poll_for_a_child(void) {
  const pid_t child = fork();
  if (child == 0) _exit(execlp("sleep", "sleep", "0.05", NULL));
  for (int tries = 0; tries < 600; ++tries, sleep(1)) {
    if (waitpid(child, NULL, WNOHANG) == child) return 0;
  }
  return 1;
}

static pthread_t start(void* (*routine)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, routine, NULL);
  return thread;
}

static void twice_at_once(void* (*routine)(void*)) {
  const pthread_t other = start(routine);
  routine(NULL);
  pthread_join(other, NULL);
}

static void check_at_exit(void) {
  pthread_join(early, NULL);
  if (total != 1) abort();
}

__attribute__((constructor)) static void before_main(int count, char** arguments) {
  if (count < 2 || strcmp(arguments[1], "outside_main") != 0) return;
  early = start(add_if_first);
  add_if_first(NULL);
  atexit(check_at_exit);
}

#ifdef LOOKS_LIKE_GO
__attribute__((used, section(".note.go.buildid"), aligned(4))) static const struct {
  int name_size, size, type;
  char name[4];
} note = {4, 0, 4, "Go"};
#endif

#ifdef OWN_SUMMARY
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __sanitizer_report_error_summary(const char* line) {
  if (OWN_SUMMARY) puts(line);
}
#endif

#ifdef OWN_MALLOC
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void* __libc_malloc(size_t);
static _Thread_local int mallocs;
void* malloc(size_t size) { return ++mallocs, __libc_malloc(size); }

static void* lock_without_malloc(void* unused) {
  const int before = mallocs;
  add_under_lock(1);
  if (mallocs != before) abort();
  return unused;
}
#endif

__attribute__((weak)) int worker_came_too_early(int gets_ready);

int main(int count, char** arguments) {
  const char* const task = count > 1 ? arguments[1] : "";
  if (strcmp(task, "sound") == 0) {
    twice_at_once(add);
    puts("all is well");
    return total != 2;
  }
  if (strcmp(task, "check_then_act") == 0) {
    twice_at_once(add_if_first);
    printf("the total is %d\n", total);
    return total != 1;
  }
  if (strcmp(task, "atomics") == 0) {
    twice_at_once(add_in_two_atomics);
    return atomic_total != 2;
  }
  if (strcmp(task, "uses_the_world") == 0) {
    twice_at_once(add);
    return getchar() != EOF || system("test -z \"$LD_PRELOAD\"") != 0;
  }
  if (strcmp(task, "main_ends_first") == 0) {
    start(exit_with_3);
    add(NULL);
    pthread_exit(NULL);
  }
  if (strcmp(task, "overflow") == 0) {
    const pthread_t other = start(overflow_if_second);
    total = 1;
    return pthread_join(other, NULL);
  }
  if (strcmp(task, "outlives_a_static") == 0) atexit(close_the_log), start(need_an_open_log);
  if (strcmp(task, "races_a_library") == 0) return worker_came_too_early(1);
  if (strcmp(task, "joins_a_library") == 0) return worker_came_too_early(0);
  if (strcmp(task, "signal") == 0) return twice_at_once(add), wait_for_a_timer(SIGEV_SIGNAL);
  if (strcmp(task, "timer_thread") == 0) return wait_for_a_timer(SIGEV_THREAD);
  if (strcmp(task, "short_sleep") == 0) return start(add), usleep(100), add_under_lock(0) != 1;
  if (strcmp(task, "long_sleep") == 0) return start(add), usleep(2000), add_under_lock(0) != 1;
  if (strcmp(task, "polls_a_child") == 0) return twice_at_once(add), poll_for_a_child();
  if (strcmp(task, "new_session") == 0) return twice_at_once(add), setsid() < 0;
  if (strcmp(task, "data_race") == 0) twice_at_once(race_if_overtaken);
#ifdef OWN_MALLOC
  twice_at_once(lock_without_malloc);
#endif
  if (strcmp(task, "hang") == 0) twice_at_once(keep_the_lock);
  if (strcmp(task, "leaves_a_thread") == 0) start(sleep_for_good);
  return 0;
}
