"""Builds imported models, and compares them with ONNX Runtime. CXX and INGOT_FLAGS say how."""

import os
import shlex
import subprocess
from unittest import mock

import numpy as np
import onnx
import onnxruntime
import safetensors.numpy
from support import HERE, ImportTest, ints, model
from test_headers import encoder, with_hostile_names

END = 2**63 - 1


class Programs(ImportTest):
    def agrees(self, given, *options):
        status, printed = self.run_on(given, "--check", *options)
        self.assertEqual(
            status, 0, printed + self.header.read_text() if self.header.exists() else printed
        )
        self.assertIn("within", printed)
        return self.header.read_text()

    def run_program(self, name, *arguments):
        flags = shlex.split(os.environ["INGOT_FLAGS"])
        source, program = HERE / f"{name}.cpp.in", self.folder / name
        compiler = [*shlex.split(os.environ["CXX"]), "-std=c++20", f"-I{self.out}"]
        subprocess.run([*compiler, "-xc++", source, *flags, "-o", program], check=True)
        subprocess.run([program, self.weights, *arguments], check=True)


class Quick(Programs):
    def test_transformer(self):
        self.agrees(encoder(2))

    def test_shape_arithmetic(self):
        text = """g (float[batch, t, 4] x)
          => (float a, float b, float c, float d, float e, float f) {
          s = Shape(x)
          n = Gather(s, zero)
          t = Gather(s, one)
          rows = Reshape(x, by_four)
          a = Reshape(rows, s)
          ts = Unsqueeze(t, first)
          places = Slice(table, first, ts, first)
          b = Add(x, places)
          halved = Div(ts, two)
          c = Slice(x, halved, end, second)
          count = Cast<to = 1>(t)
          root = Sqrt(count)
          d = Div(x, root)
          longer = Add(t, one)
          r = Range(zero, longer, one)
          e = Cast<to = 1>(r)
          square = Concat<axis = 0>(ts, ts)
          ones = ConstantOfShape<value = float[1] {1}>(square)
          lower = Trilu<upper = 0>(ones)
          sums = MatMul(lower, x)
          f = Slice(sums, last_five, end, second)
        }"""
        constants = {
            "zero": np.int64(0),
            "one": np.int64(1),
            "two": ints(2),
            "by_four": ints(-1, 4),
        }
        constants |= {"first": ints(0), "second": ints(1), "end": ints(END), "last_five": ints(-5)}
        self.agrees(model(text, table=(100, 4), **constants))

    def test_a_stream_of_an_audio_model(self):
        text = """g (float[1, 1, t] x) => (float[1, 1, t] y) {
          a = Conv<pads = [2, 0]>(x, first__weight, first__bias)
          up = Resize(a, , twice)
          down = Conv<strides = [2]>(up, pairs)
          b = Tanh(down)
          c = Conv<pads = [8, 8], dilations = [4]>(b, second__weight)
          y0 = Slice(c, start, chomp, time)
          y = Add(y0, x)
        }"""
        weights = {"first__weight": (8, 1, 3), "first__bias": (8,), "second__weight": (1, 8, 3)}
        ends = {"start": ints(0), "chomp": ints(-8), "time": ints(2)}
        twice = np.array([1, 1, 2], np.float32)
        self.imported(model(text, twice=twice, pairs=(8, 8, 2), **ends, **weights))
        signal = np.random.default_rng(1).normal(size=(1, 1, 300)).astype(np.float32)
        np.save(self.folder / "signal.npy", signal)
        self.run_program("stream", self.folder / "signal.npy")
        (expected,) = onnxruntime.InferenceSession(self.file).run(None, {"x": signal})
        np.testing.assert_allclose(np.load(self.folder / "signal.npy"), expected, atol=1e-5)


