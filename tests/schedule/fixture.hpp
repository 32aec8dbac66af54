// A graph to build by hand, schedule and look at; scheduling it also checks what it computes.
#pragma once

#include <ingot/graph/validate.hpp>
#include <ingot/rules/differentiate.hpp>
#include <ingot/rules/simplify.hpp>

#include "graph/builder.hpp"
#include "support/interpreter_rounding.hpp"
#include "support/interpreter_schedule.hpp"
#include "support/random_graph_calls.hpp"

namespace support {

struct fixture {
  graph g;
  schedule s{};
  std::vector<lowered_kernel> kernels;
  std::map<int, i64> index_limits;

  /// Returns the kinds of the kernels in order, such as "early-map row copy".
  std::string plan() {
    differentiate(g);
    dice roll(1);
    const call given = random_call(g, roll, index_limits);
    const expectation wanted(g, given);
    simplify(g);
    validate(g);
    planned made(g, make_schedule(g));
    wanted.require(run_every_way(made, given).ports, "once scheduled");
    s = std::move(made.s), kernels = std::move(made.kernels);

    std::string kinds;
    for (int k = 0; k < s.kernels.size; ++k)
      kinds.append(k ? " " : "")
          .append(k < s.early_kernels ? "early-" : "")
          .append(name_of(s.kernels[k].kind));
    return kinds;
  }

  value indices(std::initializer_list<i64> shape, i64 limit) {
    index_limits[g.inputs] = limit;
    return input(g, shape, {dtype::int64});
  }

  /// How many nodes of a lowered kernel have this op.
  int count(int kernel, op code) const {
    return static_cast<int>(std::ranges::count(kernels.at(kernel).nodes.items, code, &node::op));
  }
};

}  // namespace support
