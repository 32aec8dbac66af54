// For the budget of build time: any imported model, loaded and frozen.
#include <ingot/io.hpp>

#include "net.hpp"

template <class Signature>
struct loader;

template <class Result, class... View>
struct loader<Result(View...)> {
  static ingot::program<net::signature> prepare(const char* weights, View... examples) {
    net model;
    ingot::load(model, weights);
    return ingot::freeze(model, examples...);
  }
};

template struct loader<net::signature>;
