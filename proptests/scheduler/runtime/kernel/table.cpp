// What each system call means to a schedule. One that has no row here is made, and is reported.

#include <sys/syscall.h>

#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/kernel/models.hpp"

namespace tidypool::scheduler {
namespace {

long harmless(const entry&, const system_call& call) { return call.make(); }

/// It may end a wait later on, as a completion of io_uring does by an eventfd.
long unknown(const entry& in, const system_call& call) {
  in->log().unseen.note_call(call.number);
  in->family.expose();
  in->read_everything();
  return models::spend(in, call);
}

struct row {
  long number;
  model* does;
};

#define TIDYPOOL_ROW(name, does) {SYS_##name, does}
#define TIDYPOOL_OWN(name) {SYS_##name, models::name}

// clang-format off
constexpr row rows[] = {
    // Modelled: it may block or wake, or would tell one machine from another.
    TIDYPOOL_OWN(futex), TIDYPOOL_OWN(membarrier), TIDYPOOL_OWN(sched_yield),
    {449, models::futex_waitv},  // It has this number on every processor.
    TIDYPOOL_OWN(clock_gettime), TIDYPOOL_OWN(gettimeofday), TIDYPOOL_OWN(nanosleep),
    TIDYPOOL_OWN(clock_nanosleep), TIDYPOOL_OWN(setitimer), TIDYPOOL_OWN(getitimer),
    TIDYPOOL_OWN(timerfd_create), TIDYPOOL_OWN(timerfd_gettime), TIDYPOOL_OWN(timerfd_settime),
    TIDYPOOL_OWN(gettid), TIDYPOOL_OWN(getcpu), TIDYPOOL_OWN(getrandom),
    TIDYPOOL_OWN(sched_getaffinity), TIDYPOOL_OWN(sched_setaffinity),
    TIDYPOOL_OWN(kill), TIDYPOOL_OWN(tkill), TIDYPOOL_OWN(tgkill), TIDYPOOL_OWN(rt_sigqueueinfo),
    TIDYPOOL_OWN(rt_tgsigqueueinfo), TIDYPOOL_OWN(rt_sigprocmask), TIDYPOOL_OWN(rt_sigpending),
    TIDYPOOL_OWN(rt_sigsuspend), TIDYPOOL_OWN(rt_sigtimedwait), TIDYPOOL_OWN(signalfd4),
    TIDYPOOL_OWN(read), TIDYPOOL_OWN(write), TIDYPOOL_OWN(readv), TIDYPOOL_OWN(writev),
    TIDYPOOL_OWN(recvfrom), TIDYPOOL_OWN(sendto), TIDYPOOL_OWN(recvmsg), TIDYPOOL_OWN(sendmsg),
    TIDYPOOL_OWN(ppoll), TIDYPOOL_OWN(pselect6), TIDYPOOL_OWN(epoll_pwait),
    {441, models::epoll_pwait2}, TIDYPOOL_OWN(epoll_ctl), TIDYPOOL_OWN(flock),
    TIDYPOOL_OWN(socket), TIDYPOOL_OWN(bind), TIDYPOOL_OWN(listen), TIDYPOOL_OWN(connect),
    TIDYPOOL_OWN(accept), TIDYPOOL_ROW(accept4, models::accept), TIDYPOOL_OWN(shutdown),
    TIDYPOOL_ROW(clone, models::fork), TIDYPOOL_OWN(execve), TIDYPOOL_OWN(wait4),
    TIDYPOOL_OWN(waitid), TIDYPOOL_OWN(exit_group), TIDYPOOL_ROW(exit, models::exit_thread),

    // Real, but a step on the descriptors and files that all threads share.
    TIDYPOOL_OWN(openat), TIDYPOOL_OWN(close), TIDYPOOL_OWN(close_range), TIDYPOOL_OWN(dup),
    TIDYPOOL_ROW(dup3, models::dup2), TIDYPOOL_OWN(fcntl), TIDYPOOL_ROW(pipe2, models::pipe),
    TIDYPOOL_OWN(socketpair), TIDYPOOL_ROW(eventfd2, models::eventfd),
    TIDYPOOL_ROW(epoll_create1, models::eventfd), TIDYPOOL_ROW(memfd_create, models::use_file),
    TIDYPOOL_ROW(lseek, models::use_file), TIDYPOOL_ROW(getdents64, models::use_file),
    TIDYPOOL_ROW(ioctl, models::use_file), TIDYPOOL_ROW(setsockopt, models::use_file),
    TIDYPOOL_ROW(pread64, models::look_at_files), TIDYPOOL_ROW(preadv, models::look_at_files),
    TIDYPOOL_ROW(fstat, models::look_at_files), TIDYPOOL_ROW(newfstatat, models::look_at_files),
    TIDYPOOL_ROW(statx, models::look_at_files), TIDYPOOL_ROW(faccessat, models::look_at_files),
    TIDYPOOL_ROW(faccessat2, models::look_at_files),
    TIDYPOOL_ROW(readlinkat, models::look_at_files),
    TIDYPOOL_ROW(pwrite64, models::change_file), TIDYPOOL_ROW(pwritev, models::change_file),
    TIDYPOOL_ROW(ftruncate, models::change_file), TIDYPOOL_ROW(fallocate, models::change_file),
    TIDYPOOL_ROW(fchmod, models::change_file), TIDYPOOL_ROW(fchown, models::change_file),
    TIDYPOOL_ROW(truncate, models::change_files), TIDYPOOL_ROW(unlinkat, models::change_files),
    TIDYPOOL_ROW(renameat, models::change_files), TIDYPOOL_ROW(renameat2, models::change_files),
    TIDYPOOL_ROW(mkdirat, models::change_files), TIDYPOOL_ROW(mknodat, models::change_files),
    TIDYPOOL_ROW(linkat, models::change_files), TIDYPOOL_ROW(symlinkat, models::change_files),
    TIDYPOOL_ROW(fchmodat, models::change_files), TIDYPOOL_ROW(fchownat, models::change_files),
    TIDYPOOL_ROW(utimensat, models::change_files),

    // Undone when the schedule ends.
    TIDYPOOL_OWN(mmap), TIDYPOOL_OWN(munmap), TIDYPOOL_OWN(mprotect),
    TIDYPOOL_ROW(madvise, models::mprotect), TIDYPOOL_OWN(rt_sigaction), TIDYPOOL_OWN(sigaltstack),

    // Undone only by a new process.
    TIDYPOOL_OWN(prctl), TIDYPOOL_ROW(prlimit64, models::prlimit), TIDYPOOL_OWN(setpriority),
    TIDYPOOL_ROW(brk, models::spend), TIDYPOOL_ROW(mremap, models::spend),
    TIDYPOOL_ROW(mlock, models::spend), TIDYPOOL_ROW(munlock, models::spend),
    TIDYPOOL_ROW(chdir, models::spend), TIDYPOOL_ROW(fchdir, models::spend),
    TIDYPOOL_ROW(umask, models::spend), TIDYPOOL_ROW(setrlimit, models::spend),
    TIDYPOOL_ROW(setsid, models::spend), TIDYPOOL_ROW(setpgid, models::spend),
    TIDYPOOL_ROW(setuid, models::spend), TIDYPOOL_ROW(setgid, models::spend),
    TIDYPOOL_ROW(setreuid, models::spend), TIDYPOOL_ROW(setregid, models::spend),
    TIDYPOOL_ROW(setresuid, models::spend), TIDYPOOL_ROW(setresgid, models::spend),
    TIDYPOOL_ROW(setgroups, models::spend), TIDYPOOL_ROW(sched_setparam, models::spend),
    TIDYPOOL_ROW(sched_setscheduler, models::spend),

    // Harmless.
    TIDYPOOL_OWN(getpriority), TIDYPOOL_ROW(getpid, harmless), TIDYPOOL_ROW(getppid, harmless),
    TIDYPOOL_ROW(getuid, harmless), TIDYPOOL_ROW(geteuid, harmless), TIDYPOOL_ROW(getgid, harmless),
    TIDYPOOL_ROW(getegid, harmless), TIDYPOOL_ROW(getresuid, harmless),
    TIDYPOOL_ROW(getresgid, harmless), TIDYPOOL_ROW(getgroups, harmless),
    TIDYPOOL_ROW(getpgid, harmless), TIDYPOOL_ROW(getsid, harmless), TIDYPOOL_ROW(uname, harmless),
    TIDYPOOL_ROW(sysinfo, harmless), TIDYPOOL_ROW(getcwd, harmless), TIDYPOOL_ROW(times, harmless),
    TIDYPOOL_ROW(getrlimit, harmless), TIDYPOOL_ROW(getrusage, harmless),
    TIDYPOOL_ROW(clock_getres, harmless), TIDYPOOL_ROW(sched_getparam, harmless),
    TIDYPOOL_ROW(sched_getscheduler, harmless), TIDYPOOL_ROW(sched_get_priority_min, harmless),
    TIDYPOOL_ROW(sched_get_priority_max, harmless), TIDYPOOL_ROW(getsockname, harmless),
    TIDYPOOL_ROW(getpeername, harmless), TIDYPOOL_ROW(getsockopt, harmless),
    TIDYPOOL_ROW(statfs, harmless), TIDYPOOL_ROW(fstatfs, harmless), TIDYPOOL_ROW(fsync, harmless),
    TIDYPOOL_ROW(fdatasync, harmless), TIDYPOOL_ROW(msync, harmless),
    TIDYPOOL_ROW(fadvise64, harmless), TIDYPOOL_ROW(mincore, harmless),
    TIDYPOOL_ROW(get_mempolicy, harmless), TIDYPOOL_ROW(capget, harmless),
    TIDYPOOL_ROW(get_robust_list, harmless), TIDYPOOL_ROW(set_robust_list, harmless),

#ifdef SYS_open  // Newer processors have only the general forms of these.
    TIDYPOOL_OWN(time), TIDYPOOL_OWN(alarm), TIDYPOOL_OWN(pause), TIDYPOOL_OWN(signalfd),
    TIDYPOOL_OWN(poll), TIDYPOOL_OWN(select), TIDYPOOL_OWN(epoll_wait), TIDYPOOL_OWN(fork),
    TIDYPOOL_ROW(vfork, models::fork), TIDYPOOL_OWN(open), TIDYPOOL_OWN(creat), TIDYPOOL_OWN(dup2),
    TIDYPOOL_OWN(pipe), TIDYPOOL_OWN(eventfd), TIDYPOOL_ROW(epoll_create, models::eventfd),
    TIDYPOOL_ROW(stat, models::look_at_files), TIDYPOOL_ROW(lstat, models::look_at_files),
    TIDYPOOL_ROW(access, models::look_at_files), TIDYPOOL_ROW(readlink, models::look_at_files),
    TIDYPOOL_ROW(unlink, models::change_files), TIDYPOOL_ROW(rename, models::change_files),
    TIDYPOOL_ROW(mkdir, models::change_files), TIDYPOOL_ROW(rmdir, models::change_files),
    TIDYPOOL_ROW(link, models::change_files), TIDYPOOL_ROW(symlink, models::change_files),
    TIDYPOOL_ROW(chmod, models::change_files), TIDYPOOL_ROW(chown, models::change_files),
    TIDYPOOL_ROW(getpgrp, harmless),
#endif
};
// clang-format on

constexpr auto models_by_number = [] {
  std::array<model*, unseen_log::most_calls> all{};
  all.fill(unknown);
  for (const auto& [number, does] : rows) all.at(number) = does;
  return all;
}();

constexpr std::pair<long, const char*> call_names[] = {
#include "system_call_names.inc"
};

/// The kernel delivers signals on the way back from any call.
long returning(const entry& in, long result) {
  if (in.self().is_interrupted) in->signals.attend();
  return result;
}

}  // namespace

long system_call::make() const {
  const auto [a, b, c, d, e, f] = arguments;
  if (function == nullptr) return real_syscall(number, a, b, c, d, e, f);
  sanitizer::look();
  const long result = function(a, b, c, d, e, f);
  sanitizer::look_away();
  return gives_int ? static_cast<int>(result) : result;
}

long take_by_number(const entry& in, const system_call& call) {
  const auto index = static_cast<std::size_t>(call.number);
  model& does = index < models_by_number.size() ? *models_by_number[index] : unknown;
  const no_cancellation shield(in.self(), call.from == system_call::origin::program);
  return returning(in, does(in, call));
}

[[gnu::noinline]] long take_by(model& does, const system_call& call) {
  const auto [a, b, c, d, e, f] = call.arguments;
  if (sanitizers_code.holds(std::uintptr_t(call.caller))) return call.function(a, b, c, d, e, f);
  const entry in;
  return returning(in, does(in, call));
}

std::string name_of_call(long number) {
  for (const auto& [known, name] : call_names) {
    if (known == number) return name;
  }
  return "system call " + std::to_string(number);
}

}  // namespace tidypool::scheduler
