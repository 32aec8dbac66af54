"""How a header reads. `test_programs.py` checks what headers compute."""

import subprocess

import numpy as np
import onnx
import safetensors.numpy
from support import HERE, ImportTest, ints, model


def encoder(layers):
    """A transformer as PyTorch's older exporter spells it out."""
    weights = {"heads": ints(0, 0, 2, 4), "flat": ints(0, 0, 8), "last": ints(-1)}
    weights |= {"two": np.float32(2), "one": np.float32(1), "half": np.float32(0.5)}
    weights |= {"eps": np.float32(1e-6), "root": np.float32(2**0.5)}
    nodes = ""
    for i in range(layers):
        at = f"/layer.{i}"
        nodes += f"""
          ["{at}/norm/a"] mean{i} = ReduceMean(x{i}, last)
          ["{at}/norm/b"] d{i} = Sub(x{i}, mean{i})
          ["{at}/norm/c"] square{i} = Pow(d{i}, two)
          ["{at}/norm/d"] var{i} = ReduceMean(square{i}, last)
          ["{at}/norm/e"] safe{i} = Add(var{i}, eps)
          ["{at}/norm/f"] deviation{i} = Sqrt(safe{i})
          ["{at}/norm/g"] unit{i} = Div(d{i}, deviation{i})
          ["{at}/norm/h"] wide{i} = Mul(unit{i}, gain{i})
          ["{at}/norm/i"] n{i} = Add(wide{i}, shift{i})
          ["{at}/proj/a"] p{i} = MatMul(n{i}, w{i})
          ["{at}/proj/b"] b{i} = Add(bias{i}, p{i})
          ["{at}/a"] split{i} = Reshape(b{i}, heads)
          ["{at}/b"] q{i} = Transpose<perm = [0, 2, 1, 3]>(split{i})
          ["{at}/c"] k{i} = Transpose<perm = [0, 2, 3, 1]>(split{i})
          ["{at}/d"] qk{i} = MatMul(q{i}, k{i})
          ["{at}/e"] scores{i} = Div(qk{i}, two)
          ["{at}/f"] soft{i} = Softmax(scores{i})
          ["{at}/g"] mixed{i} = MatMul(soft{i}, q{i})
          ["{at}/h"] back{i} = Transpose<perm = [0, 2, 1, 3]>(mixed{i})
          ["{at}/i"] y{i} = Reshape(back{i}, flat)
          ["{at}/act/a"] u{i} = Div(y{i}, root)
          ["{at}/act/b"] e{i} = Erf(u{i})
          ["{at}/act/c"] f{i} = Add(e{i}, one)
          ["{at}/act/d"] g{i} = Mul(y{i}, f{i})
          ["{at}/act/e"] x{i + 1} = Mul(g{i}, half)"""
        weights |= {f"gain{i}": (8,), f"shift{i}": (8,), f"w{i}": (8, 8), f"bias{i}": (8,)}
    text = f"g (float[batch, tokens, 8] x0) => (float[batch, tokens, 8] x{layers}) {{ {nodes} }}"
    return model(text, **weights)


HOSTILE = [
    "class",
    "NULL",
    "a*/b\n#error",
    "1st",
    "",
    "é",
    "a.b",
    "a_b",
    "linux",
    "relu",
    "tensor",
    "net",
    "h1",
    "x",
    "__LINE__",
]


def with_hostile_names():
    nodes = " ".join(
        f"p{i} = MatMul(x{i}, w{i}) x{i + 1} = Relu(p{i})" for i in range(len(HOSTILE))
    )
    text = f"g (float[n, 2] x0) => (float[n, 2] x{len(HOSTILE)}) {{ {nodes} }}"
    given = model(
        text, **{f"w{i}": np.eye(2, dtype=np.float32) + i / 50 for i in range(len(HOSTILE))}
    )
    for i, name in enumerate(HOSTILE):
        given.graph.node[2 * i].name = f"/{name}/MatMul"
    given.graph.input[0].name = given.graph.node[0].input[0] = "*/ int\\\n"
    given.graph.input[0].type.tensor_type.shape.dim[0].dim_param = '">; #error ' + "long" * 20
    return given


