#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <tidypool/check/detail/calls.hpp>
#include <tidypool/check/explore.hpp>
#include <tidypool/check/key.hpp>
#include <tidypool/check/report.hpp>

namespace tidypool::check {

/// A concurrent `Subject`, the sequential `Model` that it is to behave as, and their calls.
template <class Subject, class Model>
class structure {
 public:
  /// Each schedule gets a subject from `make()`, and a default-constructed model.
  template <class Make>
    requires(!std::same_as<Make, structure>)
  explicit structure(Make make) {
    constexpr bool makes = detail::makes<Make, Subject>;
    static_assert(makes, "a structure takes a function that returns its subject by value");
    static_assert(is_model, "a model must be copyable and default-constructible, and have ==");
    if constexpr (makes && is_model) {
      erased_.create = [make]() mutable -> void* { return new box{make()}; };
      erased_.destroy = [](void* subject) { delete static_cast<box*>(subject); };
      erased_.start = detail::model_box<Model>::start;
    }
  }

  structure() : structure(default_maker()) {}

  /// Adds a call. After the subject or the model, both functions take the same arguments: none, an
  /// `int`, a `key`, or a `key` and an `int`. An `int` is a positive value that no other call of
  /// the program has. Both give nothing, or results that compare with `==`.
  ///
  /// These can be chained on what it returns:
  ///
  ///     .only_in("owner")    // One thread makes all calls of this role, and none of another.
  ///     .may_give(value)     // It may give this and do nothing, while another call overlaps it.
  ///     .waits_until(guard)  // It takes effect only when `guard(model)` is true.
  template <class OnSubject, class OnModel>
  auto& call(std::string name, OnSubject on_subject, OnModel on_model) {
    using pair = detail::functions<Subject, Model, OnSubject, OnModel>;
    using typed = typename decltype(detail::call_for<pair>())::type;
    auto made = std::make_shared<typed>(pair{std::move(on_subject), std::move(on_model)});
    made->name = std::move(name);
    if constexpr (std::derived_from<typed, detail::any_call>) erased_.calls.push_back(made);
    return *made;
  }

  /// For the checker.
  const detail::any_structure& erased() const { return erased_; }

 private:
  using box = detail::subject_box<Subject>;
  static constexpr bool is_model = std::copy_constructible<Model> &&
                                   std::default_initializable<Model> &&
                                   requires(const Model& m) { bool(m == m); };

  static auto default_maker() {
    constexpr bool can = std::is_default_constructible_v<Subject>;
    static_assert(can, "this subject has no default constructor: pass a function that returns one");
    if constexpr (can) {
      return [] { return Subject(); };
    } else {
      return static_cast<Subject (*)()>(nullptr);
    }
  }

  detail::any_structure erased_;
};

/// Holds the subject to its model, over generated programs and their interleavings: the results of
/// the calls must be the model's, in some order that keeps each call after those that precede it.
/// Throws std::invalid_argument for no calls or more than 32, and if `settings::ignore` has a name
/// other than "data_race" and "destroyed_in_use".
template <class Subject, class Model>
report linearizable(const structure<Subject, Model>& spec, const settings& how = {}) {
  return detail::check_structure(spec.erased(), how);
}

}  // namespace tidypool::check
