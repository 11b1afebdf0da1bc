// Calls on files. They are real, and each is a step, since threads share names, descriptor numbers
// and offsets.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <cstdio>

#include "proptests/scheduler/runtime/hooks/descriptor_calls.hpp"
#include "proptests/scheduler/runtime/kernel/thread_count.hpp"

namespace tidypool::scheduler {
namespace {

/// One with no name ends with the schedule.
void note_if_lasting(const entry& in, int descriptor) {
  struct stat file{};
  const int programs_errno = errno;
  if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink > 0) {
    in->log().unseen.note(unseen_log::files);
  }
  errno = programs_errno;
}

long open_with(const entry& in, const system_call& call, const char* path, int flags) {
  step_or_cancel(in, call);
  in->write(in->descriptors.all);
  if (call.is_a_step()) in->trace.step("opens a file");
  const auto descriptor = static_cast<int>(call.make());
  if (descriptor < 0) return descriptor;
  in->descriptors.forget(descriptor);
  correct_thread_count(path, descriptor, in->live().size());
  if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0) note_if_lasting(in, descriptor);
  return descriptor;
}

/// `attempt` does not block. If the schedule has locked no file, the holder is outside it.
long lock_file(const entry& in, const system_call& call, const system_call& attempt, bool waits) {
  begin_changing(in, call, "locks or unlocks a file");
  descriptor_table& table = in->descriptors;
  const int programs_errno = errno;
  while (attempt.make() != 0) {
    if (!waits || (errno != EAGAIN && errno != EACCES)) return -1;
    const bool is_outside = (table.file_locks == 0 && !family::exists()) || in->family.is_exposed();
    if (!await_a_change(in, "a lock on a file", is_outside)) return -1;
  }
  errno = programs_errno;
  ++table.changes;
  ++table.file_locks;
  step_around(in, call);
  return 0;
}

/// For a function that makes its calls inside libc.
long step_before_libc(const entry& in, const system_call& call) {
  begin_changing(in, call, "opens a file");
  const program_code out(in.self());
  const auto [a, b, c, d, e, f] = call.arguments;
  return call.function(a, b, c, d, e, f);
}

long reopen_stream(const entry& in, const system_call& call) {
  process_is_spent = true;
  return step_before_libc(in, call);
}

}  // namespace

long models::open(const entry& in, const system_call& call) {
  return open_with(in, call, call.get<const char*>(0), call.get<int>(1));
}

long models::openat(const entry& in, const system_call& call) {
  return open_with(in, call, call.get<const char*>(1), call.get<int>(2));
}

long models::creat(const entry& in, const system_call& call) {
  return open_with(in, call, call.get<const char*>(0), O_CREAT);
}

long models::flock(const entry& in, const system_call& call) {
  const int how = call.get<int>(1);
  return lock_file(in, call, call.with(1, how | LOCK_NB), (how & LOCK_NB) == 0);
}

long models::lock_range(const entry& in, const system_call& call) {
  const int how = call.get<int>(1);
  return lock_file(in, call, call.with(1, how == F_SETLKW ? F_SETLK : F_OFD_SETLK),
                   how != F_OFD_SETLK);
}

long models::look_at_files(const entry& in, const system_call& call) {
  step_around(in, call);
  in->read(in->descriptors.all);
  if (call.is_a_step()) ++in.self().pace.reads_in_a_row, in->trace.step("looks at a file");
  return call.make();
}

long models::use_file(const entry& in, const system_call& call) {
  begin_changing(in, call, "uses a descriptor");
  return call.make();
}

long models::change_file(const entry& in, const system_call& call) {
  begin_changing(in, call, "changes a file");
  note_if_lasting(in, call.get<int>(0));
  return call.make();
}

long models::change_files(const entry& in, const system_call& call) {
  begin_changing(in, call, "changes a file");
  const long result = call.make();
  if (result == 0) in->log().unseen.note(unseen_log::files);
  return result;
}

#define TIDYPOOL_BOTH_SIZES(result, name, its_model) \
  TIDYPOOL_CALL(result, name, its_model) TIDYPOOL_CALL(result, name##64, its_model)

TIDYPOOL_BOTH_SIZES(int, open, models::open)
TIDYPOOL_BOTH_SIZES(int, openat, models::openat)
TIDYPOOL_BOTH_SIZES(int, creat, models::creat)
TIDYPOOL_BOTH_SIZES(long, fopen, step_before_libc)
TIDYPOOL_BOTH_SIZES(long, freopen, reopen_stream)
TIDYPOOL_BOTH_SIZES(long, lseek, models::use_file)
TIDYPOOL_BOTH_SIZES(long, pread, models::look_at_files)
TIDYPOOL_BOTH_SIZES(int, stat, models::look_at_files)
TIDYPOOL_BOTH_SIZES(int, lstat, models::look_at_files)
TIDYPOOL_BOTH_SIZES(int, fstat, models::look_at_files)
TIDYPOOL_BOTH_SIZES(long, pwrite, models::change_file)
TIDYPOOL_BOTH_SIZES(int, ftruncate, models::change_file)
TIDYPOOL_CALL(int, access, models::look_at_files)
TIDYPOOL_CALL(int, flock, models::flock)
TIDYPOOL_CALL(int, unlink, models::change_files)
TIDYPOOL_CALL(int, unlinkat, models::change_files)
TIDYPOOL_CALL(int, remove, models::change_files)
TIDYPOOL_CALL(int, rename, models::change_files)
TIDYPOOL_CALL(int, renameat, models::change_files)
TIDYPOOL_CALL(int, link, models::change_files)
TIDYPOOL_CALL(int, symlink, models::change_files)
TIDYPOOL_CALL(int, mkdir, models::change_files)
TIDYPOOL_CALL(int, rmdir, models::change_files)

// Test frameworks flush their output all the time, and a trap costs as much as a short schedule.
TIDYPOOL_WEAK_HOOK int fflush(std::FILE* stream) {
  const auto real = TIDYPOOL_REAL_AS(int (*)(std::FILE*), "fflush");
  if (controlled == nullptr || stream != stdout || !dispatch::is_on()) return real(stream);
  if (const entry in; fileno(stream) == STDOUT_FILENO &&
                      !in->descriptors.is_inside(STDOUT_FILENO) && ftrylockfile(stream) == 0) {
    const int result = real(stream);
    return funlockfile(stream), result;
  }
  return real(stream);
}

}  // namespace tidypool::scheduler
