// What the contenders that decode with SmolLM2 agree on.
#pragma once

namespace bench {

/// The input "x" holds the ids of so many tokens, and then of the one that is timed.
inline constexpr int prompt_length = 128;

}  // namespace bench
