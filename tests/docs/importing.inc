// Stands for an imported header.
struct net {
  static constexpr auto tokens = dim<"tokens", 512>;
  using signature = tensor<float, 1, tokens, 8>(view<const std::int64_t, 1, tokens>);
  nn::embedding<100, 8> table;
  constexpr auto operator()(const auto& ids) const { return table(ids); }
};
