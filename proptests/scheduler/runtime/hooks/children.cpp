// Starting processes, waiting for them, and ending one.

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>

#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/kernel/models.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action starts_process{.code = op::process, .hides_accesses = true};
constexpr action awaits_child{
    .code = op::process, .waits = "waits for a child process", .hides_accesses = true};

/// The child runs on as it would with no scheduler.
void leave_the_schedule() {
  const thread* const self = suspend_control();
  if (self == nullptr) return;
  sanitizer::look();
  signal_table::hand_back(self->signals.mask, true);
  engine::active = nullptr;
  heap::serves_this_thread = false;
}

// Where system calls are trapped, the fork itself comes to `models::fork`.
void before_libc_forks() {
  const entry in;
  if (!in) return;
  in->reach({.what = &starts_process});
  if (!dispatch::is_on()) in->family.expect_child(false);
}

[[gnu::constructor]] void watch_forks() {
  pthread_atfork(before_libc_forks, nullptr, [] {
    if (!dispatch::is_on()) leave_the_schedule();
  });
}

/// The environment of a new program, with what makes that join the schedule.
class joining_environment {
 public:
  joining_environment(const family& processes, char* const* given, std::optional<int> member) {
    constexpr std::string_view preload = "LD_PRELOAD=";
    if (member) {
      preloads_ = std::string(preload) + family::preloaded_library;
      place_ = processes.variable_for(*member);
    }
    for (; given != nullptr && *given != nullptr; ++given) {
      if (member && std::string_view(*given).starts_with(preload)) {
        preloads_.append(":").append(*given + preload.size());
      } else {
        variables_.push_back(*given);
      }
    }
    if (member) variables_.insert(variables_.end(), {preloads_.data(), place_.data()});
    variables_.push_back(nullptr);
  }

  char* const* variables() const { return variables_.data(); }

 private:
  std::string preloads_, place_;
  std::vector<char*> variables_;
};

/// As posix_spawn, by the call's function.
long spawn_program(const entry& in, const system_call& call) {
  in->reach({.what = &starts_process});
  const std::optional<int> member = in->family.expect_child(true);
  const joining_environment environment(in->family, call.get<char* const*>(5), member);

  // The child is to inherit the program's signals, and not the scheduler's.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (const auto* const given = call.get<const posix_spawnattr_t*>(3)) attributes = *given;
  short flags = 0;
  posix_spawnattr_getflags(&attributes, &flags);
  if ((flags & POSIX_SPAWN_SETSIGMASK) == 0) {
    sigset_t mask{};
    std::memcpy(&mask, &in.self().signals.mask, sizeof(signal_set));
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, static_cast<short>(flags | POSIX_SPAWN_SETSIGMASK));
  }
  in->signals.collect_real();
  signal_table::hand_back(signal_table::held_back(), false);
  pid_t child = -1;
  const long error = call.with(0, word(&child))
                         .with(3, word(&attributes))
                         .with(5, word(environment.variables()))
                         .make();
  signal_table::take_back();
  if (member) in->family.note_birth(*member, error == 0 ? child : -1);
  if (error == 0 && call.arguments[0] != 0) *call.get<pid_t*>(0) = child;
  return error;
}

/// Returns the shell's id, or -1.
pid_t start_shell(const entry& in, const char* command, const posix_spawn_file_actions_t* actions) {
  const char* const words[] = {"sh", "-c", command, nullptr};
  pid_t shell = -1;
  const long error = spawn_program(in, {.arguments = {word(&shell), word("/bin/sh"), word(actions),
                                                      0, word(words), word(environ)},
                                        .function = TIDYPOOL_REAL_AS(any_function, "posix_spawn"),
                                        .gives_int = true});
  return error == 0 ? shell : static_cast<pid_t>(failure(static_cast<int>(error)));
}

long status_of(const entry& in, pid_t child) {
  int status = 0;
  const system_call reap{.arguments = {child, word(&status)}, .number = SYS_wait4};
  while (models::wait4(in, reap) < 0) {
    if (errno != EINTR) return -1;
  }
  return status;
}

long run_command(const entry& in, const system_call& call) {
  if (call.arguments[0] == 0) return 1;
  const pid_t shell = start_shell(in, call.get<const char*>(0), nullptr);
  return shell < 0 ? W_EXITCODE(127, 0) : status_of(in, shell);
}

/// What popen has started in this schedule, by the descriptor of each.
constinit std::map<int, pid_t>* piped_shells = nullptr;

