// Compiles only if Boost.PFR 1.85 or later is on the include path. It has no version macro, but
// 1.85 is the first that names the fields of a local struct.
#include <boost/pfr/core_name.hpp>

int main() {
  struct local {
    int weight;
  };
  static_assert(boost::pfr::get_name<0, local>() == "weight");
}
