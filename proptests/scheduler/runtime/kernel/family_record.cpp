#include "proptests/scheduler/runtime/kernel/family_record.hpp"

namespace tidypool::scheduler {
namespace {

void take_the_account(const family_record& family, run_log& log) {
  log.message.clear();
  if (!family.is_of_the_first) log.message.append(std::string_view("in a child process, "));
  log.message.append(family.message.view());
  log.trace.clear();
  log.trace.append(family.trace.view());
  if (family.end == ending::none) return;
  log.broken = family.broken;
  log.why = family.why;
  log.end = family.end;
  log.by_sanitizer = family.by_sanitizer;
  log.is_unexplained = false;
  log.watched = family.watched;
}

}  // namespace

void family_record::hand_in(run_log& log) {
  if (members.size == 0) return;
  __atomic_store_n(&generation, generation + 1, __ATOMIC_SEQ_CST);
  for (const member& one : members.view()) {
    const bool is_left =
        &one != members.items && one.is != member::ending && one.is != member::ended;
    if (one.is_unfollowed || is_left) unseen.note(unseen_log::processes);
  }
  log.unseen.add(unseen);
  log.saw_second_thread |= saw_second_thread;
  log.most_threads = std::max(log.most_threads, most_threads);
  log.saw_atomics |= saw_atomics;
  log.saw_sanitizers_atomics |= saw_sanitizers_atomics;

  const bool explains = log.end == ending::failed && (log.is_unexplained || is_of_the_first);
  if (has_account && (end != ending::none || explains)) take_the_account(*this, log);
  members.clear();
  has_account = false;
  end = ending::none;
}

}  // namespace tidypool::scheduler
