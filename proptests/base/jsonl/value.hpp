#pragma once

#include <cstdint>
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

/// A part of one parsed line, which it keeps alive. Asking it for the wrong type or for a missing
/// field throws an `input_error` such as `runs.jsonl:3: steps[2].task: expected an integer, ...`.
class value {
 public:
  /// Parses one JSON object. `source` and `line` are for messages; a line of 0 is left out.
  static value parse(std::string_view text, std::string_view source, std::uint64_t line = 0);

  /// A field of an object. One that is there only in another letter case is an error for both.
  value operator[](std::string_view key) const;
  std::optional<value> find(std::string_view key) const;
  std::vector<std::string> keys() const;

  bool is_null() const;
  bool is_boolean() const;
  bool is_integer() const;
  bool is_string() const;
  bool is_array() const;

  bool boolean() const;
  std::int64_t integer() const;
  std::int64_t integer(std::int64_t least, std::int64_t most = INT64_MAX) const;
  const std::string& string() const;
  std::vector<value> elements() const;
  /// The position of this string among `names`.
  std::size_t one_of(std::span<const std::string_view> names) const;

  /// Refuses an object whose `format`, if it has one, is not `format_version`.
  void check_format() const;

  /// Throws an `input_error` that names this value's source, line and field.
  [[noreturn]] void fail(std::string_view problem) const;

  std::uint64_t line() const;
  const nlohmann::json& raw() const { return *node_; }

 private:
  struct document;
  value(std::shared_ptr<const document> whole, const nlohmann::json& node);
  void expect(bool holds, std::string_view what) const;
  [[noreturn]] void fail_at(std::string_view key, std::string_view problem) const;

  std::shared_ptr<const document> document_;
  const nlohmann::json* node_;
};

}  // namespace tidypool::jsonl
