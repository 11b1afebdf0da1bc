#include "proptests/structures/order.hpp"

#include <algorithm>
#include <bitset>
#include <deque>
#include <map>
#include <unordered_map>

#include "proptests/base/verdicts.hpp"
#include "proptests/search/order_search.hpp"

namespace tidypool::structures {
namespace {

using call_set = std::bitset<most_calls>;

// What is not in the contest is handed from thread to thread, with an edge.
bool precedes(const made_call& one, const made_call& other, precedence rule) {
  if (one.returned > other.began) return false;
  return rule == precedence::real_time || !one.contends || !other.contends ||
         one.time_at_last <= other.clock_at_first[one.thread];
}

/// A history's calls in the order of their returns, with the open ones last.
struct sorted_history {
  sorted_history(std::span<const made_call> history, precedence rule) {
    for (const made_call& each : history) calls.push_back(&each);
    std::ranges::sort(calls, {}, [](auto* one) { return std::pair(one->returned, one->began); });
    returns = calls.size() - std::ranges::count_if(history, &made_call::is_open);
    for (const made_call* one : calls) {
      call_set& earlier = needs.emplace_back();
      for (std::size_t index = 0; index < returns; ++index) {
        earlier[index] = precedes(*calls[index], *one, rule);
      }
      const auto overlaps = [&](const made_call& other) {
        return &other != one && !precedes(other, *one, rule) && !precedes(*one, other, rule);
      };
      is_excused.push_back(!one->is_open() && one->kind->excuses(*one->result) &&
                           std::ranges::any_of(history, overlaps));
    }
  }

  std::vector<const made_call*> able_to_go_on(const any_model& state) const {
    std::vector<const made_call*> able;
    for (const made_call* one : std::span(calls).subspan(returns)) {
      if (one->kind->guard_holds(state, one->arguments)) able.push_back(one);
    }
    return able;
  }

  std::vector<const made_call*> calls;
  std::size_t returns = 0;
  std::vector<call_set> needs;   // The calls that precede each.
  std::vector<bool> is_excused;  // By `may_give`.
};

/// A search for an order, and a `Run` for `find_way`.
///
/// Given a `prefix`, it explains only that many returns. The other calls may then take effect with
/// any result, or not at all, since that is all that was known of them at the time.
class partial_order {
 public:
  struct move {
    auto operator<=>(const move&) const = default;

    std::size_t call;
    bool does_nothing;
  };

  /// The calls that have been put in order, and the model after them.
  struct node {
    call_set placed;
    std::shared_ptr<const any_model> model;
    std::map<move, node*> next{};  // Null if that move cannot be made.
  };

  partial_order(const any_model& start, const sorted_history& history,
                std::optional<std::size_t> prefix = {})
      : history_(history),
        is_whole_(!prefix),
        required_(prefix.value_or(history.returns)),
        here_(&nodes_.emplace_back(node{{}, start.copy()})) {}

  check::verdict search() {
    constexpr std::uint64_t most_dead_ends = 500'000;
    return search::find_way<move>(*this, end, most_dead_ends).verdict;
  }

  /// The most returns in a row that some order has explained.
  std::size_t farthest() const {
    std::size_t most = 0;
    for (const node& each : nodes_) most = std::max(most, first_unplaced(each));
    return most;
  }

  /// The model after each order that has got that far.
  std::vector<const any_model*> farthest_states() const {
    std::vector<const any_model*> states;
    for (const std::size_t most = farthest(); const node& each : nodes_) {
      if (first_unplaced(each) == most) states.push_back(each.model.get());
    }
    return states;
  }

  std::uint32_t at() const {
    const bool is_done = first_unplaced(*here_) == required_ &&
                         (!is_whole_ || history_.able_to_go_on(*here_->model).empty());
    return is_done ? end : here_->placed.count();
  }
  node* save() const { return here_; }
  void restore(node* earlier) { here_ = earlier; }
  std::uint64_t fingerprint() const { return std::uintptr_t(here_); }
  static std::uint64_t offer_long_shots(std::vector<move>&) { return 0; }
  void guess_anew() {}

