R"""(Calls an op on TensorFlow's tensors, eagerly or in a graph, with its gradient."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from signature import Array, Given, Overloads


def describe_tensorflow(inputs: Sequence[Any]) -> "list[Given | None]":
    import tensorflow as tf

    def describe(x: "Array") -> "Given":
        # In a graph there is none yet, and TensorFlow brings the tensor to the CPU.
        device = tf.DeviceSpec.from_string(getattr(x, "backing_device", "")).device_type or "cpu"
        return Given(x.dtype.name, None if x.shape.rank is None else list(x.shape), device.lower())

    return [describe(x) if tf.is_tensor(x) else None for x in inputs]


def between(numbers: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    """Puts the tensors in the places where `numbers` has None, and the rest after them."""
    each = iter(tensors)
    return [*(next(each) if n is None else n for n in numbers), *each]


def run_tensorflow_pass(op: "Overloads", inputs: Sequence[Any], backward: bool) -> list[Any]:
    import tensorflow as tf

    tensors = [x for x in inputs if tf.is_tensor(x)]
    numbers = [None if tf.is_tensor(x) else x for x in inputs]

    def compute(*values: "Array") -> list[Any]:
        given = between(numbers, values)
        chosen, dims = op.plan(describe_tensorflow(given), backward)
        outputs = [
            tf.raw_ops.Empty(shape=tf.constant(shape, tf.int32), dtype=dtype)
            for dtype, shape in chosen.results(dims)
        ]
        lend = tf.experimental.dlpack.to_dlpack
        chosen.run([lend(x) if tf.is_tensor(x) else x for x in given + outputs])
        return outputs

    with tf.device("CPU:0"):
        if tf.executing_eagerly():
            return compute(*tensors)
        chosen, dims = op.plan(describe_tensorflow(inputs), backward)
        types = chosen.results(dims)
        outputs = tf.py_function(compute, tensors, [tf.as_dtype(dtype) for dtype, _ in types])
    for output, (_, shape) in zip(outputs, types, strict=True):
        output.set_shape(shape)
    return list(outputs)


def call_tensorflow(op: "Overloads", given: Sequence[Any]) -> list[Any]:
    import tensorflow as tf

    numbers = [None if kind == "Tensor" else x for kind, x in zip(op.kinds, given, strict=True)]

    def refuse(*_: "Array") -> None:
        raise NotImplementedError(f"{op.name}: an exported op has no second derivative")

    @tf.custom_gradient
    def backward(*tensors: "Array") -> tuple[Any, ...]:
        return run_tensorflow_pass(op, between(numbers, tensors), backward=True), refuse

    @tf.custom_gradient
    def forward(*tensors: "Array") -> tuple[Any, ...]:
        arguments = between(numbers, tensors)
        outputs = run_tensorflow_pass(op, arguments, backward=False)

        def differentiate(*gradients: "Array") -> list[Any]:
            wanted = op.takes_gradient(op.choose(describe_tensorflow(arguments))[0])
            dys = [
                tf.zeros_like(y) if dy is None else tf.convert_to_tensor(dy)
                for dy, y in zip(gradients, outputs, strict=False)
            ]
            found = iter(backward(*tensors, *dys, *outputs[op.results :]) if any(wanted) else ())
            tensor_wants = (w for w, n in zip(wanted, numbers, strict=True) if n is None)
            return [next(found) if each else None for each in tensor_wants]

        return outputs[: op.results], differentiate

    return list(
        forward(
            *(tf.convert_to_tensor(x) for x, n in zip(given, numbers, strict=True) if n is None)
        )
    )


# )"""
