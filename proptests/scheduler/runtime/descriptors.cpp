#include "proptests/scheduler/runtime/descriptors.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/kernel/cancellation.hpp"
#include "proptests/scheduler/runtime/real.hpp"

namespace tidypool::scheduler {
namespace {

descriptor_wait* wait_of(const thread& someone) {
  if (someone.next.what->code != op::descriptor) return nullptr;
  return const_cast<descriptor_wait*>(someone.waiting_as<descriptor_wait>());
}

}  // namespace

bool descriptor_table::is_inside(int descriptor) const {
  const auto index = static_cast<std::size_t>(descriptor);
  return index < entries_.size() && entries_[index].inside;
}

virtual_timer* descriptor_table::timer_of(int descriptor) const {
  return is_inside(descriptor) ? entries_[descriptor].timer.get() : nullptr;
}

signal_reader* descriptor_table::signal_reader_of(int descriptor) const {
  return is_inside(descriptor) ? entries_[descriptor].signals.get() : nullptr;
}

std::optional<channels> descriptor_table::channels_of(int descriptor) const {
  const auto index = static_cast<std::size_t>(descriptor);
  return index < entries_.size() ? entries_[index].ways : std::nullopt;
}

void descriptor_table::put(int descriptor, entry made) {
  if (descriptor < 0) return;
  entries_.resize(std::max<std::size_t>(entries_.size(), descriptor + 1));
  entries_[descriptor] = std::move(made);
}

void descriptor_table::add(int descriptor, std::shared_ptr<virtual_timer> timer) {
  const std::uint64_t own = ++channels_made_;
  put(descriptor, {true, channels{own, own}, std::move(timer)});
}

void descriptor_table::add_pair(int first, int second) {
  const std::uint64_t there = ++channels_made_, back = ++channels_made_;
  put(first, {true, channels{back, there}});
  put(second, {true, channels{there, back}});
}

void descriptor_table::duplicate(int original, int copy) {
  if (channels_of(original)) put(copy, entries_[original]);
}

void descriptor_table::add_signal_reader(int descriptor, signal_set wanted) {
  add(descriptor);
  entries_[descriptor].signals = std::make_shared<signal_reader>(signal_reader{wanted});
}

void descriptor_table::inherit() {
  constexpr int most_inherited = 64;
  const int programs_errno = errno;
  for (int descriptor = 0; descriptor < most_inherited; ++descriptor) {
    struct stat file{};
    if (fstat(descriptor, &file) == 0 && S_ISFIFO(file.st_mode)) add(descriptor);
  }
  errno = programs_errno;
}

void descriptor_table::add_to_set(int set, int member) {
  if (!is_inside(member)) return expose(set);
  std::vector<int>& sets = entries_[member].sets;
  if (std::ranges::count(sets, set) == 0) sets.push_back(set);
}

void descriptor_table::expose(int descriptor) {
  if (!is_inside(descriptor)) return;
  entries_[descriptor].inside = false;
  for (const int set : entries_[descriptor].sets) expose(set);
}

// A call that is blocked keeps its file open, and the close does not wake it.
void descriptor_table::before_closing(int descriptor) {
  if (std::ranges::binary_search(older_descriptors, descriptor)) process_is_spent = true;
  for (const thread* someone : engine::active->live()) {
    descriptor_wait* const wait = wait_of(*someone);
    if (wait == nullptr) continue;
    for (pollfd& watched : wait->watched_) {
      if (watched.fd != descriptor || descriptor < 0) continue;
      constexpr long out_of_the_way = 512;
      const long copy = real_syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, out_of_the_way);
      if (copy < 0) continue;
      watched.fd = wait->stand_ins_.emplace_back(static_cast<int>(copy));
      duplicate(descriptor, watched.fd);
    }
  }
  reset_if_last(descriptor);
  forget(descriptor);
  ++changes;
}

