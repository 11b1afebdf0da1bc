// The library that `tidypool run` preloads. The search takes the place of the program's start, and
// each schedule is one whole life of it.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <filesystem>

#include <cstdlib>
#include <cstring>

#include "proptests/scheduler/preload/request.hpp"
#include "proptests/scheduler/preload/static_sanitizer.hpp"
#include "proptests/scheduler/process/schedules.hpp"
#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/modules.hpp"
#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/search.hpp"

namespace tidypool::scheduler {
namespace {

using main_function = int (*)(int, char**, char**);

constinit main_function programs_main = nullptr;
constinit bool has_started_a_thread = false;

request* the_request() {
  static constinit request* mapped = nullptr;
  const char* const descriptor = std::getenv(request_variable);
  if (mapped != nullptr || descriptor == nullptr) return mapped;
  const int file = std::atoi(descriptor);
  void* const memory = mmap(nullptr, sizeof(request), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return mapped = memory == MAP_FAILED ? nullptr : static_cast<request*>(memory);
}

[[noreturn]] void answer(result found) {
  request& reply = *the_request();
  // One trace fits, but fifty long ones may not.
  for (auto last = found.findings.rbegin(); packed(found).size() > reply.result.room(); ++last) {
    last->trace.steps.clear();
  }
  reply.result.append(packed(found));
  reply.answered = true;
  end_process();
}

[[noreturn]] void refuse(std::string what, reason why = reason::unsupported) {
  answer(reports::undecided(why, std::move(what)));
}

/// A thread that a library's constructor asks for, before there is a schedule to start it in.
struct early_thread {
  pthread_t handle;
  void* (*routine)(void*);
  void* argument;
};
constinit fixed_list<early_thread, 1024> early_threads{};

/// It lends the constructor a real handle, and ends the run if the constructor waits for it.
void* stand_in(void*) {
  const timespec patience = as_timespec(the_request()->patience * 1'000'000);
  real_syscall(SYS_nanosleep, word(&patience));
  while (__atomic_load_n(&programs_main, __ATOMIC_RELAXED) != nullptr) pause();
  refuse(
      "a shared library's constructor waits for a thread that it has started, and the scheduler "
      "takes over only after those");
}

int start_later(pthread_t* handle, const pthread_attr_t* attributes, void* (*routine)(void*),
                void* argument) {
  const auto start = TIDYPOOL_REAL(pthread_create);
  has_started_a_thread = true;
  if (the_request() == nullptr) return start(handle, attributes, routine, argument);
  const int error =
      early_threads.room() == 0 ? EAGAIN : start(handle, attributes, stand_in, nullptr);
  if (error == 0) early_threads.add({*handle, routine, argument});
  return error;
}

/// Only pthread_exit unwinds `main`, and the process then lives as long as its other threads.
int controlled_main(int count, char** arguments, char** environment) {
  struct outlives_main {
    ~outlives_main() {
      if (returned) return;
      wait_until(nullptr, [] { return engine::active->live().size() == 1; }, "the other threads");
      if (const entry in; in) {
        for (const auto& someone : in->threads()) in->acquire(&someone->life);
      }
      std::exit(0);
    }
    bool returned = false;
  } process;
  const int status = programs_main(count, arguments, environment);
  process.returned = true;
  return status;
}

/// The program sees the environment that it would without the scheduler.
void leave_the_environment() {
  family::preloaded_library = module_of(&has_started_a_thread);
  unsetenv(request_variable);
  unsetenv(family_variable);
  const char* const preloaded = std::getenv("LD_PRELOAD");
  const char* const others = preloaded == nullptr ? nullptr : std::strchr(preloaded, ':');
  others == nullptr ? unsetenv("LD_PRELOAD")
                    : setenv("LD_PRELOAD", std::string(others + 1).c_str(), 1);
}

/// Go switches stacks and handles signals by itself, even where it starts through libc.
bool can_be_followed() {
  const bool is_go = dlsym(RTLD_DEFAULT, "_cgo_topofstack") != nullptr;
  dlerror();
  return !is_go && !has_started_a_thread && come_before_static_sanitizer(true) &&
         sanitizer_allows(0);
}

/// For a program that a schedule has started. It returns only if that cannot be followed.
void join_the_schedule(const std::string& variable, const job& life) {
  leave_the_environment();
  const auto seed = can_be_followed() ? family::join(variable.c_str()) : std::nullopt;
  if (!seed) return;
  std::error_code none;
  const std::string own_path = std::filesystem::read_symlink("/proc/self/exe", none);
  executables_name = own_path.c_str();
  setup chosen = family::shared_setup();
  chosen.strategy_for_child = strategy_for_child;
  run_as_follower({life, chosen, strategy_for_child(*seed)});
}

}  // namespace

int (*const start_outside_a_schedule)(pthread_t*, const pthread_attr_t*, void* (*)(void*),
                                      void*) = [](auto... arguments) {
  return programs_main == nullptr ? start_later(arguments...)
                                  : TIDYPOOL_REAL(pthread_create)(arguments...);
};

// NOLINTNEXTLINE(bugprone-reserved-identifier)
TIDYPOOL_HOOK int __libc_start_main(main_function main, int count, char** arguments, void* init,
                                    void* fini, void* loaders_fini, void* stack_end) {
  const auto start = TIDYPOOL_REAL_AS(decltype(&__libc_start_main), "__libc_start_main");
  __atomic_store_n(&programs_main, main, __ATOMIC_RELAXED);
  const auto life = [&](std::string_view) {
    for (const auto& [handle, routine, argument] : early_threads.view()) {
      if (thread* const started = entry()->spawn(routine, argument, 0)) started->alias = handle;
    }
    if (early_threads.size > 0) schedule_point();
    start(controlled_main, count, arguments, init, fini, loaders_fini, stack_end);
  };
  if (const char* const place = std::getenv(family_variable); place && !the_request()) {
    join_the_schedule(place, {.body = life, .is_whole_program = true});
  }
  if (the_request() == nullptr)
    return start(main, count, arguments, init, fini, loaders_fini, stack_end);

  std::string_view asked = the_request()->settings.text();
  const auto settings = packing::take<check::settings>(asked);
  leave_the_environment();
  if (!come_before_static_sanitizer(settings.inline_atomics)) {
    refuse(
        "the scheduler cannot come before this program's static sanitizer; link it with a shared "
        "one, or build it with clang 17 or later");
  }
  if (!sanitizer_allows(early_threads.size)) {
    refuse(
        "a shared library's constructor has started a thread, which the scheduler cannot take over "
        "under this sanitizer; link that library statically");
  }
  const auto rules = packing::take<pass_rules>(asked);
  const auto judged_life = [&](std::string_view program) { judge_at_exit(rules), life(program); };
  try {
    answer(search({.body = judged_life, .is_whole_program = true}, settings));
  } catch (const std::exception& error) {
    refuse(std::string("the search itself failed: ") + error.what(), reason::resources);
  }
}

}  // namespace tidypool::scheduler
