#include "proptests/base/folding.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "proptests/base/text.hpp"

namespace tidypool::reports {
namespace {

using shown_rows = std::vector<shown_row>;

/// Each value, the latest notifications and timeouts of each thread on each object, and the last
/// thing that anybody else did to what the stuck threads wait for.
std::vector<bool> deciding_steps(const trace& told) {
  constexpr unsigned latest = 2;
  std::map<std::size_t, std::set<unsigned>> waiters;
  for (const auto& [stance, deed] : told.ending) {
    if (deed.object != 0) waiters[deed.object].insert(deed.thread);
  }
  std::map<std::tuple<step_kind, unsigned, std::size_t>, unsigned> seen;
  std::vector<bool> decides(told.steps.size());
  for (std::size_t index = told.steps.size(); index-- > 0;) {
    const auto& [kind, deed] = told.steps[index];
    const bool ends_waits = kind >= step_kind::notification && kind <= step_kind::timeout;
    decides[index] = kind == step_kind::value ||
                     (ends_waits && seen[{kind, deed.thread, deed.object}]++ < latest);
    const auto awaited = waiters.find(deed.object);
    if (awaited == waiters.end() || kind == step_kind::cause) continue;
    if (awaited->second.contains(deed.thread)) continue;
    decides[index] = true;
    waiters.erase(awaited);
  }
  return decides;
}

shown_rows with_calls_folded(const trace& told, const std::vector<bool>& decides) {
  shown_rows result;
  for (std::size_t index = 0; index < told.steps.size(); ++index) {
    const auto& [kind, deed] = told.steps[index];
    const auto stands_out = [&, thread = deed.thread](const shown_row& earlier) {
      const step_kind its = earlier.step.kind;
      const bool is_routine = its == step_kind::plain || its == step_kind::notification;
      return !is_routine || decides[earlier.first] || earlier.step.deed.thread != thread;
    };
    const auto call = kind == step_kind::result
                          ? std::find_if(result.rbegin(), result.rend(), stands_out)
                          : result.rend();
    if (call == result.rend() || call->step.kind != step_kind::call ||
        call->step.deed.thread != deed.thread) {
      result.push_back({told.steps[index], index, index + 1});
      continue;
    }
    call->step.kind = step_kind::note;
    if (!deed.text.empty()) call->step.deed.text += " -> " + deed.text;
    call->end = index + 1;
    result.erase(call.base(), result.end());
  }
  return result;
}

void indent_calls(shown_rows& all) {
  std::map<unsigned, std::size_t> open_calls;
  for (shown_row& next : all) {
    std::string& text = next.step.deed.text;
    std::size_t& depth = open_calls[next.step.deed.thread];
    if (next.step.kind == step_kind::result) {
      depth -= std::min<std::size_t>(depth, 1);
      text.insert(0, text.empty() ? "... returns" : "... -> ");
    }
    text.insert(0, 2 * std::min<std::size_t>(depth, 4), ' ');
    if (next.step.kind == step_kind::call) text += " ...", ++depth;
  }
}

/// Why a row is shown, from the weakest claim to the strongest.
enum class claim { none, outline, unheard, cause, decides };

std::vector<claim> claims_of(const shown_rows& all, const std::vector<bool>& decides) {
  constexpr std::size_t near = 3, last_rows = 12;
  std::vector<claim> claims(all.size());
  const auto give = [&](claim why, std::size_t first, std::size_t end) {
    for (; first < std::min(end, all.size()); ++first) claims[first] = std::max(claims[first], why);
  };
  const auto back = [](std::size_t index, std::size_t count) {
    return index - std::min(index, count);
  };
  std::map<unsigned, bool> was_preempted;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const step_kind kind = all[index].step.kind;
    const unsigned thread = all[index].step.deed.thread;
    if (index == 0 || all[index - 1].step.deed.thread != thread) {
      give(claim::outline, back(index, near), index + near - 1);
    }
    if (std::exchange(was_preempted[thread], kind == step_kind::cause)) {
      give(claim::cause, index, index + near);
    }
    if (decides[all[index].first]) give(claim::decides, index, index + 1);
    if (kind == step_kind::cause) give(claim::cause, back(index, near), index + near + 1);
    if (kind == step_kind::unheard) give(claim::unheard, back(index, near - 1), index + near);
    if (kind >= step_kind::note) give(claim::outline, back(index, 1), index + 2);
  }
  give(claim::decides, back(all.size(), all.size() > 100 ? last_rows : near), all.size());
  return claims;
}

shown_rows keeping(const shown_rows& all, const std::vector<claim>& claims, claim least) {
  shown_rows result;
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    while (end < all.size() && claims[end] < least) ++end;
    if (end - first < 2) {
      result.push_back(all[first]);
      end = first + 1;
      continue;
    }
    const deed& start = all[first].step.deed;
    const bool is_alone = std::all_of(&all[first], &all[end - 1] + 1, [&](const auto& skipped) {
      return skipped.step.deed.thread == start.thread;
    });
    const std::string words = std::string(start.text.find_first_not_of(' ') % 16, ' ') + '(' +
                              text::counted(end - first, "more step") +
                              (is_alone ? ")" : ", of several threads)");
    result.push_back(
        {{step_kind::note, {start.thread, words}}, all[first].first, all[end - 1].end});
  }
  return result;
}

}  // namespace

shown_rows folded(const trace& told, std::size_t most_rows) {
  const std::vector<bool> decides = deciding_steps(told);
  shown_rows all = with_calls_folded(told, decides);
  indent_calls(all);
  std::vector<claim> claims = claims_of(all, decides);
  for (const claim least : {claim::outline, claim::unheard}) {
    shown_rows shown = keeping(all, claims, least);
    if (shown.size() <= most_rows) return shown;
  }
  // Only a schedule that was not shrunk has so many causes that the earlier ones have to go.
  std::size_t causes = 0;
  for (claim& next : std::views::reverse(claims)) {
    if (next == claim::cause && ++causes > 2 * most_rows) next = claim::none;
  }
  return keeping(all, claims, claim::cause);
}

}  // namespace tidypool::reports
