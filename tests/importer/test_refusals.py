"""What the importer says about files that it cannot take, and what it never overwrites."""

import random

import numpy as np
import onnx
import safetensors.numpy
from support import ImportTest, ints, model


def small():
    return model("g (float[n, 4] x) => (float[n, 3] y) { y = MatMul(x, w) }", w=(4, 3))


class Obstacles(ImportTest):
    def test_all_are_reported_at_once_with_what_to_try(self):
        text = """g (float[1, 2, h, 8] x, int64[2] to, bool on)
          => (float a, float b, float c, float d) {
          [found] places = NonZero(x)
          [mine] custom = own.Fused(x)
          [later] a = RoiAlign(custom, x, x)
          [shaped] b = Reshape(x, to)
          [same] c = AveragePool<auto_pad = "SAME_UPPER", strides = [2, 2],
                                 kernel_shape = [3, 3]>(x)
          [choice] e = If(on) <then_branch = t () => (float r) { r = Neg(x) },
                               else_branch = f () => (float r) { r = Abs(x) }>
          f = Cast<to = 1>(places)
          d = Add(e, f)
        }"""
        self.assert_has(
            self.refused(model(text)),
            "6 obstacles",
            "NonZero: its shape depends on data at found",
            "Fused: it is from own, and no standard op at mine",
            "RoiAlign: it has no translation at later",
            "at shaped if that input never changes, try --input to=VALUE",
            "at same try --dim h=N",
            "If: its condition depends on data at choice",
        )

    def test_an_attribute_is_never_ignored(self):
        given = small()
        given.graph.node[0].attribute.append(onnx.helper.make_attribute("transposed", 1))
        self.assert_has(self.refused(given), "its attribute transposed has no translation")

    def test_a_node_that_no_output_needs_is_no_obstacle(self):
        text = "g (float[4] x) => (float[4] y) { unused = NonZero(x) y = Neg(x) }"
        self.assert_has(self.imported(model(text)), "return -x;")

    def test_an_implied_size_is_no_obstacle_beside_another(self):
        text = "g (float[n, m] x) => (int64 a, float b) { a = NonZero(x) b = MatMul(x, w) }"
        self.assert_has(self.refused(model(text, w=(4, 3))), "1 obstacle NonZero")

    def test_a_loop_that_data_ends(self):
        text = """g (float x) => (float y) { y = Loop(n, go, x) <body = b (int64 i, bool c, float s)
          => (bool more, float t) { t = Add(s, s) more = Less(t, limit) }> }"""
        given = model(text, n=np.int64(5), go=np.True_, limit=np.float32(9))
        self.assert_has(self.refused(given), "its number of steps depends on data")

    def test_options_are_checked(self):
        for options, expected in [
            (("--dim", "m=1"), "no dim named m; its dims are: n"),
            (("--dim", "n=0"), "from 1 up"),
            (("--dim", "n=1", "--dim", "n=..4"), "names n twice"),
            (("--sample", "x=1"), "which is not asked for"),
            (("--input", "z=1"), "its inputs are: x"),
            (("--input", "x=1,2,3"), "has the shape ['n', 4], not [1, 3]"),
            (("--name", "class"), "cannot name a C++ struct"),
        ]:
            self.assert_has(self.refused(small(), *options), expected)


class DamagedFiles(ImportTest):
    def test_other_kinds_of_file_are_named(self):
        self.assert_has(self.refused(None), "there is no such file")
        self.assert_has(self.refused(b""), "no ONNX model")
        self.assert_has(self.refused(b"PK\x03\x04...."), "torch.onnx.export")
        self.assert_has(self.refused(b"version https://git-lfs"), "git lfs pull")

    def test_a_file_that_is_cut_short_is_refused(self):
        whole = small().SerializeToString()
        for length in range(len(whole) - 12):
            self.refused(whole[:length])

    def test_changed_bytes_give_a_header_or_a_message(self):
        text = """g (float[1, 2, n] x) => (float y) { c = Conv<pads = [1, 1]>(x, w)
          s = Shape(c) r = Reshape(c, s)
          t = Transpose<perm = [0, 2, 1]>(r) y = Softmax<axis = 1>(t) }"""
        whole, draw, outcomes = (
            model(text, w=(1, 2, 1)).SerializeToString(),
            random.Random(0),
            set(),
        )
        for _ in range(1500):
            changed = bytearray(whole)
            changed[draw.randrange(len(whole))] = draw.choice(
                [0, 1, 2, 7, 127, draw.randrange(256)]
            )
            outcomes.add(self.run_on(bytes(changed), "--force")[0])
        self.assertEqual(outcomes, {0, 1})

    def test_a_tensor_must_fill_its_shape(self):
        given = small()
        given.graph.initializer[0].dims[0] = 2**40
        self.assert_has(self.refused(given), "the tensor w is damaged")

    def test_limits(self):
        chain = onnx.GraphProto(node=[onnx.NodeProto(op_type="Neg")] * 100_001)
        (long := small()).graph.node.extend(chain.node)
        self.assert_has(self.refused(long), "more than 100,000 nodes")

        endless = '<domain: "own", opset_import: ["own": 1]> Again (a) => (b) { b = own.Again(a) }'
        text = "g (float[4] x) => (float[4] y) { y = own.Again(x) }"
        self.assert_has(self.refused(model(text, functions=endless)), "nested more than 16 deep")

        text = "g (float x) => (float y) { c = ConstantOfShape(s) y = Add(x, c) }"
        self.assert_has(self.refused(model(text, s=ints(2**30, 2**30))), "no tensor can have")


