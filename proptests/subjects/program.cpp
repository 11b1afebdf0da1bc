#include "proptests/subjects/program.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "proptests/report/text.hpp"

namespace tidypool::subjects {
namespace {

constexpr auto step_names = std::to_array<std::string_view>(
    {"submit", "submit slow", "submit holder", "submit parent", "pause", "await tasks", "wait_idle",
     "shutdown", "shutdown_now", "await_termination"});

// Encoded, a program is a row of half bytes: the workers, then each script with a mark after it.
constexpr unsigned end_of_thread = 14;
constexpr unsigned padding = 15;

constexpr std::size_t max_threads = 26;  // A letter each.

bool shuts_down(const script& steps) { return std::ranges::any_of(steps, closes); }

bool awaits_before_closing(const script& steps) {
  return std::ranges::find(steps, step::await_termination) < std::ranges::find_if(steps, closes);
}

script& script_at(program& p, std::size_t index) {
  return index < p.threads.size() ? p.threads[index] : p.ending;
}

template <class Element>
Element take_out(std::vector<Element>& from, std::size_t index) {
  Element taken = std::move(from[index]);
  from.erase(from.begin() + static_cast<std::ptrdiff_t>(index));
  return taken;
}

std::string listed(const script& steps) {
  std::vector<std::string> names;
  for (const step s : steps) names.emplace_back(step_names[static_cast<std::size_t>(s)]);
  return text::joined(names);
}

}  // namespace

bool program::has(step wanted) const {
  const auto in = [&](const script& steps) { return std::ranges::count(steps, wanted) != 0; };
  return in(ending) || std::ranges::any_of(threads, in);
}

bool is_fair(const program& p) {
  if (p.workers < 1 || p.workers > max_workers || p.threads.size() > max_threads) return false;
  auto tied_up = std::ranges::count_if(p.ending, ties_up_worker);
  for (const script& steps : p.threads) tied_up += std::ranges::count_if(steps, ties_up_worker);
  if (std::cmp_greater_equal(tied_up, p.workers)) return false;

  const auto closers = std::ranges::count_if(p.threads, shuts_down);
  if (closers == 0) return !has_onlooker(p) && !awaits_before_closing(p.ending);
  return closers == 1 && !awaits_before_closing(*std::ranges::find_if(p.threads, shuts_down));
}

bool has_onlooker(const program& p) {
  return std::ranges::any_of(p.threads, awaits_before_closing);
}

std::vector<program> smaller(const program& p) {
  std::vector<program> cuts;
  const auto cut = [&](auto change) {
    program changed = p;
    change(changed);
    std::erase(changed.threads, script{});
    if (is_fair(changed)) cuts.push_back(std::move(changed));
  };
  const auto for_each_step = [&](auto visit) {
    for (std::size_t t = 0; t <= p.threads.size(); ++t) {
      const script& steps = t < p.threads.size() ? p.threads[t] : p.ending;
      for (std::size_t i = 0; i < steps.size(); ++i) visit(t, i, steps[i]);
    }
  };
  for (std::size_t t = 0; t < p.threads.size(); ++t) {
    cut([&](program& q) { q.threads[t].clear(); });
  }
  cut([](program& q) { --q.workers; });
  for_each_step([&](std::size_t t, std::size_t i, step) {
    cut([&](program& q) { take_out(script_at(q, t), i); });
  });
  for_each_step([&](std::size_t t, std::size_t i, step s) {
    if (!submits(s) || s == step::submit) return;
    cut([&](program& q) { script_at(q, t)[i] = step::submit; });
  });
  for (std::size_t t = 1; t < p.threads.size(); ++t) {
    cut([&](program& q) {
      for (const step s : take_out(q.threads, t)) q.threads[t - 1].push_back(s);
    });
  }
  return cuts;
}

std::string encode(const program& p) {
  std::vector<unsigned> halves{static_cast<unsigned>(p.workers)};
  for (const script& steps : p.threads) {
    for (const step s : steps) halves.push_back(static_cast<unsigned>(s));
    halves.push_back(end_of_thread);
  }
  for (const step s : p.ending) halves.push_back(static_cast<unsigned>(s));
  halves.push_back(padding);

  std::string bytes;
  for (std::size_t i = 0; i + 1 < halves.size(); i += 2) {
    bytes += static_cast<char>(halves[i] << 4 | halves[i + 1]);
  }
  return bytes;
}

std::optional<program> decode(std::string_view bytes) {
  program p{.workers = 0};
  for (std::size_t i = 0; i < 2 * bytes.size(); ++i) {
    const unsigned byte = static_cast<unsigned char>(bytes[i / 2]);
    const unsigned half = i % 2 == 0 ? byte >> 4 : byte & 15;
    if (i == 0) {
      p.workers = half;
    } else if (half < step_names.size()) {
      p.ending.push_back(static_cast<step>(half));
    } else if (half == end_of_thread) {
      p.threads.push_back(std::exchange(p.ending, {}));
    } else if (half != padding) {
      return std::nullopt;
    }
  }
  return is_fair(p) ? std::optional(std::move(p)) : std::nullopt;
}

std::string describe(const program& p) {
  std::vector<std::string> parts{text::counted(p.workers, "worker")};
  char letter = 'A';
  for (const script& steps : p.threads) parts.push_back(letter++ + (": " + listed(steps)));
  if (!p.ending.empty()) parts.push_back("then " + listed(p.ending));
  return text::joined(parts, "; ");
}

}  // namespace tidypool::subjects