  /// Most calls take effect in the order of their returns.
  void offer(std::vector<move>& moves) const {
    for (std::size_t call = 0; call < (is_whole_ ? required_ : history_.calls.size()); ++call) {
      if (here_->placed[call] || (history_.needs[call] & ~here_->placed).any()) continue;
      if (history_.is_excused[call]) moves.push_back({call, true});
      moves.push_back({call, false});
    }
  }

  bool make(move one) {
    const auto [known, is_new] = here_->next.try_emplace(one);
    if (is_new) known->second = after(one);
    if (known->second != nullptr) here_ = known->second;
    return known->second != nullptr;
  }

 private:
  static constexpr std::uint32_t end = most_calls + 1;

  std::size_t first_unplaced(const node& one) const {
    std::size_t call = 0;
    while (call < required_ && one.placed[call]) ++call;
    return call;
  }

  node* after(move one) {
    node made{call_set(here_->placed).set(one.call), here_->model};
    if (one.does_nothing) return merged(std::move(made));
    const made_call& call = *history_.calls[one.call];
    if (!call.kind->guard_holds(*made.model, call.arguments)) return nullptr;
    std::unique_ptr<any_model> changed = made.model->copy();
    if (one.call >= required_) {
      call.kind->shown_result(*changed, call.arguments);
    } else if (!call.kind->gives(*changed, call.arguments, *call.result)) {
      return nullptr;
    }
    made.model = std::move(changed);
    return merged(std::move(made));
  }

  /// A model has only ==. To miss an equal node costs time and nothing else, so few are compared.
  node* merged(node made) {
    constexpr std::size_t most_compared = 16;
    std::vector<node*>& peers = by_calls_[made.placed];
    for (node* peer : std::span(peers).last(std::min(peers.size(), most_compared))) {
      if (peer->model->equals(*made.model)) return peer;
    }
    return peers.emplace_back(&nodes_.emplace_back(std::move(made)));
  }

  const sorted_history& history_;
  const bool is_whole_;
  const std::size_t required_;
  std::deque<node> nodes_;
  std::unordered_map<call_set, std::vector<node*>> by_calls_;
  node* here_;
};

/// The culprit is the first return after which the history had no order.
ordering blame(const any_model& start, const sorted_history& history, const partial_order& whole) {
  constexpr std::size_t most_alternatives = 4;
  ordering found{check::verdict::fail};
  for (std::size_t last = whole.farthest(); last < history.returns; ++last) {
    partial_order prefix(start, history, last + 1);
    if (prefix.search() == check::verdict::pass) continue;
    const made_call& one = *found.culprits.emplace_back(history.calls[last]);
    for (const any_model* state : prefix.farthest_states()) {
      if (found.instead.size() == most_alternatives) break;
      const bool waits = !one.kind->guard_holds(*state, one.arguments);
      text::add_new(
          found.instead,
          {waits ? "waits" : "gives " + one.kind->shown_result(*state->copy(), one.arguments)});
    }
    return found;
  }
  // Otherwise an open call ought to go on, or has already had its effect.
  if (whole.farthest() == history.returns) {
    found.culprits = history.able_to_go_on(*whole.farthest_states().front());
  } else {
    found.culprits.assign(history.calls.begin() + std::ptrdiff_t(history.returns),
                          history.calls.end());
  }
  return found;
}

}  // namespace

bool explains(any_model& state, const made_call& one) {
  return one.kind->guard_holds(state, one.arguments) &&
         one.kind->gives(state, one.arguments, *one.result);
}

ordering find_order(const any_model& start, std::span<const made_call> calls, precedence rule) {
  const sorted_history history(calls, rule);
  partial_order whole(start, history);
  const check::verdict verdict = whole.search();
  if (verdict == check::verdict::fail) return blame(start, history, whole);
  return {verdict, whole.save()->model->copy()};
}

}  // namespace tidypool::structures
