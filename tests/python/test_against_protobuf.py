"""Seeded random operations give the same results and exceptions on our messages and protobuf's."""

import copy
import pickle
import random

import numpy as np
import onnx
import pytest
from google.protobuf import json_format, text_format

import onnxlight

ROOTS = ["ModelProto", "GraphProto", "NodeProto", "AttributeProto", "TensorProto", "TypeProto"]
ROOTS += ["ValueInfoProto", "SequenceProto", "FunctionProto", "TensorShapeProto"]
INTEGERS = [0, 1, 2, -1, 7, 2**31 - 1, 2**31, -(2**31) - 1, 2**63 - 1, 2**63, 2**64, np.int64(3)]
FLOATS = [0.0, -0.0, 0.1, 1e300, float("inf"), float("nan"), 5, np.float32(0.5), 123456789.0]
TEXTS = ["", "a", "b", "é\n\"'\0", "x" * 40, b"c"]
BYTES = [b"", b"a", b"\xff\0'", bytes(range(256)) * 20]
WRONG = [None, True, 1.5, "INT", "\ud800", b"\xff", bytearray(1), [], np.zeros(2), 10**400]


class Pair:
    """An object of ours and its twin. `field` is protobuf's, for a container."""

    def __init__(self, ours, theirs, field=None):
        self.sides = (ours, theirs)
        self.theirs = theirs
        self.field = field


def plain(value):
    """What can be compared between the two."""
    if hasattr(value, "SerializeToString"):
        return type(value).__name__, value.SerializeToString()
    if hasattr(value, "full_name"):
        return value.full_name
    if isinstance(value, list | tuple) or "Repeated" in type(value).__name__:
        return [plain(item) for item in value]
    return repr(value)


class Walk:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.choice = self.random.choice
        self.held = [self.new(self.choice(ROOTS))]
        self.log = []

    def new(self, name):
        kinds = [onnxlight, onnx]
        for part in name.removeprefix("onnx.").split("."):
            kinds = [getattr(kind, part) for kind in kinds]
        return Pair(*(kind() for kind in kinds))

    def scalar(self, field):
        if self.random.random() < 0.08:
            return self.choice(WRONG)
        if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
            return self.choice(FLOATS)
        by_type = {field.TYPE_STRING: TEXTS, field.TYPE_BYTES: BYTES}
        return self.choice(by_type.get(field.type, INTEGERS))

    def keywords(self, descriptor, depth=0):
        values = {}
        for field in self.random.sample(list(descriptor.fields), min(2, len(descriptor.fields))):
            if field.message_type is None:
                items = [self.scalar(field), self.scalar(field)]
            else:
                items = [self.keywords(field.message_type, depth + 1) if depth < 2 else {}]
            values[field.name] = items if field.is_repeated else items[0]
        return values

    def message(self, descriptor):
        """A message of its own. protobuf does not survive copying one into a part of itself."""
        made = self.new(descriptor.full_name)
        alike = [pair for pair in self.held if type(pair.theirs) is type(made.theirs)]
        if alike and self.random.random() < 0.5 and alike[0].theirs.ByteSize() < 50000:
            return Pair(*map(copy.deepcopy, self.choice(alike).sides))
        if self.random.random() < 0.05:
            return self.new("OperatorSetProto")
        filled = self.apply(made, "type(x)(**a)", self.keywords(descriptor))
        return filled or made

    def apply(self, target, code, a=None, b=None):
        """Run the code on both sides, and return the pair of its results."""
        self.log.append((type(target.theirs).__name__, id(target) % 9973, code, a, b))
        results, outcomes = [], []
        for side, x in enumerate(target.sides):
            names = {"x": x, "copy": copy, "pickle": pickle}
            names |= {
                k: v.sides[side] if isinstance(v, Pair) else v for k, v in [("a", a), ("b", b)]
            }
            try:
                results.append(eval(code, names))
                outcomes.append(plain(results[-1]))
            except Exception as error:
                outcomes.append(type(error).__name__)
        assert outcomes[0] == outcomes[1], self.history()
        return Pair(*results) if len(results) == 2 else None

    def history(self):
        return "\n".join(repr(entry)[:200] for entry in self.log[-8:])

    def hold(self, pair, field=None):
        if pair is not None and (field is not None or hasattr(pair.theirs, "DESCRIPTOR")):
            pair.field = field
            self.held.append(pair)

    def forget_empty_containers(self):
        """Whether protobuf's follow a CopyFrom depends on whether they ever had elements."""
        self.held = [pair for pair in self.held if pair.field is None or len(pair.theirs)]

    def step_on_message(self, target):
        descriptor = target.theirs.DESCRIPTOR
        field = self.choice(list(descriptor.fields))
        name = self.choice([field.name] * 6 + ["value", "missing"])
        kind = self.random.randrange(12)
        if kind < 4:
            child = self.apply(target, "getattr(x, a)", field.name)
            self.hold(child, field if field.is_repeated else None)
        elif kind < 7:
            self.apply(target, "setattr(x, a, b)", name, self.scalar(field))
        elif kind == 7:
            calls = ["x.HasField(a)", "a in x", "x.WhichOneof(a)", "x.ClearField(a)"]
            self.apply(target, self.choice(calls), name)
        elif kind == 8:
            calls = ["x.ListFields()", "x.ByteSize()", "str(x)", "x.IsInitialized()", "hash(x)"]
            calls += ["x.SetInParent()", "x.Clear()", "x.DiscardUnknownFields()"]
            self.apply(target, self.choice(calls))
        elif kind == 9:
            calls = ["copy.copy(x)", "copy.deepcopy(x)", "pickle.loads(pickle.dumps(x))"]
            self.hold(self.apply(target, self.choice(calls)))
        else:
            other = self.message(descriptor)
            self.forget_empty_containers()
            calls = ["x == a", "x != a", "x.CopyFrom(a)", "x.MergeFrom(a)"]
            if type(other.theirs) is type(target.theirs):
                unknown = self.choice([b"", b"", b"\xa8\x7e\x01"])
                calls += [
                    f"x.{verb}FromString(a.SerializeToString() + {unknown})"
                    for verb in ("Parse", "Merge")
                ]
            self.apply(target, self.choice(calls), other)

    def step_on_container(self, target):
        field = target.field
        index = self.random.randrange(-4, 5)
        bounds = [self.choice([None, self.random.randrange(-4, 5)]) for _ in range(2)]
        part = slice(*bounds, self.choice([None, None, 2, -1]))
        of_messages = field.message_type is not None
        item = self.message(field.message_type) if of_messages else self.scalar(field)
        calls = ["x.append(b)", "x.extend([b, b])", "x.insert(a, b)"] * 2
        calls += ["x[a]", "x[a]", "x.__delitem__(a)", "x.__setitem__(a, b)", "x.reverse()"]
        calls += ["len(x), bool(x), list(reversed(x))", "x == list(x), x == tuple(x)", "x.clear()"]
        calls += [f"x[{part}]", "copy.deepcopy(x)"]
        if part.step is None or target.theirs[part]:  # Else protobuf corrupts its memory.
            calls += [f"x.__delitem__({part})"]
        calls += ["x.sort(key=lambda v: len(str(v)), reverse=a > 0)"]
        if not isinstance(item, np.ndarray):
            calls += ["x.remove(b)", "b in x"]
        if -len(target.theirs) <= index < len(target.theirs):
            calls += ["x.pop(a)"]
        if of_messages:
            calls += ["x.add()"]
        else:
            # With values that suit, since protobuf stops halfway at one that does not.
            calls += [f"x.__setitem__({part}, x[a:])", "repr(x)"]
        if of_messages and self.random.random() < 0.2:
            self.hold(self.apply(target, "x.add(**a)", self.keywords(field.message_type)))
        else:
            self.hold(self.apply(target, self.choice(calls), index, item))

    def step(self):
        target = self.choice(self.held[-3:] if self.random.random() < 0.5 else self.held)
        (self.step_on_container if target.field else self.step_on_message)(target)
        del target
        if len(self.held) > 8:
            del self.held[self.random.randrange(len(self.held))]  # Parents too.
        for pair in self.held:
            assert plain(pair.sides[0]) == plain(pair.sides[1]), self.history()


