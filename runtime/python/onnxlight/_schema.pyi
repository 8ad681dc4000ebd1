# tools/scripts/make_python_stubs.py writes this file.

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, SupportsIndex, TypeVar, overload

from onnxlight._message import EnumType, Message

_T = TypeVar("_T")
_Fields = Mapping[str, Any]

class _Repeated(Sequence[_T]):
    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: SupportsIndex) -> _T: ...
    @overload
    def __getitem__(self, index: slice) -> list[_T]: ...
    def __delitem__(self, index: SupportsIndex | slice) -> None: ...
    def extend(self, values: Iterable[_T], /) -> None: ...
    def MergeFrom(self, values: Iterable[_T], /) -> None: ...
    def insert(self, index: int, value: _T, /) -> None: ...
    def pop(self, index: int = -1, /) -> _T: ...
    def remove(self, value: _T, /) -> None: ...
    def clear(self) -> None: ...
    def reverse(self) -> None: ...
    def sort(self, *, key: Callable[[_T], Any] | None = None, reverse: bool = False) -> None: ...

class RepeatedScalarContainer(_Repeated[_T]):
    def append(self, value: _T, /) -> None: ...
    @overload
    def __setitem__(self, index: SupportsIndex, value: _T) -> None: ...
    @overload
    def __setitem__(self, index: slice, value: Iterable[_T]) -> None: ...

class RepeatedCompositeContainer(_Repeated[_T]):
    def append(self, value: _T, /) -> _T: ...
    def add(self, **fields: Any) -> _T: ...

