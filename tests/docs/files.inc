// What docs/files.md takes for granted.
mlp model;
optim::adam<mlp> opt;
constexpr unsigned char embedded[1] = {};
