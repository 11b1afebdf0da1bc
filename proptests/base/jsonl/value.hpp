#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proptests/base/jsonl/input_error.hpp"

namespace tidypool::jsonl {

inline constexpr std::int64_t format_version = 1;
inline constexpr std::size_t max_nesting = 128;

/// A part of one valid line, which it keeps alive. Only what is asked for is decoded, so an unknown
/// field costs no more than its text. Asking for the wrong type or for a missing field throws an
/// `input_error` such as `runs.jsonl:3: steps[2].task: expected an integer, ...`.
class value {
 public:
  /// Parses one JSON object. `source` and `line` are for messages; a line of 0 is left out.
  static value parse(std::string_view text, std::string_view source, std::uint64_t line = 0);

  /// A field of an object. One that is there only in another letter case is an error for both.
  value operator[](std::string_view key) const;
  std::optional<value> find(std::string_view key) const;
  /// For a field that no verdict depends on: one in another letter case is passed over.
  std::optional<value> find_exactly(std::string_view key) const;
  void for_each_field(const std::function<void(std::string_view key, const value&)>&) const;
  std::vector<std::string> keys() const;

  bool is_null() const;
  bool is_boolean() const;
  bool is_number() const;
  bool is_integer() const;
  bool is_string() const;
  bool is_array() const;
  bool is_object() const;

  bool boolean() const;
  std::int64_t integer() const;
  std::int64_t integer(std::int64_t least, std::int64_t most = INT64_MAX) const;
  std::string string() const;
  std::vector<value> elements() const;
  /// The position of this string among `names`.
  std::size_t one_of(std::span<const std::string_view> names) const;

  /// Refuses an object whose `format`, if it has one, is not `format_version`.
  void check_format() const;

  /// Throws an `input_error` that names this value's source, line and field.
  [[noreturn]] void fail(std::string_view problem) const;

  std::uint64_t line() const;
  /// As the line spells it.
  std::string_view text() const { return text_; }
  /// All of it, decoded.
  nlohmann::json raw() const;

 private:
  struct document;
  value(std::shared_ptr<const document> whole, std::string_view text);
  std::optional<value> look_up(std::string_view key, std::string& other_case) const;
  void expect(bool holds, std::string_view what) const;
  [[noreturn]] void fail_at(std::string_view key, std::string_view problem) const;

  std::shared_ptr<const document> document_;
  std::string_view text_;
};

}  // namespace tidypool::jsonl
