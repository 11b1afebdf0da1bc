#include <algorithm>
#include <set>

#include "proptests/structures/program.hpp"

namespace tidypool::structures {
namespace {

/// Calls that stand together in a program.
struct stretch {
  std::ptrdiff_t first, length;
};

void erase(program& p, std::ptrdiff_t first, std::ptrdiff_t length) {
  p.erase(p.begin() + first, p.begin() + first + length);
}

class cutter {
 public:
  cutter(const program& whole, const search::cut_judge<program>& take)
      : whole_(whole), take_(take) {}

  bool any() && {
    offer([](program& p) { std::ranges::for_each(p, [](call& c) { c.phase = phase::before; }); });
    for (const stretch row : rows()) offer([&](program& p) { erase(p, row.first, row.length); });
    drop_from(phase::after);
    drop_from(phase::contest);
    drop_from(phase::before);
    leave_the_contest();
    drop_in_pairs();
    use_fewer_threads();
    lower_keys();
    return taken_;
  }

 private:
  void offer(const auto& cut) {
    if (taken_) return;
    program less = whole_;
    cut(less);
    tidy(less);
    taken_ = less != whole_ && take_(less);
  }

  std::vector<stretch> split(const auto& are_alike) const {
    std::vector<stretch> all;
    for (std::ptrdiff_t at = 0; at < std::ssize(whole_); ++at) {
      const bool goes_on = at > 0 && whole_[at - 1].phase == whole_[at].phase &&
                           are_alike(whole_[at - 1], whole_[at]);
      if (!goes_on) all.push_back({at, 0});
      ++all.back().length;
    }
    return all;
  }

  /// The calls before the contest, each thread's in it, and those after it.
  std::vector<stretch> rows() const {
    return split([](const call& a, const call& b) {
      return a.phase != phase::contest || a.thread == b.thread;
    });
  }

  /// Ever shorter stretches, from the end.
  void drop_from(phase when) {
    const auto calls = std::ranges::equal_range(whole_, when, {}, &call::phase);
    const std::ptrdiff_t first = calls.begin() - whole_.begin(), end = calls.end() - whole_.begin();
    for (std::ptrdiff_t length = when == phase::contest ? 1 : (end - first + 1) / 2; length > 0;
         length /= 2) {
      for (std::ptrdiff_t at = end - length; at >= first; at -= length) {
        offer([&](program& p) { erase(p, at, length); });
      }
    }
  }

  /// A thread's first call is made before the contest, or its last one after.
  void leave_the_contest() {
    for (const stretch row : rows()) {
      if (whole_[row.first].phase != phase::contest) continue;
      offer([&](program& p) { p[row.first].phase = phase::before; });
      offer([&](program& p) { p[row.first + row.length - 1].phase = phase::after; });
    }
  }

  /// A call that adds an item can often go only with the one that removes it.
  void drop_in_pairs() {
    const std::vector<stretch> runs =
        split([](const call& a, const call& b) { return a.kind == b.kind; });
    for (auto later = runs.begin(); later != runs.end(); ++later) {
      for (auto earlier = runs.begin(); earlier != later; ++earlier) {
        if (whole_[earlier->first].kind == whole_[later->first].kind) continue;
        for (auto length = std::min(earlier->length, later->length); length > 0; length /= 2) {
          offer([&](program& p) {
            erase(p, later->first, length), erase(p, earlier->first, length);
          });
        }
      }
    }
  }

  void use_fewer_threads() {
    for (unsigned from = 1; from < most_threads; ++from) {
      for (unsigned to = 0; to < from; ++to) {
        offer([&](program& p) {
          for (call& c : p) c.thread = c.thread == from ? to : c.thread;
        });
      }
      offer([&](program& p) {
        for (call& c : p) c.thread = c.thread == from && c.phase != phase::contest ? 0 : c.thread;
      });
    }
  }

  /// To 1, or to the lowest that no call has.
  void lower_keys() {
    std::set<unsigned> used;
    for (const call& each : whole_) used.insert(each.key);
    unsigned unused = 1;
    while (used.contains(unused)) ++unused;
    for (const unsigned from : used) {
      for (const unsigned to : {1U, unused}) {
        offer([&](program& p) {
          for (call& c : p) c.key = c.key == from ? std::min(from, to) : c.key;
        });
      }
    }
  }

  const program& whole_;
  const search::cut_judge<program>& take_;
  bool taken_ = false;
};

}  // namespace

bool any_cut(const program& p, const search::cut_judge<program>& take) {
  return cutter(p, take).any();
}

}  // namespace tidypool::structures
