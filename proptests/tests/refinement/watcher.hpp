#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <tidypool/thread_pool.hpp>

#include "proptests/tests/refinement/explanations.hpp"

namespace tidypool::refinement {

// What a schedule is said to break if the pool leaves the finer model.
inline constexpr const char* follows_finer_model = "follows_finer_model";

// The counters of scheduler::result::tallies.
enum counter : unsigned { whole_sections, rests, overlapping_shortcuts };

// While it lives, it reads a pool's private state at every scheduling point, and fails the schedule
// unless each change is steps of the finer model. Make it before the pool's first call.
class watcher {
 public:
  explicit watcher(const thread_pool& watched);
  watcher(const watcher&) = delete;
  ~watcher();

  // For a thread whose wait_idle has just succeeded.
  void saw_idle();

  // The destructor's first step alone, so that the pool is still there to be watched.
  static void begin_destructor(thread_pool& watched);

 private:
  void look();
  void note_overlap();
  reading read() const;
  void read_sleepers(reading& into) const;
  void require(bool explained, const reading& now) const;

  const detail::pool& pool_;
  explanations model_;
  std::map<unsigned, bool> left_idle_;  // By thread, as of its last section.

  // As of the last look.
  std::optional<unsigned> head_holder_;
  std::optional<unsigned> tail_holder_;
  bool held_both_ = false;  // The head's holder has had the tail too.
  std::size_t pops_when_free_ = 0;
  std::size_t pushes_when_free_ = 0;
  bool overlapping_ = false;
};

}  // namespace tidypool::refinement
