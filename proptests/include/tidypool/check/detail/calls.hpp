#pragma once

// From a user's functions to an `any_call`. Each mistake meets one assertion, on a plain bool, and
// nothing that depends on it is compiled. So the compiler has one thing to say.

#include <algorithm>
#include <concepts>
#include <functional>
#include <memory>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <tidypool/check/detail/any_structure.hpp>
#include <tidypool/check/key.hpp>

namespace tidypool::check::detail {

/// Stands for the result of a function that returns void.
struct no_result {
  bool operator==(const no_result&) const = default;
};

template <class Function, class... Arguments>
auto result_of(Function& function, Arguments&&... arguments) {
  if constexpr (std::is_void_v<std::invoke_result_t<Function&, Arguments...>>) {
    std::invoke(function, std::forward<Arguments>(arguments)...);
    return no_result();
  } else {
    return std::invoke(function, std::forward<Arguments>(arguments)...);
  }
}

// A subject's size may well be signed, and its model's not.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
template <class A, class B>
concept comparable = requires(const A& one, const B& other) { bool(one == other); };

template <class A, class B>
bool are_equal(const A& one, const B& other) {
  return bool(one == other);
}
#pragma GCC diagnostic pop

template <class T>
void show(std::ostream& out, const T& value) {
  if constexpr (std::same_as<T, no_result>) {
    return;
  } else if constexpr (std::same_as<T, signed char> || std::same_as<T, unsigned char>) {
    out << int{value};
  } else if constexpr (requires { out << value; }) {
    out << std::boolalpha << value;
  } else if constexpr (requires { value.has_value(), *value; }) {
    value.has_value() ? show(out, *value) : void(out << "nothing");
  } else if constexpr (std::is_enum_v<T>) {
    out << static_cast<long long>(value);
  } else if constexpr (requires { value.first, value.second; }) {
    show(out << '(', value.first), show(out << ", ", value.second), out << ')';
  } else if constexpr (requires { value.begin() != value.end(); }) {
    out << '[';
    for (const char* comma = ""; const auto& item : value)
      show(out << std::exchange(comma, ", "), item);
    out << ']';
  } else {
    out << "a value with no <<";
  }
}

template <class T>
std::string shown_as_text(const T& value) {
  std::ostringstream out;
  show(out, value);
  return out.str();
}

template <class Make, class Subject>
concept makes = requires(Make& make) { requires std::same_as<decltype(make()), Subject>; };

/// Spares a subject with virtual functions the warning about its destructor.
template <class Subject>
struct subject_box {
  Subject subject;
};

template <class Model>
struct model_box final : any_model {
  static std::unique_ptr<any_model> start() { return std::make_unique<model_box>(); }
  std::unique_ptr<any_model> copy() const override { return std::make_unique<model_box>(*this); }
  bool equals(const any_model& other) const override {
    return are_equal(model, static_cast<const model_box&>(other).model);
  }

  Model model = Model();
};

template <class Result>
struct result_box final : any_result {
  explicit result_box(Result&& given) : result(std::move(given)) {}
  std::unique_ptr<any_result> moved_to_the_heap() override {
    return std::make_unique<result_box>(std::move(result));
  }
  std::string shown() const override { return shown_as_text(result); }

  Result result;
};

template <class S, class M, class OnSubject, class OnModel>
struct functions {
  using subject = S;
  using model = M;
  template <class... Arguments>
  static constexpr bool take = std::conjunction_v<std::is_invocable<OnModel&, M&, Arguments...>,
                                                  std::is_invocable<OnSubject&, S&, Arguments...>>;
  template <class... Arguments>
  using subjects_result = decltype(result_of(std::declval<OnSubject&>(), std::declval<S&>(),
                                             std::declval<Arguments>()...));
  template <class... Arguments>
  using models_result = decltype(result_of(std::declval<OnModel&>(), std::declval<M&>(),
                                           std::declval<Arguments>()...));

  OnSubject on_subject;
  OnModel on_model;
};

template <class Functions, class... Arguments>
class typed_call final : public any_call {
  using model = typename Functions::model;
  using result = typename Functions::template subjects_result<Arguments...>;

 public:
  explicit typed_call(Functions both) : both_(std::move(both)) {
    takes_key = (std::same_as<Arguments, key> || ...);
    takes_value = (std::same_as<Arguments, int> || ...);
    has_result = !std::same_as<result, no_result>;
  }

