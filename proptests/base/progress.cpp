#include "proptests/base/progress.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "proptests/base/text.hpp"

namespace tidypool::text {
namespace {

void redraw(const std::string& line) { std::fprintf(stderr, "\r\x1b[K%s", line.c_str()); }

}  // namespace

bool is_terminal(int descriptor) {
  const char* const kind = std::getenv("TERM");
  return isatty(descriptor) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

progress::progress(std::string activity)
    : activity_(std::move(activity)), visible_(is_terminal(STDERR_FILENO)) {
  activity_ = clipped(printable(activity_), 50);  // A line that wraps cannot be erased.
  if (visible_) redraw(activity_);
}

progress::~progress() {
  if (visible_) redraw("");
}

void progress::update(std::uint64_t done, std::uint64_t total) {
  if (visible_) show([&] { return grouped(done) + (total > 0 ? " of " + grouped(total) : ""); });
}

void progress::show(const std::function<std::string()>& standing) {
  if (!visible_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  redraw(activity_ + ": " + standing());
}

}  // namespace tidypool::text
