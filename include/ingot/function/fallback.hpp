// Runs a body eagerly, with the same promise as a compiled call: a failure changes nothing.
#pragma once

#include <ingot/function/call.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Results that are there already, in the form of an instance, for `run_into` to deliver.
template <class Result>
class computed_results {
  static constexpr int count = leaf_count<Result>;
  argument from_[count + 1]{}, to_[count + 1]{};

 public:
  static constexpr int inputs = 0;
  port_info ports[count + 1]{};

  explicit computed_results(const Result& values) {
    int p = 0;
    for_each_leaf(
        [&]<class X>(const X& leaf) {
          ports[p] = {{sizeof(dtype_of<X>), rank_of<X>, -1}, {}, false, {}};
          from_[p++] = argument_of(access::storage(leaf));
        },
        values);
  }

  argument* arguments() { return to_; }
  void plan() {}
  i64 size_of_result(int port, int axis) const { return from_[port].sizes[axis]; }
  void run() {
    for (int p = 0; p < count; ++p) deliver(ports[p], to_[p], from_[p].data);
  }
};

/// Puts back the tensors that a failed call had written.
class undo_log {
  struct entry {
    std::unique_ptr<entry> older;
    virtual void restore() = 0;
    virtual bool was_resized() const = 0;
    virtual ~entry() = default;
  };

  template <class Leaf>
  struct saved_leaf final : entry {
    Leaf& leaf;
    tensor_for<Leaf> before;

    explicit saved_leaf(Leaf& target) : leaf(target), before(target) {}
    void restore() override { copy(leaf, before); }
    bool was_resized() const override {
      for (int axis = 0; axis < rank_of<Leaf>; ++axis)
        if (leaf.size(axis) != before.size(axis)) return true;
      return false;
    }
  };

  std::unique_ptr<entry> newest_;

 public:
  undo_log() = default;
  undo_log(const undo_log&) = delete;
  undo_log& operator=(const undo_log&) = delete;
  ~undo_log() {
    for (entry* e = newest_.get(); e; e = e->older.get()) e->restore();
  }

  template <class X>
  void save(X& x, const port_info*& port) {
    for_each_leaf(
        [&]<class Leaf>(Leaf& leaf) {
          if constexpr (is_writable<Leaf>)
            if (port->use.written >= 0) {
              std::unique_ptr<entry> fresh(new saved_leaf<Leaf>(leaf));
              fresh->older = std::move(newest_), newest_ = std::move(fresh);
            }
          ++port;
        },
        x);
  }
  void require_same_sizes() const {
    for (const entry* e = newest_.get(); e; e = e->older.get())
      if (e->was_resized())
        fail("ingot: the body assigns to an argument, and the sizes must agree");
  }
  void forget() { newest_.reset(); }
};

struct same_value_op {
  constexpr auto operator()(const auto& x) const { return x; }
};

/// An argument as the compiled body sees it: a number is an expression that promotes like one, and
/// a lone tensor a value of its own. A struct, and the memory that a view writes, are the caller's.
template <class Parameter, class Argument>
decltype(auto) eager_form(Argument& given) {
  using own = typename Parameter::stand_in;
  if constexpr (number<Argument>) return lift<same_value_op>(static_cast<dtype_of<own>>(given));
  else if constexpr (shows_memory<own> && writes_through<Argument>) return bare<Argument>(given);
  else if constexpr (shows_memory<own> && is_writable<Argument>)
    return view_as<dtype_of<Argument>, shape_of<Argument>>(given);
  else if constexpr (expression<Argument>) return tensor_for<Argument>(given);
  else return static_cast<own&>(given);
}

/// Throws if a tensor that the body writes overlaps another.
template <int Inputs, class... X>
void require_separate(const port_info* ports, const X&... x) {
  argument given[Inputs + 1]{};
  int passed[Inputs + 1]{}, port = 0, count = 0;
  [[maybe_unused]] const auto describe = [&]<class Leaf>(const Leaf& leaf) {
    if constexpr (is_stored<Leaf>)
      given[port] = argument_of(access::storage(leaf)), passed[count++] = port;
    ++port;
  };
  (for_each_leaf(describe, x), ...);
  bool staged[Inputs + 1];
  find_staged_results({{ports, Inputs}, Inputs, {passed, count}, {}, {}, {}}, given, staged);
}

/// `ports` are those of the compiled graph, which say what the body writes.
template <class Definition, class... Parameter, class Out, class... Argument>
void run_eagerly(capture<Definition, Parameter...>, const typename Definition::body& body,
                 const port_info* ports, Out& out, Argument&&... arguments) {
  using result = typename capture<Definition, Parameter...>::result;
  require_separate<(0 + ... + inputs_of<Parameter>)>(ports, arguments...);
  undo_log undo;
  [[maybe_unused]] const port_info* next = ports;
  (undo.save(arguments, next), ...);

  result values = [&](auto&&... own) {
    const auto returned = call_body(body, own...);
    const auto unwritten = []<class X>(std::type_identity<X>) {
      return access::stand_in<X>(nullptr);
    };
    result fresh = build_nested<result>(unwritten);
    for_each_leaf([](auto& to, const auto& from) { to = from; }, fresh, returned);

    next = ports;
    [[maybe_unused]] const auto write_back = [&]<class Given>(Given& given, const auto& value) {
      if constexpr (is_writable<Given> && is_tensor<decltype(value)>)
        if (next->use.written >= 0) copy(given, value);
      next += leaf_count<bare<Given>>;
    };
    (write_back(arguments, own), ...);
    return fresh;
  }(eager_form<Parameter>(arguments)...);
  undo.require_same_sizes();

  computed_results<result> results(values);
  run_into(results, out);
  undo.forget();
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