void descriptor_table::before_closing(unsigned first, unsigned last) {
  for (unsigned next = first, end = entries_.size(); next <= last && next < end; ++next) {
    before_closing(static_cast<int>(next));
  }
}

void descriptor_table::forget(int descriptor) {
  if (channels_of(descriptor)) entries_[descriptor] = {};
  update_waiters();
}

void descriptor_table::fire_timers(instant now) {
  for (std::size_t descriptor = 0; descriptor < entries_.size(); ++descriptor) {
    virtual_timer* const timer = entries_[descriptor].timer.get();
    if (timer == nullptr || timer->expiry > now) continue;
    const instant count = timer->interval == 0 ? 1 : (now - timer->expiry) / timer->interval + 1;
    const bool repeats = timer->interval != 0 && timer->interval < never - now;
    timer->expiry = repeats ? timer->expiry + count * timer->interval : never;
    timer->fired = true;
    real_syscall(SYS_write, static_cast<long>(descriptor), word(&count), sizeof count);
    update_waiters();
  }
}

instant descriptor_table::next_expiry() const {
  instant earliest = never;
  for (const entry& open : entries_) {
    if (open.timer && !open.timer->fired) earliest = std::min(earliest, open.timer->expiry);
  }
  return earliest;
}

void descriptor_table::update_waiters() {
  for (thread* someone : engine::active->live()) {
    if (descriptor_wait* const wait = wait_of(*someone)) wait->update(someone->next);
  }
}

void descriptor_table::show_signals(signal_set pending) {
  for (std::size_t descriptor = 0; descriptor < entries_.size(); ++descriptor) {
    signal_reader* const reader = entries_[descriptor].signals.get();
    if (reader == nullptr || reader->is_readable == ((pending & reader->wanted) != 0)) continue;
    reader->is_readable = !reader->is_readable;
    std::uint64_t count = 1;
    engine::active->write_in_place(all);
    real_syscall(reader->is_readable ? SYS_write : SYS_read, static_cast<long>(descriptor),
                 word(&count), sizeof count);
  }
}

descriptor_wait::descriptor_wait(const char* call, std::vector<pollfd> watched, instant deadline)
    : call_(call), watched_(std::move(watched)), deadline_(deadline) {
  if (engine::active->trace.is_on()) waits_.waits = words_ = std::string("waits in ") + call;
}

descriptor_wait::~descriptor_wait() {
  for (const int copy : stand_ins_) {
    engine::active->descriptors.forget(copy);
    real_syscall(SYS_close, copy);
  }
}

bool descriptor_wait::is_ready() const {
  timespec no_time{};
  const auto count = static_cast<long>(watched_.size());
  return real_syscall(SYS_ppoll, word(watched_.data()), count, word(&no_time)) != 0;
}

const char* descriptor_wait::outside() const {
  const engine& schedule = *engine::active;
  const bool is_exposed = schedule.family.is_exposed();
  const auto is_outside = [&](const pollfd& one) {
    return one.fd >= 0 && (is_exposed || !schedule.descriptors.is_inside(one.fd));
  };
  return std::ranges::any_of(watched_, is_outside) ? call_ : nullptr;
}

void descriptor_wait::update(intent& step) const {
  step.deadline = std::min(deadline_, engine::active->descriptors.next_expiry());
}

wait_end descriptor_wait::await(const entry& in, bool restarts) {
  descriptor_table& table = in->descriptors;
  for (;;) {
    test_cancellation(in);
    intent step{.what = &waits_, .waits = this};
    update(step);
    const bool is_interrupted = in->reach(step) == wait_end::interrupted;
    in->read(table.all);
    if (is_interrupted && !in.self().signals.goes_on(restarts)) return wait_end::interrupted;
    table.fire_timers(in->clock.now());
    if (is_ready()) return in->write(table.all), wait_end::ready;
    if (in->clock.now() >= deadline_) return wait_end::timed_out;
  }
}

}  // namespace tidypool::scheduler
