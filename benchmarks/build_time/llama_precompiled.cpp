// The Llama of llama.cpp, with its block as a `precompile` function.
#define BARRIERS true
#include "llama.cpp"  // NOLINT(bugprone-suspicious-include)
