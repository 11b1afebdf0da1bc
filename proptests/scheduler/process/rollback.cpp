#include "proptests/scheduler/process/rollback.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "proptests/scheduler/runtime/descriptors.hpp"
#include "proptests/scheduler/runtime/heap.hpp"
#include "proptests/scheduler/runtime/kernel/mappings.hpp"
#include "proptests/scheduler/runtime/real.hpp"
#include "proptests/scheduler/runtime/switcher.hpp"

namespace tidypool::scheduler {

// From the thread's block to where the kernel writes which processor it is on. Since glibc 2.35.
[[gnu::weak]] extern const std::ptrdiff_t rseq_offset __asm__("__rseq_offset");

namespace {

// Past these, a fork is no slower.
constexpr std::size_t most_bytes_copied = 8 << 20;
constexpr std::uint64_t most_bytes_tracked = std::uint64_t{16} << 30;

// Clang inlines a whole engine into the frame that saves.
constexpr std::size_t own_frames = 64 << 10;

char* at(std::uintptr_t address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::vector<address_range> private_memory(bool& holds_code) {
  std::vector<address_range> untracked(untracked_ranges().begin(), untracked_ranges().end());
  std::ranges::sort(untracked, {}, &address_range::start);
  std::vector<address_range> ranges;
  std::ifstream maps("/proc/self/maps");
  address_range next{};
  char dash = 0;
  for (std::string rest; maps >> std::hex >> next.start >> dash >> next.end;) {
    std::getline(maps, rest);
    if (rest.size() < 5 || rest[2] != 'w' || rest[4] != 'p') continue;
    holds_code = holds_code || rest[3] == 'x';
    around(untracked, next, [&](address_range part) { ranges.push_back(part); });
  }
  return ranges;
}

std::vector<int> open_descriptors() {
  std::set<int> listed;
  std::error_code none;
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd", none)) {
    listed.insert(std::stoi(file.path().filename()));
  }
  std::erase_if(listed, [](int descriptor) { return fcntl(descriptor, F_GETFD) < 0; });
  return {listed.begin(), listed.end()};
}

/// In pages. It must not allocate.
long address_space_size() {
  char text[32] = {};
  const int file = open("/proc/self/statm", O_RDONLY);
  real_syscall(SYS_read, file, word(text), sizeof text - 1);
  real_syscall(SYS_close, file);
  return std::strtol(text, nullptr, 10);
}

bool close_from_to(long first, long last) {
  return first > last || real_syscall(SYS_close_range, first, last, 0) == 0;
}

[[gnu::noinline]] void grow_the_stack() {
  volatile char room[2 * own_frames];
  for (std::size_t offset = 0; offset < sizeof room; offset += 1024) room[offset] = 0;
}

/// So that they are among the known pages, which a tripwire leaves open.
void write_to_own_pages(std::uintptr_t frame) {
  const auto write_to = [](std::uintptr_t address) {
    volatile char& byte = *at(address);
    const char same = byte;
    byte = same;
  };
  for (std::size_t depth = 1; depth < own_frames / 2; depth += 1024) write_to(frame - depth);
  if (&rseq_offset != nullptr) write_to(pthread_self() + rseq_offset);
}

}  // namespace

struct rollback::store {
  struct piece {
    char* place;
    std::size_t offset, size;
  };