class Thorough(Programs):
    def test_a_classifier_is_fine_tuned(self):
        text = """g (float[batch, 1, 8, 8] x) => (float[batch, 2] y) {
          a = Conv(x, conv__weight, conv__bias)
          b = BatchNormalization(a, norm__weight, norm__bias, mean, variance)
          c = HardSwish(b)
          d = GlobalAveragePool(c)
          e = Flatten(d)
          y = Gemm<transB = 1>(e, fc__weight, fc__bias)
        }"""
        weights = {
            "conv__weight": (6, 1, 3, 3),
            "conv__bias": (6,),
            "fc__weight": (2, 6),
            "fc__bias": (2,),
        }
        weights |= {
            "norm__weight": (6,),
            "norm__bias": (6,),
            "mean": (6,),
        }
        self.imported(model(text, variance=np.ones(6, np.float32), **weights))
        self.run_program("tune", self.folder / "tuned")
        before, after = map(safetensors.numpy.load_file, (self.weights, self.folder / "tuned"))
        changed = {key for key in before if not np.array_equal(before[key], after[key])}
        self.assertEqual(changed, {name.replace("__", ".") for name in weights if "__" in name})

    def test_hostile_names(self):
        self.agrees(with_hostile_names())

    def test_a_wrong_result_fails_the_check(self):
        """ONNX Runtime reads the file, which has other weights by then."""
        text = "g (float[1, 4] x) => (float[1, 3] y) { y = MatMul(x, w) }"
        session = onnxruntime.InferenceSession
        other = model(text, w=np.ones((4, 3), np.float32)).SerializeToString()
        self.enterContext(
            mock.patch("onnxruntime.InferenceSession", lambda *_, **__: session(other))
        )
        status, printed = self.run_on(model(text, w=(4, 3)), "--check")
        self.assertEqual(status, 1)
        self.assertIn("NOT within", printed)

    def test_images_of_run_time_size(self):
        text = """g (float[1, 4, h, w] x) => (float a, float b, float c, float d, float e) {
          same = Conv<auto_pad = "SAME_UPPER", strides = [2, 2]>(x, kernel)
          e = MaxPool<auto_pad = "SAME_LOWER", strides = [2, 2], kernel_shape = [2, 3]>(same)
          p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
          small = Shape(p)
          grouped = Reshape(p, groups)
          unit = InstanceNormalization(grouped, ones, zeros)
          back = Reshape(unit, small)
          wide = Mul(back, gain)
          normed = Add(wide, shift)
          large = Shape(x)
          a = Resize<mode = "linear">(normed, , , large)
          up = Resize<nearest_mode = "floor",
                      coordinate_transformation_mode = "asymmetric">(p, , twice)
          grown = Shape(up)
          gap = Sub(large, grown)
          before = Div(gap, two)
          after = Sub(gap, before)
          pads = Concat<axis = 0>(before, after)
          padded = Pad(up, pads)
          b = Add(padded, x)
          flat = Reshape(p, tokens)
          soft = Softmax(flat)
          c = Reshape(soft, small)
          d = Resize<mode = "cubic">(x, , fraction)
        }"""
        weights = {
            "groups": ints(0, 2, -1),
            "tokens": ints(1, 4, -1),
            "two": ints(2),
            "gain": (4, 1, 1),
            "kernel": (2, 4, 3, 3),
            "shift": (4, 1, 1),
        }
        weights |= {"ones": np.ones(2, np.float32), "zeros": np.zeros(2, np.float32)}
        weights |= {
            "twice": np.array([1, 1, 2, 2], np.float32),
            "fraction": np.array([1, 1, 0.5, 1.5], np.float32),
        }
        self.assertIn("nn::group_norm<2, 4>", self.agrees(model(text, **weights)))

    def test_sizes_that_are_differences_or_multiples(self):
        text = """g (float[n] y, float[t] x) => (float a, float b, float c, float d, int64 e) {
          n = Shape(y)
          t = Shape(x)
          a = Slice(x, n, end)
          back = Sub(one, n)
          b = Slice(x, back, end)
          over = Mod(t, eight)
          missing = Sub(eight, over)
          more = Mod(missing, eight)
          pads = Concat<axis = 0>(zero, more)
          c = Pad(x, pads)
          d, e = TopK(x, t)
        }"""
        given = model(text, end=ints(END), zero=ints(0), one=ints(1), eight=ints(8))
        self.agrees(given)
        self.agrees(given, "--sample", "y=1", "--sample", "x=3,1,2,5,8,6,7,4")

    def test_recurrent_ops(self):
        text = """g (float[t, 2, 3] x, float[2, 2, 4] h)
          => (float a, float b, float c, float d, float e, float f) {
          a, a_h, b = LSTM<hidden_size = 4, direction = "bidirectional">(x, w4, r4, b4, , h, h)
          c = GRU<hidden_size = 4, direction = "bidirectional", linear_before_reset = 1>
                 (x, w3, r3, b3)
          d, e = GRU<hidden_size = 4, direction = "bidirectional">(x, w3, r3, b3, lengths, h)
          f = RNN<hidden_size = 4, direction = "reverse", activations = ["Relu"], clip = 0.7>
                 (x, w1, r1)
        }"""
        weights = {"w1": (1, 4, 3), "r1": (1, 4, 4), "lengths": np.array([5, 30], np.int32)}
        for gates in (3, 4):
            weights |= {
                f"w{gates}": (2, 4 * gates, 3),
                f"r{gates}": (2, 4 * gates, 4),
                f"b{gates}": (2, 8 * gates),
            }
        self.assert_has(self.agrees(model(text, **weights)), "nn::lstm<3, 4,", "nn::gru<3, 4,")

    def test_a_counted_loop_of_run_time_length(self):
        text = """g (float[t, 3] x) => (float[3] last, float[t, 3] all) {
          s = Shape(x)
          t = Gather(s, zero)
          any = Less(zero, t)
          end, last, all = Loop(t, any, zero, start)
            <body = b (int64 i, bool c, int64 k, float[3] h)
              => (bool more, int64 next, float[3] sum, float[3] out) {
            next = Add(k, one)
            more = Less(next, t)
            row = Gather(x, k)
            sum = Add(h, row)
            out = Tanh(sum)
          }>
        }"""
        self.agrees(model(text, zero=np.int64(0), one=np.int64(1), start=(3,)))

    def test_one_number_fills_an_input_of_run_time_size(self):
        text = """g (float[t] x, float[t] mask) => (float[1] y) {
          count = ReduceSum(mask)
          total = ReduceSum(x)
          y = Div(total, count)
        }"""
        self.assertIn("zeros_like", self.agrees(model(text), "--input", "mask=1"))
        self.assert_has(self.imported(model(text), "--input", "mask=1,0,1"), "<const float, 3>")
        self.assert_has(self.imported(model(text), "--input", "mask=1", "--dim", "t=5"), "/ 5;")

    def test_keras(self):
        for path in sorted(HERE.glob("data/*.onnx")):
            self.agrees(onnx.load(path))

    def test_quantised_weights_stay_bytes(self):
        text = """g (float[n, 64] x) => (float[n, 32] y) {
          q = QuantizeLinear(x, step, zero)
          r = DequantizeLinear(q, step, zero)
          w = DequantizeLinear<axis = 1>(bytes, scales, zeros)
          y = MatMul(r, w)
        }"""
        random = np.random.default_rng(0)
        weights = {"step": np.float32(0.02), "zero": np.uint8(120), "scales": (32,)}
        weights |= {
            "bytes": random.integers(0, 256, (64, 32), np.uint8),
            "zeros": random.integers(0, 256, 32, np.uint8),
        }
        status, printed = self.run_on(model(text, **weights), "--check")
        self.assertRegex(printed, r"differs by \S+e-0[5-9]")
        self.assertEqual(status, 0)
        self.assert_has(
            self.header.read_text(), "std::int8_t, 64, 32>", "cast<float>(weight) * scale"
        )

    def test_dynamic_quantisation(self):
        text = """g (float[1, 2, t] x) => (float y) {
          q, step, zero = DynamicQuantizeLinear(x)
          p = ConvInteger<pads = [1, 1]>(q, bytes, zero, offset)
          wide = Cast<to = 1>(p)
          both = Mul(step, w_scale)
          y = Mul(wide, both)
        }"""
        stored = np.random.default_rng(0).integers(0, 256, (3, 2, 3), np.uint8)
        given = model(text, bytes=stored, offset=np.uint8(100), w_scale=np.float32(0.01))
        status, printed = self.run_on(given, "--check")
        self.assertEqual(status, 0, printed)
        self.assert_has(printed, "within 0.0001")
        self.assert_has(self.header.read_text(), "default_precision", "std::uint8_t, 3, 2, 3>")

    def test_half_weights(self):
        text = "g (float16[n, 8] x) => (float16[n, 4] y) { p = Gemm(x, w, b) y = Tanh(p) }"
        w = np.random.default_rng(0).normal(0, 0.3, (8, 4)).astype(np.float16)
        self.assertIn("nn::linear<8, 4, {}, ingot::half>", self.agrees(model(text, w=w, b=w[0])))

    def test_functions_of_the_standard_and_of_the_model(self):
        own = """<domain: "own", opset_import: ["": 23]>
          Leak <slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"""
        text = """g (float[1, 2, t, 4] x) => (float y) {
          a = own.Leak<slope = 0.3>(x)
          b = RMSNormalization(a, gain)
          y = Attention<is_causal = 1>(b, a, x)
        }"""
        self.agrees(model(text, 23, own, gain=(4,)))

    def test_the_last_of_repeated_indices_wins_a_scatter(self):
        text = """g (float[3, 2] x, int64[9, 1] ids, float[9, 2] new) => (float[3, 2] y) {
          y = ScatterND(x, ids, new)
        }"""
        self.agrees(model(text))
