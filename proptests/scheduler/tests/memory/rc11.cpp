#include "proptests/scheduler/tests/memory/rc11.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace tidypool::rc11 {
namespace {

// The initial values are no events: a read of one is from `initial`, and so before every store.
constexpr int initial = -1;

struct relation {
  template <class Holds>
  static relation of(int size, Holds holds) {
    relation made;
    for (int from = 0; from < size; ++from) {
      for (int to = 0; to < size; ++to) made.rows[from] |= holds(from, to) ? 1U << to : 0;
    }
    return made;
  }

  friend relation operator|(relation left, const relation& right) {
    std::ranges::transform(left.rows, right.rows, left.rows.begin(), std::bit_or());
    return left;
  }
  friend relation operator&(relation left, const relation& right) {
    std::ranges::transform(left.rows, right.rows, left.rows.begin(), std::bit_and());
    return left;
  }
  /// One and then the other.
  friend relation operator*(const relation& first, const relation& second) {
    relation both;
    for (int from = 0; from < most_instructions; ++from) {
      for (unsigned rest = first.rows[from]; rest != 0; rest &= rest - 1) {
        both.rows[from] |= second.rows[__builtin_ctz(rest)];
      }
    }
    return both;
  }

  relation closure() const {
    const relation longer = *this | *this * *this;
    return longer.rows == rows ? longer : longer.closure();
  }
  bool irreflexive() const {
    for (int event = 0; event < most_instructions; ++event) {
      if ((rows[event] >> event & 1) != 0) return false;
    }
    return true;
  }
  bool acyclic() const { return closure().irreflexive(); }

  std::array<unsigned, most_instructions> rows{};
};

class enumerator {
 public:
  explicit enumerator(const program& code) : code_(code), size_(static_cast<int>(code.size())) {}

  outcomes run() { return choose_sources(0), std::move(found_); }

 private:
  bool reads(int event) const {
    return code_[event].does != kind::store && code_[event].does != kind::fence;
  }
  bool fails(int event) const {
    return code_[event].does == kind::exchange_if && source_[event] + 1 != code_[event].expected;
  }
  bool may_write(int event) const {
    return code_[event].does != kind::load && code_[event].does != kind::fence;
  }
  bool writes(int event) const { return may_write(event) && !fails(event); }
  int order(int event) const {
    return fails(event) ? code_[event].failure_order : code_[event].order;
  }
  bool same_location(int one, int other) const {
    return code_[one].does != kind::fence && code_[other].does != kind::fence &&
           code_[one].location == code_[other].location;
  }

  void choose_sources(int event) {
    if (event == size_) return order_stores();
    for (source_[event] = initial; source_[event] < (reads(event) ? size_ : 0); ++source_[event]) {
      const int source = source_[event];
      if (source == initial ||
          (source != event && may_write(source) && same_location(source, event))) {
        choose_sources(event + 1);
      }
    }
  }

  void order_stores() {
    for (auto& list : stores_) list.clear();
    for (int event = 0; event < size_; ++event) {
      if (source_[event] != initial && !writes(source_[event])) return;
      if (writes(event)) stores_[code_[event].location].push_back(event);
    }
    const auto advances = [](auto& list) { return std::ranges::next_permutation(list).found; };
    do {
      if (updates_are_atomic()) judge();
    } while (std::ranges::any_of(stores_, advances));
  }

  bool updates_are_atomic() {
    for (const auto& list : stores_) {
      int before = initial, place = 0;
      for (const int event : list) {
        if (reads(event) && source_[event] != before) return false;
        rank_[before = event] = ++place;
      }
    }
    return true;
  }

  template <class Holds>
  relation only(Holds holds) const {
    return relation::of(size_, [&](int from, int to) { return from == to && holds(from); });
  }

  void judge() {
    const auto among = [&](auto holds) { return relation::of(size_, holds); };
    const relation same = only([](int) { return true; });
    const relation sb =
        among([&](int a, int b) { return a < b && code_[a].thread == code_[b].thread; });
    const relation rf = among([&](int a, int b) { return source_[b] == a; });
    const relation mo = among([&](int a, int b) {
      return writes(a) && writes(b) && same_location(a, b) && rank_[a] < rank_[b];
    });
    const relation rb = among([&](int a, int b) {
      return a != b && reads(a) && writes(b) && same_location(a, b) &&
             (source_[a] == initial || rank_[source_[a]] < rank_[b]);
    });
    const relation eco = (rf | mo | rb).closure();

    const relation fence = only([&](int e) { return code_[e].does == kind::fence; });
    const relation release = only([&](int e) { return order(e) >= __ATOMIC_RELEASE; });
    const relation acquire =
        only([&](int e) { return order(e) != __ATOMIC_RELAXED && order(e) != __ATOMIC_RELEASE; });
    // What is read from is a write, so a chain of reads runs through updates alone.
    const relation sw =
        release * (same | fence * sb) * rf.closure() * (same | sb * fence) * acquire;
    const relation hb = (sb | sw).closure();
    if (!(hb * (same | eco)).irreflexive() || !(sb | rf).acyclic()) return;

    const relation sc = only([&](int e) { return order(e) == __ATOMIC_SEQ_CST; });
    const relation sc_fence = sc & fence;
    const relation at_one = among([&](int a, int b) { return same_location(a, b); });
    const relation sb_apart = sb & among([&](int a, int b) { return !same_location(a, b); });
    const relation scb = sb | sb_apart * hb * sb_apart | (hb & at_one) | mo | rb;
    const relation from_sc = sc | sc_fence * hb, to_sc = sc | hb * sc_fence;
    const relation psc = from_sc * scb * to_sc | sc_fence * (hb | hb * eco * hb) * sc_fence;
    if (!psc.acyclic()) return;

    outcome seen = 0;
    for (int event = 0; event < size_; ++event) seen |= outcome(source_[event] + 1) << 4 * event;
    for (int location = 0; location < locations; ++location) {
      const auto& list = stores_[location];
      seen |= outcome(list.empty() ? 0 : list.back() + 1) << 4 * (most_instructions + location);
    }
    found_.allowed.insert(seen);
    if ((sb | rf | mo | from_sc * eco * to_sc).acyclic()) found_.in_one_order.insert(seen);
    if (is_total_store_order(sb, rf, mo | rb)) found_.on_x86.insert(seen);
  }

  /// x86-TSO (Owens, Sarkar and Sewell, TPHOLs 2009): only a load may pass an earlier store, and a
  /// thread may read its own store before others can.
  bool is_total_store_order(const relation& sb, const relation& rf, const relation& mo_rb) const {
    const auto is_buffered = [&](int e) {
      return code_[e].does == kind::store && order(e) != __ATOMIC_SEQ_CST;
    };
    const relation real =
        only([&](int e) { return code_[e].does != kind::fence || order(e) == __ATOMIC_SEQ_CST; });
    const relation kept = relation::of(
        size_, [&](int a, int b) { return !is_buffered(a) || code_[b].does != kind::load; });
    const relation apart =
        relation::of(size_, [&](int a, int b) { return code_[a].thread != code_[b].thread; });
    return (real * (sb & kept) * real | (rf & apart) | mo_rb).acyclic();
  }

  const program& code_;
  int size_;
  std::array<int, most_instructions> source_{}, rank_{};
  std::array<std::vector<int>, locations> stores_;
  outcomes found_;
};

}  // namespace

outcomes enumerate(const program& code) { return enumerator(code).run(); }

}  // namespace tidypool::rc11