class Growth(ImportTest):
    def test_constants_that_double_stay_code(self):
        nodes = " ".join(f"w{i + 1} = Concat<axis = 0>(w{i}, w{i})" for i in range(36))
        text = f"g (float x) => (float y) {{ {nodes} y = Add(w36, x) }}"
        self.assert_has(self.imported(model(text, w0=(2,))), "concat<0>")
        self.assertLess(self.weights.stat().st_size, 2**27)


class ExternalData(ImportTest):
    def with_data_at(self, location):
        given = small()
        onnx.external_data_helper.set_external_data(given.graph.initializer[0], location)
        given.graph.initializer[0].ClearField("raw_data")
        return given

    def test_it_gives_the_same_files(self):
        (self.folder / "data").write_bytes(small().graph.initializer[0].raw_data)
        inside = self.imported(small()), self.weights.read_bytes()
        self.assertEqual(
            (self.imported(self.with_data_at("data")), self.weights.read_bytes()), inside
        )

    def test_it_cannot_leave_the_folder(self):
        secret = self.folder / "secret"
        secret.write_bytes(bytes(48))
        self.file = self.folder / "inner/model.onnx"
        self.file.parent.mkdir()
        (self.file.parent / "link").symlink_to(secret)
        for location in ("../secret", str(secret), "link"):
            self.assert_has(self.refused(self.with_data_at(location)), "outside the model's folder")

    def test_it_may_be_a_link_as_in_the_cache_of_a_hub(self):
        (blobs := self.folder / "blobs").mkdir()
        (blobs / "1").write_bytes(self.with_data_at("data").SerializeToString())
        (blobs / "2").write_bytes(small().graph.initializer[0].raw_data)
        self.file = self.folder / "snapshot/model.onnx"
        self.file.parent.mkdir()
        self.file.symlink_to(blobs / "1")
        (self.file.parent / "data").symlink_to(blobs / "2")
        self.assert_has(self.imported(None), "nn::linear<4, 3, {.bias = false}>")

    def test_missing_or_short(self):
        self.assert_has(self.refused(self.with_data_at("data")), "external data data is missing")
        (self.folder / "data").write_bytes(bytes(47))
        self.assert_has(self.refused(self.with_data_at("data")), "the tensor w is damaged")


class Overwriting(ImportTest):
    def test_an_edited_header_stays_unless_forced(self):
        original = self.imported(small())
        self.header.write_text(original + "// mine\n")
        status, printed = self.run_on(small(), "--dim", "n=1")
        self.assertEqual((status, self.header.read_text()), (1, original + "// mine\n"))
        self.assert_has(printed, "--force")
        self.assertEqual(self.imported(small(), "--force"), original)

    def test_tuned_weights_stay(self):
        self.imported(small())
        tuned = {key: x + 1 for key, x in safetensors.numpy.load_file(self.weights).items()}
        safetensors.numpy.save_file(tuned, self.weights)
        saved = self.weights.read_bytes()
        self.assertEqual((self.run_on(small())[0], self.weights.read_bytes()), (1, saved))

    def test_other_line_ends_are_no_edit(self):
        self.header.write_bytes(self.imported(small()).replace("\n", "\r\n").encode())
        self.assert_has(self.imported(small(), "--dim", "n=2"), "float, 2, 4>")
