"""Walks an ONNX graph, translates each node, and goes on past obstacles to find them all."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import onnx
from onnx import AttributeProto, defs, helper

from .errors import Obstacle, Refusal, printable
from .inputs import Choices, declared_type, free_inputs, input_value
from .ir.shapes import Implied, NeedsFixedSize
from .ir.sizes import Dim, Undecided, dims_in, formula, lowest, product
from .ir.value import Scope, Value, cast, computed_as, constant, place, post_order
from .reading import DEEPEST_NESTING, MOST_NODES, read_tensor, subgraphs
from .report import Blocked, Finding
from .scopes import parameter_test, scope_of
from .standard import has_body, schema_of, standard_body
from .translate.folding import SMALL, folded
from .translate.node import TRANSLATIONS, Attribute, Entity, NeedsConstant, Node

STANDARD = ("", "ai.onnx")
SHAPE_FROM_DATA = ("Compress", "NonMaxSuppression", "NonZero", "Unique")
RANDOM = ("Bernoulli", "Multinomial", "RandomNormal", "RandomUniform")
# Folded constants get this many elements, and four for each weight. The rest stay code.
ROOM_TO_FOLD = 2**24
# Marks the dims of a value whose node had an obstacle.
UNKNOWN_DIM = "\0"

# The scope, the op and the name of a node that has a body.
Caller = tuple[Scope, str, str]
# A name stands for None if its node had an obstacle, and nothing is known of its shape.
Names = ChainMap[str, Entity | None]


@dataclass
class Graph:
    inputs: list[Value]
    outputs: list[Value]


@dataclass
class Frame:
    """Where nodes are read: the model, a subgraph or a function's body."""

    names: Names
    opset: int
    depth: int = 0
    attributes: Mapping[str, AttributeProto] = field(default_factory=dict)
    caller: Caller | None = None


