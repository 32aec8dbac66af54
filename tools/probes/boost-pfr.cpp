// Compiles only if Boost.PFR 1.84 or later, the first with field names, is on the include path.
#if !__has_include(<boost/pfr/core_name.hpp>)
#error "Boost.PFR is missing or older than 1.84"
#endif
