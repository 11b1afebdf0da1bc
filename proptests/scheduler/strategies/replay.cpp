#include <algorithm>
#include <map>
#include <utility>

#include "proptests/scheduler/strategies/strategies.hpp"

namespace tidypool::scheduler {
namespace {

class replay final : public chooser {
 public:
  replay(const token& schedule, ledger& record)
      : token_(schedule), ledger_(record), runs_left_(schedule.warm ? 3 : 1) {
    for (const deviation& next : schedule.deviations) {
      deviations_.insert({{next.at_thread, next.at_ordinal}, next});
    }
  }

  // A warm replay runs the usual schedule and then the token's, before the run that counts.
  std::optional<std::uint64_t> begin() override {
    if (runs_left_ == 0) {
      if (!faithful_) {
        ledger_.message.append(std::string_view(
            "the replay diverged: the code is not what the token was made from, or it depends on "
            "more than its schedule"));
        ledger_.end = ending::undecided;
      }
      return std::nullopt;
    }
    --runs_left_;
    faithful_ = token_.steps == 0;
    return 0;
  }

  std::size_t pick(const decision& now) override {
    if (now.step == token_.steps) {
      faithful_ = static_cast<std::uint16_t>(now.fingerprint) == token_.fingerprint;
    }
    const auto wanted = deviations_.find({now.thread, now.ordinal});
    if (runs_left_ == 2 || wanted == deviations_.end()) return now.usual;
    const auto found = std::ranges::find_if(now.options, [&](const option& candidate) {
      return candidate.thread == wanted->second.thread && candidate.how == wanted->second.how;
    });
    if (found == now.options.end()) return now.usual;
    return static_cast<std::size_t>(found - now.options.begin());
  }

 private:
  const token& token_;
  ledger& ledger_;
  std::map<std::pair<std::uint16_t, std::uint32_t>, deviation> deviations_;
  int runs_left_;
  bool faithful_ = false;
};

}  // namespace

std::unique_ptr<chooser> make_replay(const token& schedule, ledger& record) {
  return std::make_unique<replay>(schedule, record);
}

}  // namespace tidypool::scheduler
