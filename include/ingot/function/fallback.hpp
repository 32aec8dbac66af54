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
          ports[p] = {sizeof(dtype_of<X>), rank_of<X>, {}, -1, false, {}};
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
    virtual ~entry() = default;
  };

  template <class Leaf>
  struct saved_leaf final : entry {
    Leaf& leaf;
    tensor_for<Leaf> before;

    explicit saved_leaf(Leaf& target) : leaf(target), before(target) {}
    void restore() override { copy(leaf, before); }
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
  void forget() { newest_.reset(); }
};

/// `ports` are those of the compiled graph, which say what the body writes.
template <class Result, class Body, class Out, class... Argument>
void run_eagerly(const Body& body, [[maybe_unused]] const port_info* ports, Out& out,
                 Argument&&... arguments) {
  undo_log undo;
  (undo.save(arguments, ports), ...);
  const auto returned = call_body(body, arguments...);
  const Result values = [&] {
    const auto unwritten = []<class X>(std::type_identity<X>) {
      return access::stand_in<X>(nullptr);
    };
    Result fresh = build_nested<Result>(unwritten);
    for_each_leaf([](auto& to, const auto& from) { to = from; }, fresh, returned);
    return fresh;
  }();
  computed_results<Result> results(values);
  run_into(results, out);
  undo.forget();
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
