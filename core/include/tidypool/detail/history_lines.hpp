// Writes the lines of a history. It never allocates and never throws.
#pragma once

#include <array>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <string_view>
#include <variant>

namespace tidypool::detail {

class history_lines {
 public:
  struct field {
    std::string_view name;
    std::variant<std::uint64_t, bool, std::string_view> value;
  };
  using fields = std::initializer_list<field>;

  explicit history_lines(std::ostream& out) : out_(&out) {}

  // Later lines go nowhere.
  void close() { out_ = nullptr; }

  void begin_event(std::string_view kind) {
    put(R"({"event":")");
    put(kind);
    put("\"");
  }

  void add(fields all) {
    for (const auto& [name, value] : all) {
      put(",\"");
      put(name);
      put("\":");
      if (const auto* number = std::get_if<std::uint64_t>(&value)) put(*number);
      if (const auto* flag = std::get_if<bool>(&value)) put(*flag ? "true" : "false");
      if (const auto* word = std::get_if<std::string_view>(&value))
        put("\""), put(*word), put("\"");
    }
  }

  void end_event() {
    const auto micros = static_cast<std::uint64_t>(
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1));
    put(R"(,"time":)");
    put(micros / 1'000'000);
    put(".");
    for (std::uint64_t place = 100'000; place > 0; place /= 10) put(micros / place % 10);
    put("}\n");
    flush();
  }

  void put(std::string_view text) {
    for (const char next : text) {
      if (size_ == buffer_.size()) flush();
      buffer_[size_++] = next;
    }
  }

  void put(std::uint64_t number) {
    char digits[20];
    put(std::string_view(digits, std::to_chars(digits, std::end(digits), number).ptr));
  }

  void flush() {
    try {
      if (out_) out_->write(buffer_.data(), static_cast<std::streamsize>(size_)).flush();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the stream's state shows it.
    }
    size_ = 0;
  }

 private:
  std::ostream* out_;
  std::array<char, 256> buffer_{};  // So that a line is one write, unless it has a long list.
  std::size_t size_ = 0;
};

}  // namespace tidypool::detail
