#include "proptests/structures/run.hpp"

#include <algorithm>
#include <bitset>
#include <thread>

#include "proptests/base/text.hpp"
#include "proptests/scheduler/runtime/body.hpp"
#include "proptests/structures/order.hpp"
#include "proptests/structures/report.hpp"
#include "proptests/structures/stall.hpp"

namespace tidypool::structures {
namespace {

/// The checker's records and the model are touched only in such a scope. It has no scheduling
/// point, makes no edge and shows no thread another's stores.
struct unseen : scheduler::bookkeeping {
  explicit unseen(const any_structure& spec) : bookkeeping(&spec, old_values::possible) {}
};

class structure_run {
 public:
  structure_run(const any_structure& spec, program calls, std::uint64_t longest_spin)
      : spec_(spec),
        program_(std::move(calls)),
        arguments_(arguments_of(program_, spec)),
        contest_begins_(std::ranges::count(program_, phase::before, &call::phase)),
        contest_ends_(contest_begins_ + std::ranges::count(program_, phase::contest, &call::phase)),
        longest_spin_(longest_spin),
        expected_(spec.start()) {
    history_.reserve(program_.size());
    for (unsigned thread = 0; thread < most_threads; ++thread) move_on(thread, 0);
  }

  void run() {
    scheduler::name_thread("thread A");
    scheduler::on_quiet([this](bool deadlock) { deadlock ? on_deadlock() : void(); });
    scheduler::after_each_step([this] { stall_.count_step() ? on_stall() : void(); });
    scheduler::note_call("constructor");
    subject_ = spec_.create();
    scheduler::note_return();
    play_all();
    scheduler::on_quiet(nullptr);
    scheduler::after_each_step(nullptr);
    scheduler::note_call("destructor");
    history_.clear();  // A result may be a handle into the subject.
    spec_.destroy(subject_);
    scheduler::note_return();
  }

 private:
  struct caller {
    std::optional<unsigned> number;  // The scheduler's, once it has made a call.
    std::size_t next = 0;            // In the program: the call that it is in, or makes next.
    made_call* open = nullptr;
  };

  // Thread A starts the others only when one is needed. Unwinding past a thread that is still
  // joinable would hide an exception behind a crash.
  void play_all() noexcept {
    std::size_t first = 0;
    for (; first < contest_begins_ && program_[first].thread == 0; ++first) take(first);
    std::array<std::thread, most_threads> others;
    for (unsigned thread = 1; thread < most_threads; ++thread) {
      if (std::ranges::count(program_, thread, &call::thread) == 0) break;
      others[thread] = std::thread([this, thread, first] { play(thread, first); });
    }
    play(0, first);
    for (std::thread& other : others) other.joinable() ? other.join() : void();
  }

  void play(unsigned thread, std::size_t first) {
    if (thread > 0 && scheduler::reporting()) {
      const unseen scope(spec_);
      scheduler::name_thread(name_of_thread(thread));
    }
    for (std::size_t index = first; index < program_.size(); ++index) {
      // The thread that opens the contest has no head start in it.
      const bool opens_contest = index == contest_begins_ && index < contest_ends_ &&
                                 thread == (index == first ? 0 : program_[index - 1].thread);
      if (opens_contest) scheduler::free_schedule_point();
      if (program_[index].thread == thread) take(index);
    }
  }

  bool is_due(std::size_t index) const {
    return finished_ >= (program_[index].phase == phase::contest ? contest_begins_ : index);
  }

  // A scheduling point parts a thread's calls in the contest. Without it a call would seem to begin
  // as the one before returned, and so to overlap calls that really precede it.
  void take(std::size_t index) {
    const call& next = program_[index];
    if (!(unseen(spec_), is_due(index))) {
      scheduler::wait_until(&spec_, [this, index] { return is_due(index); }, "its turn");
    } else if (next.phase == phase::contest && index > contest_begins_ &&
               program_[index - 1].thread == next.thread) {
      scheduler::schedule_point();
    }
    if (!begin(index)) return;
    spec_.calls[next.kind]->make(subject_, arguments_[index],
                                 [this, &next](any_result& given) { end(next, given); });
  }

  // Outside the contest nobody could end a wait. So a call that should wait is left out, unless it
  // is the program's last.
  bool begin(std::size_t index) {
    const unseen scope(spec_);
    const call& next = program_[index];
    any_call& kind = *spec_.calls[next.kind];
    const bool contends = next.phase == phase::contest;
    scheduler::acquire_edge(&edge_before_);
    if (next.phase == phase::after) scheduler::acquire_edge(&edge_after_);
    const auto should_wait = [&] { return !kind.guard_holds(*expected_, arguments_[index]); };
    if (!contends && index + 1 < program_.size() && on_model(should_wait))
      return finish(next), false;

    if (next.phase != phase::before && !at_contest_) {
      at_contest_ = expected_->copy();
      first_in_contest_ = history_.size();
    }
    callers_[next.thread].number = scheduler::thread_number();
    made_call& made =
        history_.emplace_back(made_call{&kind, arguments_[index], next.thread, contends});
    made.began = ++events_;
    for (unsigned thread = 0; contends && thread < most_threads; ++thread) {
      const caller& other = callers_[thread];
      if (other.number) made.clock_at_first[thread] = scheduler::vector_time_of(*other.number);
      if (other.open != nullptr) count_overlap(next.kind, program_[other.next].kind);
    }
    callers_[next.thread].open = &made;
    note_progress();
    if (scheduler::reporting()) scheduler::note_call(describe(kind, made.arguments));
    return true;
  }