long open_command(const entry& in, const system_call& call) {
  const std::string_view mode = call.get<const char*>(1);
  const bool reads = mode.starts_with('r');
  if (!reads && !mode.starts_with('w')) return errno = EINVAL, 0;
  int ends[2];
  if (models::pipe(in, {.arguments = {word(ends), O_CLOEXEC}, .number = SYS_pipe2}) != 0) return 0;
  const int own = ends[reads ? 0 : 1], theirs = ends[reads ? 1 : 0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs, reads ? STDOUT_FILENO : STDIN_FILENO);
  const pid_t shell = start_shell(in, call.get<const char*>(0), &actions);
  posix_spawn_file_actions_destroy(&actions);
  in->descriptors.forget(theirs);
  close(theirs);
  if (shell < 0) return in->descriptors.forget(own), close(own), 0;
  if (piped_shells == nullptr) piped_shells = new std::map<int, pid_t>;
  (*piped_shells)[own] = shell;
  const program_code out(in.self());
  return word(fdopen(own, reads ? "r" : "w"));
}

long close_command(const entry& in, const system_call& call) {
  auto* const stream = call.get<std::FILE*>(0);
  if (piped_shells == nullptr || !piped_shells->contains(fileno(stream))) return call.make();
  const pid_t shell = piped_shells->extract(fileno(stream)).mapped();
  {
    const program_code out(in.self());
    std::fclose(stream);
  }
  return status_of(in, shell);
}

struct for_a_child final : waiting {
  for_a_child(long kind, long id, long options) : which{kind, id, options | WNOHANG | WNOWAIT} {}

  // The end of a child that keeps real time is heard of only at times that a replay repeats.
  bool is_over(const thread&) const override {
    if (outside() != nullptr && engine::active->hearings() == hearings) return false;
    siginfo_t found{};
    const int programs_errno = errno;
    const long result = real_syscall(SYS_waitid, which[0], which[1], word(&found), which[2]);
    errno = programs_errno;
    return result != 0 || found.si_pid != 0;
  }
  bool is_interruptible() const override { return true; }
  const char* outside() const override {
    return engine::active->family.is_exposed() ? "wait" : nullptr;
  }

  long which[3];
  unsigned hearings = engine::active->hearings();
};

/// `attempt` has WNOHANG, and the rest is as for waitid.
long await_child(const entry& in, const system_call& attempt, long kind, long id, long options) {
  if ((options & WNOHANG) != 0) {
    ++in.self().pace.reads_in_a_row;
    in->reach({.what = &starts_process});
  } else {
    const for_a_child child(kind, id, options);
    const wait_end how = wait_in_call(in, {.what = &awaits_child, .waits = &child}, true);
    if (how == wait_end::interrupted && !child.is_over(in.self())) return failure(EINTR);
  }
  const long result = attempt.make();
  in->signals.collect_real();
  return result;
}

long wait_for_any(const entry& in, const system_call& call) {
  return models::wait4(in, {.arguments = {-1, call.arguments[0]}, .number = SYS_wait4});
}

/// For those of the exec family that take no environment, by one that does.
long exec_with_environ(const entry& in, const system_call& call, any_function takes_one) {
  system_call whole = call.with(2, word(environ));
  whole.function = takes_one;
  return models::execve(in, whole);
}

long exec_by_path(const entry& in, const system_call& call) {
  return exec_with_environ(in, call, TIDYPOOL_REAL_AS(any_function, "execve"));
}

long exec_by_name(const entry& in, const system_call& call) {
  return exec_with_environ(in, call, TIDYPOOL_REAL_AS(any_function, "execvpe"));
}

struct cloned_start {
  int (*routine)(void*);
  void* argument;
  thread* parent;
};

int run_cloned(void* start) {
  const auto [routine, argument, parent] = *static_cast<cloned_start*>(start);
  resume_control(parent);
  leave_the_schedule();
  return routine(argument);
}

}  // namespace

// A vfork is made as a fork. Its child may do nothing that would tell the two apart.
long models::fork(const entry& in, const system_call& call) {
  const bool shares_memory = call.number == SYS_clone && (call.arguments[0] & CLONE_VM) != 0;
  if (shares_memory) in->give_up(reason::unsupported, "a thread is started by a system call");
  const std::optional<int> member = in->family.expect_child(false);
  if (!member) in->give_up(reason::unsupported, "a process is started that cannot be followed");
  const std::size_t trace_so_far = in->log().trace.size;
  const long child = call.number == SYS_clone ? call.make() : real_syscall(SYS_clone, SIGCHLD);
  child == 0 ? in->family.become(*member, trace_so_far)
             : in->family.note_birth(*member, static_cast<pid_t>(child));
  if (child > 0) in->family.offer_turn();
  return child;
}