class Interpreter:
    def __init__(self, model: onnx.ModelProto, path: Path) -> None:
        self.model, self.path = model, path
        self.functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        self.findings: list[Finding] = []
        self.dims: set[str] = set()  # Those of the inputs.
        self.budget = MOST_NODES
        self.room = ROOM_TO_FOLD
        self.is_parameter = parameter_test(model)

    def run(self, choices: Choices) -> Graph:
        graph = self.model.graph
        opset = next((o.version for o in self.model.opset_import if o.domain in STANDARD), 1)
        if opset > defs.onnx_opset_version():
            raise Refusal(f"its opset {opset} is newer than the onnx package; upgrade that")
        frame, inputs, outputs = Frame(ChainMap(), opset), [], []
        for info in free_inputs(graph):
            frame.names[info.name] = None
            try:
                x = input_value(info, graph, choices)
                inputs += [x] * (x.op == "input")
                self.dims |= {dim.name for size in x.shape for dim in dims_in(size)}
                frame.names[info.name] = y = cast(x, computed_as(x.dtype))
                place([y], (), "")
            except Implied:
                raise
            except Obstacle as obstacle:
                self.findings.append(("input", printable(info.name), obstacle))
        self.read_graph(graph, frame)
        for info in graph.output:
            try:
                dtype, result = declared_type(info), self.look_up(info.name, frame)
                if isinstance(result, Value):
                    computed_as(dtype)
                    outputs.append(cast(result, dtype))
            except Obstacle as obstacle:
                self.findings.append(("output", printable(info.name), obstacle))
        if self.findings or len(outputs) != len(graph.output):
            raise Blocked(self.findings or [("output", "", Obstacle("it is no tensor"))])
        place(outputs, (), "")
        return Graph(inputs, outputs)

    def look_up(self, name: str, frame: Frame) -> Entity | None:
        if name not in frame.names:
            raise Obstacle(f"nothing before it computes {printable(name)}, so the file is damaged")
        return frame.names[name]

    def read_graph(self, graph: onnx.GraphProto, frame: Frame) -> None:
        for tensor in graph.initializer:
            name, frame.names[tensor.name] = printable(tensor.name), None
            try:
                weight = constant(read_tensor(tensor, self.path), name)
                self.room += 4 * weight.array.size
                frame.names[tensor.name] = weight.but(is_weight=self.is_parameter(name, weight))
            except Obstacle as obstacle:
                self.findings.append(("weight", name, obstacle))
        self.read_nodes(graph.node, [info.name for info in graph.output], frame)

    def read_nodes(
        self, nodes: Sequence[onnx.NodeProto], results: Sequence[str], frame: Frame
    ) -> None:
        """Reads the nodes that the results need, operands first, whatever the file's order."""
        self.budget -= len(nodes)
        if frame.depth > DEEPEST_NESTING:
            raise Refusal(f"its functions and graphs are nested more than {DEEPEST_NESTING} deep")
        if self.budget < 0:
            raise Refusal(f"with its functions written out, it has more than {MOST_NODES:,} nodes")
        maker = {name: i for i, node in enumerate(nodes) for name in node.output if name}
        reads = [[maker[name] for name in _read_by(node) if name in maker] for node in nodes]
        needed = post_order((maker[name] for name in results if name in maker), reads.__getitem__)
        used = {*results, *(name for i in needed for name in _read_by(nodes[i]))}
        for i in post_order(sorted(needed), reads.__getitem__):
            count = max(k + 1 for k, name in enumerate(nodes[i].output) if name in used and name)
            self.read_node(nodes[i], count, frame)

    def read_node(self, node: onnx.NodeProto, used: int, frame: Frame) -> None:
        op, name = printable(node.op_type), printable(node.name or node.output[0])
        op, name = frame.caller[1:] if frame.caller and not node.name else (op, name)
        results: Sequence[Entity | None] = []
        try:
            given = [self.look_up(name, frame) if name else None for name in node.input]
            if any(name and x is None for name, x in zip(node.input, given, strict=True)):
                self.check_ops(node, frame)
            else:
                scope = scope_of(node, [x for x in given if isinstance(x, Value)])
                scope = frame.caller[0] if frame.caller and not scope else scope
                results = self.translate(node, given, used, frame, (scope, op, name))
                made = [y for x in results if x for y in (x if isinstance(x, list) else [x])]
                place(made, scope, f"{op}\n{name}")
        except (Obstacle, Undecided, ArithmeticError, LookupError, TypeError, ValueError) as error:
            if isinstance(error, Implied) and self.dims.issuperset(error.dims):
                raise
            if not isinstance(error, Obstacle):
                error = Obstacle("its inputs or attributes do not fit the op")
            if not _follows_another(error):
                self.findings.append((op, name, error))
        for i, output in enumerate(node.output):
            frame.names[output] = (
                results[i] if i < len(results) else self.stand_in(output, i < used, frame)
            )

    def check_ops(self, node: onnx.NodeProto, frame: Frame) -> None:
        """With inputs of unknown shape, all that can be told is whether the ops are known."""
        for inner in (n for graph in subgraphs(node) for n in graph.node):
            try:
                self.check_ops(inner, frame)
            except Obstacle as obstacle:
                self.findings.append((printable(inner.op_type), printable(inner.name), obstacle))
        if (node.domain, node.op_type, node.overload) in self.functions:
            return
        if node.domain not in STANDARD:
            advice = "export the model without fused or custom ops"
            if node.op_type.startswith(("Q", "DynamicQuantize")):
                advice = "quantise in the QDQ form, or leave this op unquantised"
            raise Obstacle(f"it is from {printable(node.domain)}, and no standard op", advice)
        if node.op_type in SHAPE_FROM_DATA:
            raise Obstacle(
                "its shape depends on data", "export the model up to here, and do the rest in C++"
            )
        if node.op_type.startswith(RANDOM):
            raise Obstacle("its result is random", "make the noise an input of the model")
        schema = schema_of(node, frame.opset)
        if node.op_type not in TRANSLATIONS and not (schema and has_body(schema)):
            raise Obstacle("it has no translation", "write it with other ops before you export")

    def translate(
        self,
        node: onnx.NodeProto,
        given: list[Entity | None],
        used: int,
        frame: Frame,
        caller: Caller,
    ) -> Sequence[Entity | None]:
        attributes = {
            a.name: frame.attributes[a.ref_attr_name] if a.ref_attr_name else a
            for a in node.attribute
            if not a.ref_attr_name or a.ref_attr_name in frame.attributes
        }
        bound = onnx.NodeProto(
            op_type=node.op_type, domain=node.domain, input=node.input, output=node.output
        )
        for name, attribute in attributes.items():
            bound.attribute.append(attribute)
            bound.attribute[-1].name = name
        function = self.functions.get((node.domain, node.op_type, node.overload))
        if function is None and (node.domain not in STANDARD or node.op_type not in TRANSLATIONS):
            self.check_ops(bound, frame)
            function = standard_body(bound, given, frame.opset)
        if function is not None:
            defaults = {a.name: a for a in function.attribute_proto}
            opset = next(
                (o.version for o in function.opset_import if o.domain in STANDARD), frame.opset
            )
            inner = Frame(ChainMap(), opset, frame.depth + 1, defaults | attributes, caller)
            return self.call(function, given, used, inner)

        values = {name: self.attribute(a, frame, caller) for name, a in attributes.items()}
        n = Node(
            node.op_type,
            frame.opset,
            given,
            values,
            len(node.output) if node.op_type == "Split" else used,
        )
        made = TRANSLATIONS[n.op](n)
        results = [made] if isinstance(made, Value) else list(made)[: len(node.output)]
        schema = schema_of(node, frame.opset)
        for name in sorted(attributes.keys() - n.read - {"consumed_inputs"}):
            about = schema.attributes.get(name) if schema else None
            if not (
                about
                and about.default_value.name
                and values[name] == self.attribute(about.default_value, frame, caller)
            ):
                raise Obstacle(f"its attribute {printable(name)} has no translation")
        if len(results) < used:
            raise Obstacle(f"its output {used - 1} has no translation")
        tensors = [x for x in results if isinstance(x, Value)]
        count = sum(int(lowest(product(x.shape))) for x in tensors if x.data is None)
        if len(tensors) != len(results) or count > max(self.room, SMALL):
            return results
        constants = folded(bound, n, tensors)
        self.room -= count * (constants is not tensors)
        return constants

    def call(
        self, function: onnx.FunctionProto, given: list[Entity | None], used: int, frame: Frame
    ) -> list[Entity | None]:
        passed = {name: x for name, x in zip(function.input, given, strict=False) if x is not None}
        frame.names.update(passed)
        nodes = onnx.GraphProto(node=function.node).node
        for node in nodes:
            node.input[:] = [
                "" if n in function.input and n not in passed else n for n in node.input
            ]
        self.read_nodes(nodes, function.output[:used], frame)
        return [frame.names.get(name) for name in function.output[:used]]

    def attribute(self, given: AttributeProto, frame: Frame, caller: Caller) -> Attribute:
        value = helper.get_attribute_value(given)
        match given.type:
            case AttributeProto.TENSOR:
                return read_tensor(value, self.path)
            case AttributeProto.GRAPH:
                return partial(self.subgraph, value, frame, caller)
            case AttributeProto.STRING:
                return value.decode()
            case AttributeProto.STRINGS:
                return [text.decode() for text in value]
        return value

    def subgraph(
        self,
        graph: onnx.GraphProto,
        around: Frame,
        caller: Caller,
        arguments: Sequence[Entity],
    ) -> list[Entity]:
        frame = Frame(
            around.names.new_child(), around.opset, around.depth + 1, around.attributes, caller
        )
        frame.names.update(zip((info.name for info in graph.input), arguments, strict=True))
        self.read_graph(graph, frame)
        results = [self.look_up(info.name, frame) for info in graph.output]
        if None in results:
            raise _Reported
        return [x for x in results if x is not None]

    @cached_property
    def inferred(self) -> dict[str, onnx.ValueInfoProto]:
        try:
            graph = onnx.shape_inference.infer_shapes(self.model).graph
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError):
            return {}
        return {info.name: info for info in graph.value_info}

    def stand_in(self, name: str, is_used: bool, frame: Frame) -> Value | None:
        """A value with the shape that ONNX infers, so that later nodes are still checked."""
        info = self.inferred.get(name) if is_used and not frame.depth else None
        if info is None or not info.type.tensor_type.HasField("shape"):
            return None
        axes = info.type.tensor_type.shape.dim
        shape = [a.dim_value or formula(Dim(UNKNOWN_DIM + printable(a.dim_param))) for a in axes]
        try:
            return Value("unknown", computed_as(declared_type(info)), tuple(shape), scope=())
        except Obstacle:
            return None


class _Reported(Obstacle):
    def __init__(self) -> None:
        super().__init__("a node inside it has an obstacle")


def _follows_another(obstacle: Obstacle) -> bool:
    if isinstance(obstacle, NeedsFixedSize):
        return any(name.startswith(UNKNOWN_DIM) for name in obstacle.dims)
    is_derived = isinstance(obstacle, NeedsConstant) and obstacle.follows_another
    return (
        is_derived
        or isinstance(obstacle, _Reported)
        or UNKNOWN_DIM in obstacle.reason + obstacle.advice
    )


def _read_by(node: onnx.NodeProto) -> list[str]:
    graphs = list(subgraphs(node))
    inner = [name for graph in graphs for n in graph.node for name in _read_by(n)]
    return [*node.input, *inner, *(info.name for graph in graphs for info in graph.output)]


def interpret(model: onnx.ModelProto, path: Path, choices: Choices) -> Graph:
    """Adds to the choices each size that the graph itself implies."""
    while True:
        try:
            return Interpreter(model, path).run(choices)
        except Implied as implied:
            old = formula(implied.dim)
            choices.dims = {
                name: implied.size if size == old else size for name, size in choices.dims.items()
            }
            choices.dims[implied.dim.name] = implied.size