@pytest.mark.parametrize("first_seed", range(0, 200, 50))
def test_random_operations(first_seed):
    for seed in range(first_seed, first_seed + 50):
        walk = Walk(seed)
        for _ in range(120):
            walk.step()


def samples():
    """Random messages, as ours and as protobuf's."""
    for seed in range(60):
        walk = Walk(seed)
        descriptor = walk.held[0].theirs.DESCRIPTOR
        for _ in range(8):
            walk.apply(walk.held[0], "x.MergeFrom(a)", walk.message(descriptor))
        yield walk.held[0].sides


def test_protobufs_own_text_and_json_take_our_messages():
    for ours, theirs in samples():
        text = text_format.MessageToString(theirs)
        assert text_format.MessageToString(ours) == text
        assert plain(text_format.Parse(text, type(ours)())) == plain(theirs)
        written = json_format.MessageToJson(theirs)
        assert json_format.MessageToJson(ours) == written
        expected = json_format.Parse(written, type(theirs)())
        assert plain(json_format.Parse(written, type(ours)())) == plain(expected)


def test_the_descriptors_say_what_protobufs_say():
    facts = "number type cpp_type json_name is_repeated is_packed has_presence default_value "
    facts += "message_type enum_type containing_oneof containing_type"
    pending = [(getattr(onnxlight, name), getattr(onnx, name)) for name in ROOTS]
    pending = [(ours.DESCRIPTOR, theirs.DESCRIPTOR) for ours, theirs in pending]
    seen = set()
    for ours, theirs in pending:
        assert sorted(ours.fields_by_name) == sorted(theirs.fields_by_name)
        for field in theirs.fields:
            mine = ours.fields_by_name[field.name]
            for fact in facts.split():
                assert plain(getattr(mine, fact)) == plain(getattr(field, fact)), (mine, fact)
            if field.message_type and field.message_type not in seen:
                seen.add(field.message_type)
                pending.append((mine.message_type, field.message_type))
    assert len(seen) > 25