long models::execve(const entry& in, const system_call& call) {
  // A search of the PATH tries many that are not there.
  const bool has_path = call.number == SYS_execve;
  if (has_path && ::access(call.get<const char*>(0), X_OK) != 0) return -1;
  const joining_environment environment(in->family, call.get<char* const*>(2),
                                        in->family.before_exec());
  signal_table::hand_back(in.self().signals.mask, false);
  call.with(2, word(environment.variables())).make();
  const int error = errno;
  signal_table::take_back();
  in->family.after_failed_exec();
  return failure(error);
}

long models::wait4(const entry& in, const system_call& call) {
  const auto id = call.get<pid_t>(0);
  const int options = call.get<int>(2);
  const idtype_t kind = id == -1 ? P_ALL : id > 0 ? P_PID : P_PGID;
  return await_child(in, call.with(2, options | WNOHANG), kind, id == 0 ? getpgrp() : std::abs(id),
                     options | WEXITED);
}

long models::waitid(const entry& in, const system_call& call) {
  const int options = call.get<int>(3);
  return await_child(in, call.with(3, options | WNOHANG), call.get<int>(0), call.get<int>(1),
                     options);
}

long models::exit_group(const entry& in, const system_call& call) {
  const int status = call.get<int>(0) & 0xff;
  if (status == 0 && in->live().size() > 1) in->reach({.what = &ends_all});
  if (family::is_follower()) in->family.exit_as_follower(status);
  if (status == 0) in->family.see_others_out();
  return real_syscall(SYS_exit_group, status);
}

// A child that shares nothing is forked, and keeps its parent's stack: the one that it is given may
// have no room for the hooks.
TIDYPOOL_WEAK_HOOK int clone_process(int (*)(void*), void*, int, void*, void*, void*,
                                     void*) __asm__("clone");

int clone_process(int (*routine)(void*), void* stack, int flags, void* argument, void* id,
                  void* locals, void* childs_id) {
  const auto real = TIDYPOOL_REAL_AS(decltype(&clone_process), "clone");
  const entry in;
  if (!in) return real(routine, stack, flags, argument, id, locals, childs_id);
  if (dispatch::is_on() && (flags & ~CSIGNAL) == 0) {
    const long child = models::fork(in, {.arguments = {flags}, .number = SYS_clone});
    if (child != 0) return static_cast<int>(child);
    const program_code out(in.self());
    _exit(routine(argument));
  }
  in->log().unseen.note(unseen_log::processes);
  in->family.expose();
  if ((flags & CLONE_VM) != 0) return real(routine, stack, flags, argument, id, locals, childs_id);
  cloned_start start{routine, argument, &in.self()};
  return real(run_cloned, stack, flags, &start, id, locals, childs_id);
}

// The child of a vfork would run the hooks on its parent's engine. Where no trap can make it a
// fork, this does. It has to leave no frame behind.
extern "C" [[gnu::used, gnu::visibility("hidden")]] void* tidypool_choose_a_fork() {
  const bool must_fork = controlled != nullptr && !dispatch::is_on();
  return must_fork ? reinterpret_cast<void*>(::fork) : TIDYPOOL_REAL_AS(void*, "vfork");
}

#if defined(__x86_64__)
#define TIDYPOOL_GO_TO_THAT_FORK "push %rax; call tidypool_choose_a_fork; pop %rcx; jmp *%rax"
#elif defined(__aarch64__)
#define TIDYPOOL_GO_TO_THAT_FORK \
  "str x30, [sp, -16]!; bl tidypool_choose_a_fork; ldr x30, [sp], 16; mov x16, x0; br x16"
#endif
#ifdef TIDYPOOL_GO_TO_THAT_FORK
asm(".pushsection .text; .balign 4; .weak vfork; .type vfork, %function\n"
    "vfork: " TIDYPOOL_GO_TO_THAT_FORK "\n.popsection");
#endif

TIDYPOOL_CALL(int, posix_spawn, spawn_program)
TIDYPOOL_CALL(int, posix_spawnp, spawn_program)
TIDYPOOL_CALL(int, system, run_command)
TIDYPOOL_CALL(long, popen, open_command)
TIDYPOOL_CALL(int, pclose, close_command)
TIDYPOOL_CALL(int, execve, models::execve)
TIDYPOOL_CALL(int, execv, exec_by_path)
TIDYPOOL_CALL(int, execvp, exec_by_name)
TIDYPOOL_CALL(int, wait, wait_for_any)
TIDYPOOL_CALL(int, waitpid, models::wait4)
TIDYPOOL_CALL(int, wait4, models::wait4)
TIDYPOOL_CALL(int, waitid, models::waitid)
TIDYPOOL_CALL(int, _exit, models::exit_group)

}  // namespace tidypool::scheduler
