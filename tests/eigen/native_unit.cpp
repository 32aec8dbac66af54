// The whole interpreter, built with -march=native. It is only linked: none of it may ever run.
#include <ingot/backend/eigen/run.hpp>

auto* native_interpreter = &ingot::detail::run_on_eigen;