class ModelProto(Message):
    ir_version: int
    producer_name: str
    producer_version: str
    domain: str
    model_version: int
    doc_string: str
    @property
    def graph(self) -> GraphProto: ...
    @property
    def opset_import(self) -> RepeatedCompositeContainer[OperatorSetIdProto]: ...
    @property
    def metadata_props(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    @property
    def training_info(self) -> RepeatedCompositeContainer[TrainingInfoProto]: ...
    @property
    def functions(self) -> RepeatedCompositeContainer[FunctionProto]: ...
    @property
    def configuration(self) -> RepeatedCompositeContainer[DeviceConfigurationProto]: ...
    def __init__(
        self,
        *,
        ir_version: int | None = ...,
        producer_name: str | None = ...,
        producer_version: str | None = ...,
        domain: str | None = ...,
        model_version: int | None = ...,
        doc_string: str | None = ...,
        graph: GraphProto | _Fields | None = ...,
        opset_import: Iterable[OperatorSetIdProto | _Fields] | None = ...,
        metadata_props: Iterable[StringStringEntryProto | _Fields] | None = ...,
        training_info: Iterable[TrainingInfoProto | _Fields] | None = ...,
        functions: Iterable[FunctionProto | _Fields] | None = ...,
        configuration: Iterable[DeviceConfigurationProto | _Fields] | None = ...,
    ) -> None: ...

class OperatorSetIdProto(Message):
    domain: str
    version: int
    def __init__(self, *, domain: str | None = ..., version: int | None = ...) -> None: ...

class StringStringEntryProto(Message):
    key: str
    value: str
    def __init__(self, *, key: str | None = ..., value: str | None = ...) -> None: ...

class GraphProto(Message):
    @property
    def node(self) -> RepeatedCompositeContainer[NodeProto]: ...
    name: str
    @property
    def initializer(self) -> RepeatedCompositeContainer[TensorProto]: ...
    doc_string: str
    @property
    def input(self) -> RepeatedCompositeContainer[ValueInfoProto]: ...
    @property
    def output(self) -> RepeatedCompositeContainer[ValueInfoProto]: ...
    @property
    def value_info(self) -> RepeatedCompositeContainer[ValueInfoProto]: ...
    @property
    def quantization_annotation(self) -> RepeatedCompositeContainer[TensorAnnotation]: ...
    @property
    def sparse_initializer(self) -> RepeatedCompositeContainer[SparseTensorProto]: ...
    @property
    def metadata_props(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    def __init__(
        self,
        *,
        node: Iterable[NodeProto | _Fields] | None = ...,
        name: str | None = ...,
        initializer: Iterable[TensorProto | _Fields] | None = ...,
        doc_string: str | None = ...,
        input: Iterable[ValueInfoProto | _Fields] | None = ...,
        output: Iterable[ValueInfoProto | _Fields] | None = ...,
        value_info: Iterable[ValueInfoProto | _Fields] | None = ...,
        quantization_annotation: Iterable[TensorAnnotation | _Fields] | None = ...,
        sparse_initializer: Iterable[SparseTensorProto | _Fields] | None = ...,
        metadata_props: Iterable[StringStringEntryProto | _Fields] | None = ...,
    ) -> None: ...

class NodeProto(Message):
    @property
    def input(self) -> RepeatedScalarContainer[str]: ...
    @property
    def output(self) -> RepeatedScalarContainer[str]: ...
    name: str
    op_type: str
    @property
    def attribute(self) -> RepeatedCompositeContainer[AttributeProto]: ...
    doc_string: str
    domain: str
    overload: str
    @property
    def metadata_props(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    @property
    def device_configurations(self) -> RepeatedCompositeContainer[NodeDeviceConfigurationProto]: ...
    def __init__(
        self,
        *,
        input: Iterable[str] | None = ...,
        output: Iterable[str] | None = ...,
        name: str | None = ...,
        op_type: str | None = ...,
        attribute: Iterable[AttributeProto | _Fields] | None = ...,
        doc_string: str | None = ...,
        domain: str | None = ...,
        overload: str | None = ...,
        metadata_props: Iterable[StringStringEntryProto | _Fields] | None = ...,
        device_configurations: Iterable[NodeDeviceConfigurationProto | _Fields] | None = ...,
    ) -> None: ...

class AttributeProto(Message):
    AttributeType: ClassVar[EnumType]
    UNDEFINED: ClassVar[int]
    FLOAT: ClassVar[int]
    INT: ClassVar[int]
    STRING: ClassVar[int]
    TENSOR: ClassVar[int]
    GRAPH: ClassVar[int]
    FLOATS: ClassVar[int]
    INTS: ClassVar[int]
    STRINGS: ClassVar[int]
    TENSORS: ClassVar[int]
    GRAPHS: ClassVar[int]
    SPARSE_TENSOR: ClassVar[int]
    SPARSE_TENSORS: ClassVar[int]
    TYPE_PROTO: ClassVar[int]
    TYPE_PROTOS: ClassVar[int]
    name: str
    f: float
    i: int
    s: bytes
    @property
    def t(self) -> TensorProto: ...
    @property
    def g(self) -> GraphProto: ...
    @property
    def floats(self) -> RepeatedScalarContainer[float]: ...
    @property
    def ints(self) -> RepeatedScalarContainer[int]: ...
    @property
    def strings(self) -> RepeatedScalarContainer[bytes]: ...
    @property
    def tensors(self) -> RepeatedCompositeContainer[TensorProto]: ...
    @property
    def graphs(self) -> RepeatedCompositeContainer[GraphProto]: ...
    doc_string: str
    @property
    def tp(self) -> TypeProto: ...
    @property
    def type_protos(self) -> RepeatedCompositeContainer[TypeProto]: ...
    type: int
    ref_attr_name: str
    @property
    def sparse_tensor(self) -> SparseTensorProto: ...
    @property
    def sparse_tensors(self) -> RepeatedCompositeContainer[SparseTensorProto]: ...
    def __init__(
        self,
        *,
        name: str | None = ...,
        f: float | None = ...,
        i: int | None = ...,
        s: bytes | None = ...,
        t: TensorProto | _Fields | None = ...,
        g: GraphProto | _Fields | None = ...,
        floats: Iterable[float] | None = ...,
        ints: Iterable[int] | None = ...,
        strings: Iterable[bytes] | None = ...,
        tensors: Iterable[TensorProto | _Fields] | None = ...,
        graphs: Iterable[GraphProto | _Fields] | None = ...,
        doc_string: str | None = ...,
        tp: TypeProto | _Fields | None = ...,
        type_protos: Iterable[TypeProto | _Fields] | None = ...,
        type: int | None = ...,
        ref_attr_name: str | None = ...,
        sparse_tensor: SparseTensorProto | _Fields | None = ...,
        sparse_tensors: Iterable[SparseTensorProto | _Fields] | None = ...,
    ) -> None: ...

class FunctionProto(Message):
    name: str
    @property
    def input(self) -> RepeatedScalarContainer[str]: ...
    @property
    def output(self) -> RepeatedScalarContainer[str]: ...
    @property
    def attribute(self) -> RepeatedScalarContainer[str]: ...
    @property
    def node(self) -> RepeatedCompositeContainer[NodeProto]: ...
    doc_string: str
    @property
    def opset_import(self) -> RepeatedCompositeContainer[OperatorSetIdProto]: ...
    domain: str
    @property
    def attribute_proto(self) -> RepeatedCompositeContainer[AttributeProto]: ...
    @property
    def value_info(self) -> RepeatedCompositeContainer[ValueInfoProto]: ...
    overload: str
    @property
    def metadata_props(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    def __init__(
        self,
        *,
        name: str | None = ...,
        input: Iterable[str] | None = ...,
        output: Iterable[str] | None = ...,
        attribute: Iterable[str] | None = ...,
        node: Iterable[NodeProto | _Fields] | None = ...,
        doc_string: str | None = ...,
        opset_import: Iterable[OperatorSetIdProto | _Fields] | None = ...,
        domain: str | None = ...,
        attribute_proto: Iterable[AttributeProto | _Fields] | None = ...,
        value_info: Iterable[ValueInfoProto | _Fields] | None = ...,
        overload: str | None = ...,
        metadata_props: Iterable[StringStringEntryProto | _Fields] | None = ...,
    ) -> None: ...

class TensorProto(Message):
    DataType: ClassVar[EnumType]
    UNDEFINED: ClassVar[int]
    FLOAT: ClassVar[int]
    UINT8: ClassVar[int]
    INT8: ClassVar[int]
    UINT16: ClassVar[int]
    INT16: ClassVar[int]
    INT32: ClassVar[int]
    INT64: ClassVar[int]
    STRING: ClassVar[int]
    BOOL: ClassVar[int]
    FLOAT16: ClassVar[int]
    DOUBLE: ClassVar[int]
    UINT32: ClassVar[int]
    UINT64: ClassVar[int]
    COMPLEX64: ClassVar[int]
    COMPLEX128: ClassVar[int]
    BFLOAT16: ClassVar[int]
    FLOAT8E4M3FN: ClassVar[int]
    FLOAT8E4M3FNUZ: ClassVar[int]
    FLOAT8E5M2: ClassVar[int]
    FLOAT8E5M2FNUZ: ClassVar[int]
    UINT4: ClassVar[int]
    INT4: ClassVar[int]
    FLOAT4E2M1: ClassVar[int]
    FLOAT8E8M0: ClassVar[int]
    UINT2: ClassVar[int]
    INT2: ClassVar[int]
    FLOAT6E2M3: ClassVar[int]
    FLOAT6E3M2: ClassVar[int]
    DataLocation: ClassVar[EnumType]
    DEFAULT: ClassVar[int]
    EXTERNAL: ClassVar[int]
    class Segment(Message):
        begin: int
        end: int
        def __init__(self, *, begin: int | None = ..., end: int | None = ...) -> None: ...

    @property
    def dims(self) -> RepeatedScalarContainer[int]: ...
    data_type: int
    @property
    def segment(self) -> TensorProto.Segment: ...
    @property
    def float_data(self) -> RepeatedScalarContainer[float]: ...
    @property
    def int32_data(self) -> RepeatedScalarContainer[int]: ...
    @property
    def string_data(self) -> RepeatedScalarContainer[bytes]: ...
    @property
    def int64_data(self) -> RepeatedScalarContainer[int]: ...
    name: str
    raw_data: bytes
    @property
    def double_data(self) -> RepeatedScalarContainer[float]: ...
    @property
    def uint64_data(self) -> RepeatedScalarContainer[int]: ...
    doc_string: str
    @property
    def external_data(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    data_location: int
    @property
    def metadata_props(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    def __init__(
        self,
        *,
        dims: Iterable[int] | None = ...,
        data_type: int | None = ...,
        segment: TensorProto.Segment | _Fields | None = ...,
        float_data: Iterable[float] | None = ...,
        int32_data: Iterable[int] | None = ...,
        string_data: Iterable[bytes] | None = ...,
        int64_data: Iterable[int] | None = ...,
        name: str | None = ...,
        raw_data: bytes | None = ...,
        double_data: Iterable[float] | None = ...,
        uint64_data: Iterable[int] | None = ...,
        doc_string: str | None = ...,
        external_data: Iterable[StringStringEntryProto | _Fields] | None = ...,
        data_location: int | None = ...,
        metadata_props: Iterable[StringStringEntryProto | _Fields] | None = ...,
    ) -> None: ...
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any: ...
    def __dlpack__(self, **request: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class SparseTensorProto(Message):
    @property
    def values(self) -> TensorProto: ...
    @property
    def indices(self) -> TensorProto: ...
    @property
    def dims(self) -> RepeatedScalarContainer[int]: ...
    def __init__(
        self,
        *,
        values: TensorProto | _Fields | None = ...,
        indices: TensorProto | _Fields | None = ...,
        dims: Iterable[int] | None = ...,
    ) -> None: ...

class TensorAnnotation(Message):
    tensor_name: str
    @property
    def quant_parameter_tensor_names(
        self,
    ) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    def __init__(
        self,
        *,
        tensor_name: str | None = ...,
        quant_parameter_tensor_names: Iterable[StringStringEntryProto | _Fields] | None = ...,
    ) -> None: ...

class ValueInfoProto(Message):
    name: str
    @property
    def type(self) -> TypeProto: ...
    doc_string: str
    @property
    def metadata_props(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    def __init__(
        self,
        *,
        name: str | None = ...,
        type: TypeProto | _Fields | None = ...,
        doc_string: str | None = ...,
        metadata_props: Iterable[StringStringEntryProto | _Fields] | None = ...,
    ) -> None: ...

class TensorShapeProto(Message):
    class Dimension(Message):
        dim_value: int
        dim_param: str
        denotation: str
        def __init__(
            self,
            *,
            dim_value: int | None = ...,
            dim_param: str | None = ...,
            denotation: str | None = ...,
        ) -> None: ...

    @property
    def dim(self) -> RepeatedCompositeContainer[TensorShapeProto.Dimension]: ...
    def __init__(
        self, *, dim: Iterable[TensorShapeProto.Dimension | _Fields] | None = ...
    ) -> None: ...

class TypeProto(Message):
    class Tensor(Message):
        elem_type: int
        @property
        def shape(self) -> TensorShapeProto: ...
        def __init__(
            self, *, elem_type: int | None = ..., shape: TensorShapeProto | _Fields | None = ...
        ) -> None: ...

    class Sequence(Message):
        @property
        def elem_type(self) -> TypeProto: ...
        def __init__(self, *, elem_type: TypeProto | _Fields | None = ...) -> None: ...

    class Map(Message):
        key_type: int
        @property
        def value_type(self) -> TypeProto: ...
        def __init__(
            self, *, key_type: int | None = ..., value_type: TypeProto | _Fields | None = ...
        ) -> None: ...

    class Optional(Message):
        @property
        def elem_type(self) -> TypeProto: ...
        def __init__(self, *, elem_type: TypeProto | _Fields | None = ...) -> None: ...

    class SparseTensor(Message):
        elem_type: int
        @property
        def shape(self) -> TensorShapeProto: ...
        def __init__(
            self, *, elem_type: int | None = ..., shape: TensorShapeProto | _Fields | None = ...
        ) -> None: ...

    class Opaque(Message):
        domain: str
        name: str
        def __init__(self, *, domain: str | None = ..., name: str | None = ...) -> None: ...

    @property
    def tensor_type(self) -> TypeProto.Tensor: ...
    @property
    def sequence_type(self) -> TypeProto.Sequence: ...
    @property
    def map_type(self) -> TypeProto.Map: ...
    @property
    def opaque_type(self) -> TypeProto.Opaque: ...
    @property
    def sparse_tensor_type(self) -> TypeProto.SparseTensor: ...
    @property
    def optional_type(self) -> TypeProto.Optional: ...
    denotation: str
    def __init__(
        self,
        *,
        tensor_type: TypeProto.Tensor | _Fields | None = ...,
        sequence_type: TypeProto.Sequence | _Fields | None = ...,
        map_type: TypeProto.Map | _Fields | None = ...,
        opaque_type: TypeProto.Opaque | _Fields | None = ...,
        sparse_tensor_type: TypeProto.SparseTensor | _Fields | None = ...,
        optional_type: TypeProto.Optional | _Fields | None = ...,
        denotation: str | None = ...,
    ) -> None: ...

class TrainingInfoProto(Message):
    @property
    def initialization(self) -> GraphProto: ...
    @property
    def algorithm(self) -> GraphProto: ...
    @property
    def initialization_binding(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    @property
    def update_binding(self) -> RepeatedCompositeContainer[StringStringEntryProto]: ...
    def __init__(
        self,
        *,
        initialization: GraphProto | _Fields | None = ...,
        algorithm: GraphProto | _Fields | None = ...,
        initialization_binding: Iterable[StringStringEntryProto | _Fields] | None = ...,
        update_binding: Iterable[StringStringEntryProto | _Fields] | None = ...,
    ) -> None: ...

class DeviceConfigurationProto(Message):
    name: str
    num_devices: int
    @property
    def device(self) -> RepeatedScalarContainer[str]: ...
    def __init__(
        self,
        *,
        name: str | None = ...,
        num_devices: int | None = ...,
        device: Iterable[str] | None = ...,
    ) -> None: ...

class NodeDeviceConfigurationProto(Message):
    configuration_id: str
    @property
    def sharding_spec(self) -> RepeatedCompositeContainer[ShardingSpecProto]: ...
    pipeline_stage: int
    def __init__(
        self,
        *,
        configuration_id: str | None = ...,
        sharding_spec: Iterable[ShardingSpecProto | _Fields] | None = ...,
        pipeline_stage: int | None = ...,
    ) -> None: ...

class ShardingSpecProto(Message):
    tensor_name: str
    @property
    def device(self) -> RepeatedScalarContainer[int]: ...
    @property
    def index_to_device_group_map(self) -> RepeatedCompositeContainer[IntIntListEntryProto]: ...
    @property
    def sharded_dim(self) -> RepeatedCompositeContainer[ShardedDimProto]: ...
    def __init__(
        self,
        *,
        tensor_name: str | None = ...,
        device: Iterable[int] | None = ...,
        index_to_device_group_map: Iterable[IntIntListEntryProto | _Fields] | None = ...,
        sharded_dim: Iterable[ShardedDimProto | _Fields] | None = ...,
    ) -> None: ...

class IntIntListEntryProto(Message):
    key: int
    @property
    def value(self) -> RepeatedScalarContainer[int]: ...
    def __init__(self, *, key: int | None = ..., value: Iterable[int] | None = ...) -> None: ...

class ShardedDimProto(Message):
    axis: int
    @property
    def simple_sharding(self) -> RepeatedCompositeContainer[SimpleShardedDimProto]: ...
    def __init__(
        self,
        *,
        axis: int | None = ...,
        simple_sharding: Iterable[SimpleShardedDimProto | _Fields] | None = ...,
    ) -> None: ...

class SimpleShardedDimProto(Message):
    dim_value: int
    dim_param: str
    num_shards: int
    def __init__(
        self,
        *,
        dim_value: int | None = ...,
        dim_param: str | None = ...,
        num_shards: int | None = ...,
    ) -> None: ...

Version: EnumType
IR_VERSION_2017_10_10: int
IR_VERSION_2017_10_30: int
IR_VERSION_2017_11_3: int
IR_VERSION_2019_1_22: int
IR_VERSION_2019_3_18: int
IR_VERSION_2019_9_19: int
IR_VERSION_2020_5_8: int
IR_VERSION_2021_7_30: int
IR_VERSION_2023_5_5: int
IR_VERSION_2024_3_25: int
IR_VERSION_2025_05_12: int
IR_VERSION_2025_08_26: int
IR_VERSION_2025_11_06: int
IR_VERSION: int

OperatorStatus: EnumType
EXPERIMENTAL: int
STABLE: int

class SequenceProto(Message):
    DataType: ClassVar[EnumType]
    UNDEFINED: ClassVar[int]
    TENSOR: ClassVar[int]
    SPARSE_TENSOR: ClassVar[int]
    SEQUENCE: ClassVar[int]
    MAP: ClassVar[int]
    OPTIONAL: ClassVar[int]
    name: str
    elem_type: int
    @property
    def tensor_values(self) -> RepeatedCompositeContainer[TensorProto]: ...
    @property
    def sparse_tensor_values(self) -> RepeatedCompositeContainer[SparseTensorProto]: ...
    @property
    def sequence_values(self) -> RepeatedCompositeContainer[SequenceProto]: ...
    @property
    def map_values(self) -> RepeatedCompositeContainer[MapProto]: ...
    @property
    def optional_values(self) -> RepeatedCompositeContainer[OptionalProto]: ...
    def __init__(
        self,
        *,
        name: str | None = ...,
        elem_type: int | None = ...,
        tensor_values: Iterable[TensorProto | _Fields] | None = ...,
        sparse_tensor_values: Iterable[SparseTensorProto | _Fields] | None = ...,
        sequence_values: Iterable[SequenceProto | _Fields] | None = ...,
        map_values: Iterable[MapProto | _Fields] | None = ...,
        optional_values: Iterable[OptionalProto | _Fields] | None = ...,
    ) -> None: ...

class MapProto(Message):
    name: str
    key_type: int
    @property
    def keys(self) -> RepeatedScalarContainer[int]: ...
    @property
    def string_keys(self) -> RepeatedScalarContainer[bytes]: ...
    @property
    def values(self) -> SequenceProto: ...
    def __init__(
        self,
        *,
        name: str | None = ...,
        key_type: int | None = ...,
        keys: Iterable[int] | None = ...,
        string_keys: Iterable[bytes] | None = ...,
        values: SequenceProto | _Fields | None = ...,
    ) -> None: ...

class OptionalProto(Message):
    DataType: ClassVar[EnumType]
    UNDEFINED: ClassVar[int]
    TENSOR: ClassVar[int]
    SPARSE_TENSOR: ClassVar[int]
    SEQUENCE: ClassVar[int]
    MAP: ClassVar[int]
    OPTIONAL: ClassVar[int]
    name: str
    elem_type: int
    @property
    def tensor_value(self) -> TensorProto: ...
    @property
    def sparse_tensor_value(self) -> SparseTensorProto: ...
    @property
    def sequence_value(self) -> SequenceProto: ...
    @property
    def map_value(self) -> MapProto: ...
    @property
    def optional_value(self) -> OptionalProto: ...
    def __init__(
        self,
        *,
        name: str | None = ...,
        elem_type: int | None = ...,
        tensor_value: TensorProto | _Fields | None = ...,
        sparse_tensor_value: SparseTensorProto | _Fields | None = ...,
        sequence_value: SequenceProto | _Fields | None = ...,
        map_value: MapProto | _Fields | None = ...,
        optional_value: OptionalProto | _Fields | None = ...,
    ) -> None: ...

class OperatorProto(Message):
    op_type: str
    since_version: int
    status: int
    doc_string: str
    def __init__(
        self,
        *,
        op_type: str | None = ...,
        since_version: int | None = ...,
        status: int | None = ...,
        doc_string: str | None = ...,
    ) -> None: ...

class OperatorSetProto(Message):
    magic: str
    ir_version: int
    ir_version_prerelease: str
    domain: str
    opset_version: int
    doc_string: str
    ir_build_metadata: str
    @property
    def operator(self) -> RepeatedCompositeContainer[OperatorProto]: ...
    @property
    def functions(self) -> RepeatedCompositeContainer[FunctionProto]: ...
    def __init__(
        self,
        *,
        magic: str | None = ...,
        ir_version: int | None = ...,
        ir_version_prerelease: str | None = ...,
        domain: str | None = ...,
        opset_version: int | None = ...,
        doc_string: str | None = ...,
        ir_build_metadata: str | None = ...,
        operator: Iterable[OperatorProto | _Fields] | None = ...,
        functions: Iterable[FunctionProto | _Fields] | None = ...,
    ) -> None: ...
