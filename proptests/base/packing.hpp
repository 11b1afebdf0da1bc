#pragma once

// Values as bytes, for another process of the same build.

#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

/// Lets an aggregate be packed. It stops compiling if the type gains or loses a member.
#define TIDYPOOL_PACKED(type, ...)                          \
  template <>                                               \
  struct tidypool::packing::members<type> {                 \
    static void visit(auto& whole, auto&& each) {           \
      auto& [__VA_ARGS__] = whole;                          \
      [&](auto&... all) { (each(all), ...); }(__VA_ARGS__); \
    }                                                       \
  }

namespace tidypool::packing {

template <class T>
struct members;

template <class T>
concept number = std::is_integral_v<T> || std::is_enum_v<T>;
template <class T>
concept maybe = requires(T& value) { value.has_value(); };
template <class T>
concept duration = requires(T& value) { T::zero(), value.count(); };
template <class T>
concept sequence = requires(T& value) { value.begin(); };

template <class T>
void put(std::string& bytes, const T& value) {
  if constexpr (number<T>) {
    auto rest = static_cast<std::uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7) bytes += static_cast<char>(rest | 0x80);
    bytes += static_cast<char>(rest);
  } else if constexpr (std::is_same_v<T, std::string>) {
    put(bytes, value.size());
    bytes += value;
  } else if constexpr (maybe<T>) {
    put(bytes, value.has_value());
    if (value) put(bytes, *value);
  } else if constexpr (duration<T>) {
    put(bytes, value.count());
  } else if constexpr (sequence<T>) {
    put(bytes, value.size());
    for (const auto& item : value) put(bytes, item);
  } else {
    members<T>::visit(value, [&](const auto& member) { put(bytes, member); });
  }
}

/// Removes a value from the front. Throws std::out_of_range if the bytes end too soon.
template <class T>
T take(std::string_view& bytes) {
  T value{};
  const auto into = [&]<class Part>(Part& part) { part = take<Part>(bytes); };
  if constexpr (number<T>) {
    std::uint64_t whole = 0;
    for (unsigned shift = 0, byte = 0x80; byte >= 0x80 && shift < 64; shift += 7) {
      byte = static_cast<unsigned char>(bytes.at(0));
      bytes.remove_prefix(1);
      whole |= std::uint64_t{byte & 0x7f} << shift;
    }
    value = static_cast<T>(whole);
  } else if constexpr (std::is_same_v<T, std::string>) {
    const auto size = take<std::size_t>(bytes);
    value = bytes.substr(0, size);
    bytes = bytes.substr(size);
  } else if constexpr (maybe<T>) {
    if (take<bool>(bytes)) into(value.emplace());
  } else if constexpr (duration<T>) {
    value = T(take<typename T::rep>(bytes));
  } else if constexpr (sequence<T>) {
    [[maybe_unused]] const auto size = take<std::size_t>(bytes);
    if constexpr (requires { value.resize(size); }) value.resize(size);
    for (auto& item : value) into(item);
  } else {
    members<T>::visit(value, into);
  }
  return value;
}

}  // namespace tidypool::packing