  doorbell asked, answered;
  std::size_t pieces_filled, bytes_used;
  fixed_list<address_range, 2048> pages;
  fixed_list<piece, 8192> pieces;
  std::uint64_t page_map[4096];
  alignas(4096) char bytes[most_bytes_copied];
};

rollback::rollback(const void* frame, bool one_kernel_thread)
    : frame_(std::uintptr_t(frame)),
      usage_of_(one_kernel_thread ? RUSAGE_THREAD : RUSAGE_SELF),
      spared_(lazy_bindings()),
      descriptors_(open_descriptors()),
      store_(make_shared_memory<store>()) {
  spared_.push_back({frame_ - own_frames, frame_});
  std::ranges::sort(spared_, {}, &address_range::start);
}

bool rollback::save(pid_t& keeper) {
  grow_the_stack();
  // A huge page is told apart only as a whole.
  real_syscall(SYS_prctl, PR_SET_THP_DISABLE, 1);
  bool holds_code = false;
  // Listing the memory may add to it.
  for (int round = 0; round < 4 && size_ != address_space_size(); ++round) {
    size_ = address_space_size();
    tracked_ = private_memory(holds_code);
  }
  std::uint64_t total = 0;
  for (const address_range& range : tracked_) total += range.end - range.start;
  if (total == 0 || total > most_bytes_tracked || descriptors_.empty()) return false;
  older_descriptors = descriptors_;
  if (!holds_code && usage_of_ == RUSAGE_THREAD) wire_due_in_ = wire_pause_;

  if (!start_clone(store_.get(), keeper)) return false;

  // An emulator or a sandbox may count faults or describe pages otherwise.
  static constinit volatile bool written = false;
  written = true;
  const bool restored = restore();
  return restored && !written;
}

void rollback::forget_pages(pid_t& sharer) {
  if (!start_clone(nullptr, sharer)) return;
  store_->pages.clear();
  store_->pieces.clear();
  store_->pieces_filled = store_->bytes_used = 0;
}

bool rollback::start_clone(store* served, pid_t& id) {
  faults_seen_ = page_faults();
  alignas(16) char stack[own_frames / 4];
  const int flags = CLONE_PARENT | CLONE_PARENT_SETTID | SIGCHLD;
  return clone(keep, std::end(stack), flags, served, &id) >= 0;
}

int rollback::keep(void* shared) {
  real_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  set_real_signal_mask(~std::uint64_t{0});
  close_from_to(0, INT_MAX);
  while (shared == nullptr) real_syscall(SYS_ppoll);
  store& kept = *static_cast<store*>(shared);
  for (;;) {
    kept.asked.wait();
    for (; kept.pieces_filled < kept.pieces.size; ++kept.pieces_filled) {
      const auto [place, offset, size] = kept.pieces.items[kept.pieces_filled];
      std::memcpy(kept.bytes + offset, place, size);
    }
    kept.answered.ring();
  }
}

bool rollback::restore() {
  if (process_is_spent) return false;
  heap::wipe();
  mappings::unmap_all();
  if (!wire_.is_set()) --wire_due_in_;
  const bool sets_wire = wire_due_in_ == 0;
  if (sets_wire) write_to_own_pages(frame_);
  if (!wire_.is_set() && !ask_the_kernel()) return false;
  for (const auto& [place, offset, size] : store_->pieces.view()) {
    std::memcpy(place, store_->bytes + offset, size);
  }
  if (sets_wire) {
    const std::span open(store_->pages.items, store_->pages.size);
    std::ranges::sort(open, {}, &address_range::start);
    wire_.set(tracked_, open);
    wire_due_in_ = wire_pause_ *= 2;
  }
  return true;
}

bool rollback::ask_the_kernel() {
  long first = 0;
  for (const int kept : descriptors_) {
    if (!close_from_to(std::exchange(first, kept + 1), kept - 1)) return false;
  }
  if (!close_from_to(first, INT_MAX)) return false;
  const long faults = page_faults();
  return std::exchange(faults_seen_, faults) == faults || find_written_pages();
}

long rollback::page_faults() const {
  rusage used{};
  getrusage(usage_of_, &used);
  return used.ru_minflt + used.ru_majflt;
}

bool rollback::find_written_pages() {
  constexpr std::uint64_t exclusive = 1ULL << 56, of_a_file = 1ULL << 61, swapped = 1ULL << 62;
  const std::size_t page_size = getpagesize();
  const int file = open("/proc/self/pagemap", O_RDONLY);
  bool sound = file >= 0 && address_space_size() == size_;
  for (const address_range& range : tracked_) {
    for (std::uintptr_t page = range.start; sound && page < range.end;) {
      const std::size_t count =
          std::min((range.end - page) / page_size, std::size(store_->page_map));
      const std::span entries(store_->page_map, count);
      const auto offset = static_cast<off_t>(page / page_size * sizeof entries[0]);
      sound = pread(file, entries.data(), entries.size_bytes(), offset) == std::ssize(entries) * 8;
      for (const std::uint64_t entry : entries) {
        if ((entry & (exclusive | swapped)) != 0 && (entry & of_a_file) == 0) sound &= fetch(page);
        page += page_size;
      }
    }
  }
  real_syscall(SYS_close, file);
  if (sound && store_->pieces_filled < store_->pieces.size) {
    store_->asked.ring();
    store_->answered.wait();
  }
  return sound;
}

bool rollback::fetch(std::uintptr_t page) {
  store& kept = *store_;
  if (std::ranges::count(kept.pages.view(), page, &address_range::start) != 0) return true;
  const std::size_t page_size = getpagesize();
  if (kept.pages.room() == 0 || kept.bytes_used + page_size > sizeof kept.bytes) return false;
  kept.pages.add({page, page + page_size});
  around(spared_, {page, page + page_size}, [&](address_range part) {
    kept.pieces.add({at(part.start), kept.bytes_used + (part.start - page), part.end - part.start});
  });
  kept.bytes_used += page_size;
  return kept.pieces.room() > 0;
}

}  // namespace tidypool::scheduler
