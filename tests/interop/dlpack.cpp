// DLPack in both directions, against structs that are filled in and read as its header says.
#include <ingot/dlpack.hpp>

#include <vector>

#include "interop/elements.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 100>;

/// Another library's 2x3 tensor, which counts the calls of its deleter.
struct producer {
  float elements[7] = {-1, 1, 2, 3, 4, 5, 6};
  i64 sizes[2] = {2, 3}, strides[2] = {3, 1};
  int deleted = 0;
  DLManagedTensorVersioned managed{
      .version = {1, 0},
      .manager_ctx = this,
      .deleter = [](auto* self) { ++static_cast<producer*>(self->manager_ctx)->deleted; },
      .flags = 0,
      .dl_tensor = {elements, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, sizes, strides, sizeof(float)}};
};

template <class T>
bool is_described_as(DLDataTypeCode code, int bits) {
  const DLDataType type = to_dlpack(tensor<T>())->dl_tensor.dtype;
  return type.code == code && type.bits == bits && type.lanes == 1;
}

template <class X, class Managed = DLManagedTensorVersioned>
concept exportable = requires { to_dlpack<Managed>(std::declval<X>()); };
template <class Owner>
concept importable = requires { from_dlpack<view<float>>(std::declval<Owner>()); };

}  // namespace

TEST_CASE("a tensor that is given away keeps its elements, where they were") {
  dlpack_ptr<> given;
  const float* elements = nullptr;
  {
    tensor<float, batch, 40> x(batch(3));
    x(2, 39) = 7, elements = x.data();
    given = to_dlpack(std::move(x));
  }
  const DLTensor& t = given->dl_tensor;
  CHECK(t.data == elements);
  CHECK(elements[119] == 7);
  CHECK(std::vector<i64>{t.ndim, t.shape[0], t.shape[1], t.strides[0], t.strides[1]} ==
        std::vector<i64>{2, 3, 40, 40, 1});
  CHECK((t.device.device_type == kDLCPU && t.byte_offset == 0));
  CHECK((given->version.major == 1 && given->flags == 0));
}

TEST_CASE("a small tensor's elements move with it, also into the older struct") {
  DLManagedTensor* raw = to_dlpack<DLManagedTensor>(tensor<double, 2>{3, 4}).release();
  CHECK(static_cast<const double*>(raw->dl_tensor.data)[1] == 4);
  const dlpack_ptr<DLManagedTensor> back(raw);
  CHECK(shows(from_dlpack<view<double, 2>>(back), {3, 4}));
}

TEST_CASE("each element type has DLPack's code") {
  CHECK(is_described_as<bool>(kDLBool, 8));
  CHECK(is_described_as<std::uint8_t>(kDLUInt, 8));
  CHECK(is_described_as<std::int8_t>(kDLInt, 8));
  CHECK(is_described_as<std::int16_t>(kDLInt, 16));
  CHECK(is_described_as<std::int32_t>(kDLInt, 32));
  CHECK(is_described_as<i64>(kDLInt, 64));
  CHECK(is_described_as<half>(kDLFloat, 16));
  CHECK(is_described_as<bfloat16>(kDLBfloat, 16));
  CHECK(is_described_as<float>(kDLFloat, 32));
  CHECK(is_described_as<double>(kDLFloat, 64));
}

TEST_CASE("a view is lent with its strides, and its owner lives until the deleter is called") {
  auto owner = std::make_shared<std::vector<float>>(6);
  const std::weak_ptr<void> alive = owner;
  const strided_view<const float, 3> odd(owner->data() + 5, {-2});
  DLManagedTensorVersioned* raw = to_dlpack(odd, std::move(owner)).release();
  CHECK((raw->dl_tensor.data == odd.data() && raw->dl_tensor.strides[0] == -2));
  CHECK(raw->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK_FALSE(alive.expired());
  raw->deleter(raw);
  CHECK(alive.expired());
}

TEST_CASE("what would dangle, or lose its const, does not compile") {
  CHECK(exportable<view<float, 2>, DLManagedTensor>);
  CHECK_FALSE(exportable<view<const float, 2>, DLManagedTensor>);
  CHECK_FALSE(exportable<tensor<float, 2>&>);
  CHECK(importable<dlpack_ptr<>&>);
  CHECK_FALSE(importable<dlpack_ptr<>>);
}

TEST_CASE("another library's tensor is seen in place, and deleted once") {
  producer p;
  {
    const dlpack_ptr<> owner(&p.managed);
    from_dlpack<view<float, batch, 3>>(owner)(1, 0) = 9;
    CHECK(p.elements[4] == 9);
    p.strides[0] = 1, p.strides[1] = 2;
    CHECK(shows(from_dlpack<strided_view<const float, 2, 3>>(owner), {1, 3, 5, 2, 9, 6}));
    p.managed.dl_tensor.strides = nullptr;
    CHECK(shows(from_dlpack<strided_view<float, 2, 3>>(owner), {1, 2, 3, 9, 5, 6}));
    CHECK(p.deleted == 0);
  }
  CHECK(p.deleted == 1);
}

TEST_CASE("the stride of an axis of one element, or of an empty tensor, does not matter") {
  producer p;
  p.sizes[0] = 1, p.strides[0] = 77;
  CHECK(shows(from_dlpack<view<float, 1, 3>>(p.managed.dl_tensor), {1, 2, 3}));
  p.sizes[0] = 0, p.managed.dl_tensor.data = nullptr;
  CHECK(from_dlpack<view<float, batch, 3>>(p.managed.dl_tensor).size() == 0);
}

TEST_CASE("a tensor that does not fit is refused, and stays with its owner") {
  const auto refused = [](auto spoil, std::initializer_list<const char*> words) {
    producer p;
    spoil(p, p.managed.dl_tensor);
    const dlpack_ptr<> owner(&p.managed);
    CHECK(fails([&] { return from_dlpack<view<float, batch, 3>>(owner); }, words));
    CHECK(p.deleted == 0);
  };
  refused([](auto&, auto& t) { t.dtype = {kDLInt, 32, 1}; }, {"float32", "int32"});
  refused([](auto&, auto& t) { t.dtype.bits = 64; }, {"float32", "float64"});
  refused([](auto&, auto& t) { t.dtype.lanes = 4; }, {"vectors"});
  refused([](auto&, auto& t) { t.device.device_type = kDLCUDA; }, {"device of type 2"});
  refused([](auto&, auto& t) { t.ndim = 20; }, {"rank 2", "rank 20"});
  refused([](auto&, auto& t) { t.shape = nullptr; }, {"shape", "null"});
  refused([](auto&, auto& t) { t.data = nullptr; }, {"null"});
  refused([](auto& p, auto&) { p.sizes[1] = 2; }, {"axis 1 has 2", "3"});
  refused([](auto& p, auto&) { p.sizes[0] = 101; }, {"batch", "101", "100"});
  refused([](auto& p, auto&) { p.sizes[0] = -1; }, {"batch", "-1"});
  refused([](auto& p, auto&) { p.strides[0] = 4; }, {"strided_view"});
  refused([](auto& p, auto&) { p.managed.version.major = 2; }, {"DLPack 2"});
  refused([](auto& p, auto&) { p.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY; }, {"read-only"});
  const dlpack_ptr<> none;
  CHECK(fails([&] { return from_dlpack<view<float>>(none); }, {"null"}));
}
