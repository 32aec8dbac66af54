// What most programs that must not compile start with.
#include <ingot/ingot.hpp>