  void end(const call& which, any_result& given) {
    const unseen scope(spec_);
    made_call& made = *std::exchange(callers_[which.thread].open, nullptr);
    made.result = given.moved_to_the_heap();
    made.returned = ++events_;
    made.time_at_last = scheduler::vector_time_of(scheduler::thread_number());
    if (scheduler::reporting()) scheduler::note_return(shown(*made.result));
    finish(which);
    if (!made.contends) return judge_alone(made);
    if (finished_ == contest_ends_) expected_ = require_order().state;
  }

  // Nobody acquires the second edge until the contest is over.
  void finish(const call& which) {
    scheduler::release_edge(which.phase == phase::before ? &edge_before_ : &edge_after_);
    ++finished_;
    move_on(which.thread, callers_[which.thread].next + 1);
    note_progress();
  }

  void move_on(unsigned thread, std::size_t index) {
    while (index < program_.size() && program_[index].thread != thread) ++index;
    callers_[thread].next = index;
  }

  void note_progress() {
    stall_.reset();
    is_wrong_to_wait_ = false;
  }

  void count_overlap(unsigned one, unsigned other) {
    const unsigned counter = overlap_tally(one, other);
    if (!overlaps_[counter]) scheduler::tally(counter);
    overlaps_.set(counter);
  }

  // The order that has explained the history so far usually explains one more call.
  void judge_alone(const made_call& made) {
    if (!on_model([&] { return explains(*expected_, made); })) expected_ = require_order().state;
  }

  template <class Use>
  static std::invoke_result_t<Use> on_model(const Use& use) {
    try {
      return use();
    } catch (const std::exception& error) {
      scheduler::fail({"exception"}, std::string("the model throws: ") + error.what());
    }
  }

  ordering order() const {
    const precedence rule =
        scheduler::has_read_an_old_value() ? precedence::happens_before : precedence::real_time;
    ordering found = on_model([&] {
      return at_contest_
                 ? find_order(*at_contest_, std::span(history_).subspan(first_in_contest_), rule)
                 : find_order(*spec_.start(), history_, rule);
    });
    if (found.verdict == check::verdict::undecided) {
      scheduler::give_up(reports::reason::incomplete, "the calls have too many orders to try");
    }
    return found;
  }

  /// `hang` is the scheduler's name for how the open calls are stuck, if there are any.
  ordering require_order(const std::string& hang = {}) const {
    ordering found = order();
    if (found.verdict == check::verdict::pass) return found;
    std::vector<std::string> broken{"linearizable"};
    if (found.culprits.front()->is_open()) broken.push_back(hang);
    std::string blamed;
    for (const made_call* one : found.culprits) blamed += static_cast<char>(one - history_.data());
    scheduler::fail(broken, in_words(found, at_contest_ != nullptr), blamed);
  }

  void on_deadlock() const {
    if (std::ranges::none_of(callers_, &caller::open)) return;
    require_order("deadlock");
    scheduler::end_schedule();
  }

  // A wait that is right is soon cut short, since many schedules end in one. It gets longer in a
  // program with no contest, to show a call that tires of waiting. One that is wrong gets far
  // longer.
  void on_stall() {
    constexpr std::uint64_t short_spin = 32;
    std::vector<unsigned> waiters;
    bool may_await_a_time = false;
    for (const caller& each : callers_) {
      if (each.open == nullptr && each.next < program_.size() && is_due(each.next)) return;
      if (each.open == nullptr) continue;
      waiters.push_back(*each.number);
      may_await_a_time |= !each.open->kind->has_guard && scheduler::watches_the_clock(*each.number);
    }
    const std::uint64_t enough = contest_begins_ < contest_ends_ ? short_spin : longest_spin_ / 8;
    if (waiters.empty() || !stall_.have_tried(waiters, enough)) return;
    if (!is_wrong_to_wait_ && order().verdict == check::verdict::pass) scheduler::end_schedule();
    is_wrong_to_wait_ = true;
    if (may_await_a_time || !stall_.have_tried(waiters, longest_spin_ / 100)) return;
    if (stall_.goes_round(longest_spin_)) require_order("livelock");
  }

  const any_structure& spec_;
  const program program_;
  const std::vector<call_arguments> arguments_;
  const std::size_t contest_begins_, contest_ends_;
  const std::uint64_t longest_spin_;
  void* subject_ = nullptr;
  char edge_before_ = 0, edge_after_ = 0;  // Only their addresses matter.

  // Only where `unseen`, or in the scheduler's callbacks.
  std::array<caller, most_threads> callers_;
  std::size_t finished_ = 0;  // Or left out.
  unsigned events_ = 0;
  std::vector<made_call> history_;
  std::unique_ptr<any_model> expected_;  // After the calls so far, but for a running contest.
  std::unique_ptr<any_model> at_contest_;
  std::size_t first_in_contest_ = 0;
  std::bitset<reports::tally_count> overlaps_;
  stall_watch stall_;
  bool is_wrong_to_wait_ = false;
};

}  // namespace

void run_program(const any_structure& spec, std::string_view bytes, std::uint64_t longest_spin) {
  std::optional<structure_run> run;
  {
    const unseen scope(spec);
    std::optional<program> calls = decode(bytes, spec);
    if (!calls) {
      scheduler::give_up(reports::reason::diverged,
                         "the token's program is not one for this structure");
    }
    run.emplace(spec, std::move(*calls), longest_spin);
  }
  run->run();
  const unseen scope(spec);
  run.reset();
}

}  // namespace tidypool::structures
