#pragma once

// The models that the table names, by the file in hooks/ that has them. Each takes the arguments of
// the system call that it is named for.

#include "proptests/scheduler/runtime/kernel/system_call.hpp"

namespace tidypool::scheduler::models {

// futex.cpp
model futex, futex_waitv, membarrier;
// time.cpp
model clock_gettime, gettimeofday, time, nanosleep, clock_nanosleep, sched_yield;
// thread.cpp
model gettid, exit_thread;
// cores.cpp
model sched_getaffinity, sched_setaffinity, getcpu;
// randomness.cpp
model getrandom;
// signal.cpp
model rt_sigaction, rt_sigprocmask, rt_sigpending, sigaltstack, kill, tkill, tgkill,
    rt_sigqueueinfo, rt_tgsigqueueinfo, pause, rt_sigsuspend, rt_sigtimedwait, signalfd, signalfd4;
// timer.cpp
model alarm, setitimer, getitimer;
// read_write.cpp
model read, write, readv, writev, recvfrom, sendto, recvmsg, sendmsg;
// poll.cpp
model poll, ppoll, select, pselect6, epoll_wait, epoll_pwait, epoll_pwait2;
// open_close.cpp
model pipe, socketpair, eventfd, dup, dup2, fcntl, close, close_range, epoll_ctl, timerfd_create,
    timerfd_gettime, timerfd_settime;
// socket.cpp
model socket, bind, listen, connect, accept, shutdown;
// file.cpp
model open, openat, creat, flock, lock_range, look_at_files, use_file, change_file, change_files;
// process.cpp
model mmap, munmap, mprotect, prctl, prlimit, setpriority, getpriority, spend;
// children.cpp
model fork, execve, wait4, waitid, exit_group;

}  // namespace tidypool::scheduler::models