  typed_call& only_in(std::string its_role) {
    role = std::move(its_role);
    return *this;
  }

  template <class Value = result>
  typed_call& may_give(Value value) {
    constexpr bool fits = comparable<result, Value> && !std::same_as<result, no_result>;
    static_assert(fits, "may_give takes a value that compares with the call's result by ==");
    if constexpr (fits) {
      excused_.push_back([value](const result& given) { return are_equal(given, value); });
    }
    return *this;
  }

  template <class Guard>
  typed_call& waits_until(Guard guard) {
    constexpr bool is_plain = std::is_invocable_r_v<bool, Guard&, const model&>;
    constexpr bool fits =
        is_plain || std::is_invocable_r_v<bool, Guard&, const model&, Arguments...>;
    static_assert(
        fits,
        "a guard returns bool, and takes `const Model&`, with or without the call's arguments");
    if constexpr (is_plain) {
      guards_.push_back([guard](const model& state, call_arguments) mutable -> bool {
        return std::invoke(guard, state);
      });
    } else if constexpr (fits) {
      guards_.push_back([guard](const model& state, call_arguments given) mutable -> bool {
        return std::invoke(guard, state, pick<Arguments>(given)...);
      });
    }
    has_guard = true;
    return *this;
  }

 private:
  template <class Argument>
  static Argument pick(call_arguments given) {
    return Argument(std::same_as<Argument, key> ? given.key : given.value);
  }
  static const result& unboxed(const any_result& box) {
    return static_cast<const result_box<result>&>(box).result;
  }
  auto on_model(any_model& box, [[maybe_unused]] call_arguments given) {
    return result_of(both_.on_model, static_cast<model_box<model>&>(box).model,
                     pick<Arguments>(given)...);
  }

  void make(void* subject, [[maybe_unused]] call_arguments given,
            const std::function<void(any_result&)>& on_return) override {
    auto& target = static_cast<subject_box<typename Functions::subject>*>(subject)->subject;
    result_box<result> box(result_of(both_.on_subject, target, pick<Arguments>(given)...));
    on_return(box);
  }
  bool gives(any_model& state, call_arguments given, const any_result& wanted) override {
    return are_equal(unboxed(wanted), on_model(state, given));
  }
  std::string shown_result(any_model& state, call_arguments given) override {
    return shown_as_text(on_model(state, given));
  }
  bool guard_holds(const any_model& box, call_arguments given) const override {
    const model& state = static_cast<const model_box<model>&>(box).model;
    return std::ranges::all_of(guards_, [&](const auto& holds) { return holds(state, given); });
  }
  bool excuses(const any_result& box) const override {
    return std::ranges::any_of(excused_, [&](const auto& is) { return is(unboxed(box)); });
  }

  Functions both_;
  std::vector<std::function<bool(const result&)>> excused_;
  std::vector<std::function<bool(const model&, call_arguments)>> guards_;
};

/// Takes the place of a call that has failed an assertion.
struct wrong_call {
  template <class Functions>
  explicit wrong_call(const Functions&) {}
  wrong_call& only_in(const std::string&) { return *this; }
  wrong_call& may_give(const auto&) { return *this; }
  wrong_call& waits_until(const auto&) { return *this; }

  std::string name;
};

template <class Functions, class... Arguments>
auto call_taking() {
  constexpr bool agree = comparable<typename Functions::template subjects_result<Arguments...>,
                                    typename Functions::template models_result<Arguments...>>;
  static_assert(agree,
                "a call's two functions must both give nothing, or results that compare by ==");
  return std::conditional<agree, typed_call<Functions, Arguments...>, wrong_call>();
}

/// A `key` converts to an `int` and not back, so the `int` is tried first.
template <class Functions>
auto call_for() {
  if constexpr (Functions::template take<>) {
    return call_taking<Functions>();
  } else if constexpr (Functions::template take<int>) {
    return call_taking<Functions, int>();
  } else if constexpr (Functions::template take<key>) {
    return call_taking<Functions, key>();
  } else if constexpr (Functions::template take<key, int>) {
    return call_taking<Functions, key, int>();
  } else {
    constexpr bool agree = Functions::template take<>;
    static_assert(agree,
                  "a call's two functions take `Subject&` and `Model&`, and then the same: "
                  "nothing, an int, a check::key, or a key and an int");
    return std::type_identity<wrong_call>();
  }
}

}  // namespace tidypool::check::detail
