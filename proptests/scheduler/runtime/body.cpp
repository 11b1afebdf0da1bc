#include "proptests/scheduler/runtime/body.hpp"

#include <algorithm>
#include <stdexcept>
#include <tidypool/check/explore.hpp>

#include "proptests/scheduler/runtime/engine.hpp"
#include "proptests/scheduler/runtime/memory/library_calls.hpp"

namespace tidypool::scheduler {
namespace {

constexpr action awaits_quiet{.code = op::quiet, .waits = "waits for quiet"};

struct until_true final : waiting {
  explicit until_true(const std::function<bool()>& condition) : holds(condition) {}
  bool is_over(const thread&) const override { return holds(); }

  const std::function<bool()>& holds;
};

engine& the_engine() {
  if (engine::active == nullptr) throw std::logic_error("called outside a controlled schedule");
  return *engine::active;
}

void add_line(line_kind kind, std::string_view what) {
  const entry in;
  if (reporting()) in->trace.add(in->running(), kind, what);
}

}  // namespace

unsigned thread_number() {
  const entry in;
  return the_engine().running().number;
}

void name_thread(std::string_view name) { add_line(line_kind::name, name); }

bool reporting() { return engine::active != nullptr && engine::active->trace.is_on(); }

void note(std::string_view what) { add_line(line_kind::note, what); }

void note_call(std::string_view call) { add_line(line_kind::call, call); }

void note_return(std::string_view outcome) { add_line(line_kind::result, outcome); }

void schedule_point() {
  const entry in;
  if (in) in->reach({.what = &goes_on});
}

void free_schedule_point() {
  static constexpr action gives_way{.frees_the_turn = true};
  const entry in;
  if (in) in->reach({.what = &gives_way});
}

void wait_until(const void* shared, const std::function<bool()>& ready, std::string_view what) {
  const entry in;
  const std::string words = reporting() ? "waits for " + std::string(what) : "";
  const action waits{.code = op::predicate, .waits = words};
  const until_true condition(ready);
  the_engine().reach({.what = &waits, .on = &in->objects.at(shared), .waits = &condition});
  in->read(in->objects.at(shared));
  if (in->known_memory() != nullptr) in->memory().model.see(in.self().number, shared);
}

void wait_until_quiet() {
  const entry in;
  the_engine().reach({.what = &awaits_quiet, .waits = &all_is_quiet});
}

void on_quiet(std::function<void(bool)> callback) {
  const entry in;
  the_engine().on_quiet = std::move(callback);
}

std::chrono::nanoseconds time_to_pass() {
  const entry in;
  return std::chrono::nanoseconds(the_engine().clock.earliest_deadline() - in->clock.now());
}

void fail(const std::vector<std::string>& broken, std::string_view message,
          std::string_view attachment) {
  const entry in;
  the_engine().log().attachment.append(attachment);
  for (const std::string& name : std::span(broken).first(broken.size() - 1)) {
    the_engine().log().add_broken(name);
  }
  the_engine().fail(broken.back(), message, {});
}

void end_schedule() {
  const entry in;
  the_engine().finish();
}

void give_up(reason why, std::string_view what) {
  const entry in;
  the_engine().give_up(why, what);
}

void mark(std::uint64_t bits) {
  const entry in;
  the_engine().log().marks |= bits;
}

void tally(unsigned counter) {
  const entry in;
  auto& tallies = the_engine().log().tallies;
  if (counter >= std::size(tallies)) throw std::out_of_range("there is no such tally");
  ++tallies[counter];
}

void after_each_step(std::function<void()> callback) {
  const entry in;
  the_engine().after_each_step = std::move(callback);
}

std::optional<unsigned> holder_of(const void* mutex) {
  const entry in;
  const thread* holder = the_engine().objects.at(mutex).owner;
  return holder == nullptr ? std::nullopt : std::optional<unsigned>(holder->number);
}

std::vector<unsigned> waiters_on(const void* condition) {
  const entry in;
  const object& record = the_engine().objects.at(condition);
  std::vector<unsigned> waiters;
  for (const thread* someone : in->live()) {
    const intent& step = someone->next;
    if (step.on == &record && step.what->code == op::wait) waiters.push_back(someone->number);
  }
  return waiters;
}

bool has_deadline(unsigned number) {
  const entry in;
  return std::ranges::any_of(the_engine().live(), [&](const thread* someone) {
    return someone->number == number && someone->next.deadline != never;
  });
}

bool is_blocked(unsigned number) {
  const entry in;
  const thread& someone = *the_engine().threads()[number];
  return someone.has_ended() || (!someone.can_run() && someone.next.deadline == never);
}

const void* object_of_next_step() { return the_engine().running().next.on; }

bool watches_the_clock(unsigned number) {
  const entry in;
  return the_engine().threads()[number]->clock.reads > 0;
}

void release_edge(const void* edge) {
  const entry in;
  the_engine().release(edge);
}

void acquire_edge(const void* edge) {
  const entry in;
  the_engine().acquire(edge);
}

// Each thread's own time begins at 1, and stands still until instrumented code has run.
std::uint32_t vector_time_of(unsigned number) {
  const entry in;
  const unsigned self = the_engine().running().number;
  if (in->known_memory() == nullptr) return number == self ? 1 : 0;
  return in->memory().model.clock_of(self).ordered(number);
}

bool has_read_an_old_value() {
  const entry in;
  return the_engine().known_memory() != nullptr && in->memory().has_read_an_old_value;
}

bool finds_data_races() {
  const entry in;
  return the_engine().known_memory() != nullptr && is_built_for_memory() &&
         !in->settings().has(ignores_races);
}

void let_starts_fail(bool may) { the_engine().starts_may_fail = may; }

std::size_t threads_started() { return the_engine().threads().size(); }

unsigned failed_starts() { return the_engine().failed_starts; }

steady_starts::steady_starts()
    : before_(std::exchange(the_engine().running().starts_surely, true)) {}

steady_starts::~steady_starts() { engine::active->running().starts_surely = before_; }

bookkeeping::bookkeeping(const void* shared, old_values loads) : suspended_(suspend_control()) {
  engine* const schedule = engine::active;
  if (schedule == nullptr) return;
  schedule->write(schedule->objects.at(shared));
  if (schedule->known_memory() == nullptr || loads == old_values::possible) return;
  // What the records say has happened must not be missed by a load.
  schedule->memory().model.see(schedule->running().number, shared);
  schedule->memory().model.release(schedule->running().number, shared);
}

bookkeeping::~bookkeeping() { resume_control(suspended_); }

}  // namespace tidypool::scheduler

void tidypool::check::require(bool condition, std::string_view what, detail::call_site at) {
  if (condition) return;
  if (what.empty()) what = "a required condition is false";
  if (scheduler::engine::active == nullptr) throw std::logic_error(std::string(what));
  const scheduler::entry in;
  std::string deed = "fails a require";
  if (at.line != 0) deed += scheduler::field_mark + std::to_string(at.line) + ' ' + at.file;
  in->fail("assertion", what, deed);
}

std::size_t tidypool::check::choose(std::size_t count) {
  if (count == 0) throw std::invalid_argument("choose needs a count above 0");
  const scheduler::entry in;
  if (!in || count == 1) return 0;
  const std::uint64_t value = in->ask(scheduler::topic::number, count, false);
  if (in->trace.is_on()) {
    in->trace.step("chooses " + std::to_string(value) + " of " + std::to_string(count), {}, nullptr,
                   value == 0 ? scheduler::line_kind::step : scheduler::line_kind::value);
  }
  return value;
}