class Headers(ImportTest):
    def test_blocks_become_a_loop_and_idioms_become_ops(self):
        header = self.imported(encoder(3), "--dim", "tokens=..64")
        self.assert_has(
            header,
            "nn::layer_norm<8, {.eps = 1e-06}> norm; nn::linear<8, 8> proj;",
            "std::array<net_modules::layer_module, 3> layer;",
            "for (const auto& each : layer)",
            "gelu(flatten<2>(transpose<1, 2>(attention(",
            'tokens = ingot::dim<"tokens", 64>;',
        )
        self.assertEqual(header.count("struct "), 2)
        self.assertIn("layer.2.proj.weight", safetensors.numpy.load_file(self.weights))

    def test_a_constant_that_is_only_near_is_no_idiom(self):
        given = encoder(1)
        (root,) = (w for w in given.graph.initializer if w.name == "root")
        root.CopyFrom(onnx.numpy_helper.from_array(np.array(1.4146, np.float32), "root"))
        self.assertNotIn("gelu", self.imported(given))

    def test_names_stay_text(self):
        header = self.imported(with_hostile_names())
        self.assertNotRegex(header.partition("ingot.hpp>")[2], r"#|/\*|\*/|\\|[^\x00-\x7f]|__")
        self.assertEqual(len(safetensors.numpy.load_file(self.weights)), len(HOSTILE))

    def test_many_layers_are_grouped(self):
        nodes = " ".join(f"x{i + 1} = MatMul(x{i}, w{i})" for i in range(300))
        text = f"g (float[1, 1] x0) => (float[1, 301] x300) {{ {nodes} }}"
        header = self.imported(model(text, **{f"w{i}": (i + 1, i + 2) for i in range(300)}))
        self.assertLessEqual(max(part.count("nn::linear") for part in header.split("struct ")), 64)
        self.assertEqual(header.count("nn::linear"), 300)

    def test_a_size_that_the_graph_implies_is_fixed(self):
        text = "g (float[n, m] x) => (float[n, 3] y) { y = MatMul(x, w) }"
        self.assert_has(self.run_on(model(text, w=(4, 3)))[1], "needs the dim m to be 4")
        self.assert_has(self.header.read_text(), "view<const float, n, 4>")

    def test_of_two_equal_dims_the_bound_stays(self):
        text = "g (float[n] x, float[m] y) => (float[n] z) { z = Add(x, y) }"
        for name in "nm":
            self.assert_has(self.imported(model(text), "--dim", f"{name}=..4"), f'dim<"{name}", 4>')

    def test_a_fractional_scale_gives_the_size_that_pytorch_does(self):
        text = "g (float[1, 1, 10, 10] x) => (float y) { y = Resize(x, , scales) }"
        scales = np.array([1, 1, 0.7, 1.3], np.float32)
        self.assert_has(self.imported(model(text, scales=scales)), "tensor<float, 1, 1, 7, 13>")

    def test_parameters_are_tensors_whatever_their_size(self):
        text = "g (float[4] x) => (float[4] y) { a = Mul(x, alpha) y = Add(a, pos) }"
        given = model(text, alpha=np.float32(0.3), pos=(4,))
        given.producer_name = "pytorch"
        self.assert_has(self.imported(given), "tensor<float> alpha;", "tensor<float, 4> pos;")

    def test_a_test_for_an_empty_axis_is_left_to_the_call(self):
        text = "g (float[n] x) => (bool[1] y) { s = Shape(x) y = Equal(s, size) }"
        self.assert_has(self.imported(model(text, size=ints(0))), "size<0>(x)) == 0")
        self.assert_has(self.imported(model(text, size=ints(-1))), "full<bool, 1>(false)")

    def test_the_layout_is_that_of_clang_format(self):
        keras = [onnx.load(path) for path in sorted(HERE.glob("data/*.onnx"))]
        for given in (encoder(2), with_hostile_names(), *keras):
            header = self.imported(given)
            command = ["clang-format-19", f"--assume-filename={HERE}/net.hpp"]
            self.assertEqual(subprocess.check_output(command, input=header, text=True), header)
