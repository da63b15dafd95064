"""Valid arguments for any op, from its OpDef. Call these inside a graph."""

import re

import numpy as np

import opwright as ow
from opwright import ops
from opwright.opdefs import dtypes

PLAIN_VALUES = {"string": "x", "int": 1, "float": 1.0, "bool": False, "shape": [], "tensor": np.float32(0)}
# A TPUEmbeddingConfiguration with a table of 1 x 1 (field 1), a batch of 1 (field 3) and one feature (field 10).
EMBEDDING_CONFIG = b"\x0a\x07\x0a\x01t\x10\x01\x18\x01\x18\x01\x52\x06\x0a\x01f\x1a\x01\x01"


def floats(*shape):
    return ops.placeholder(dtype=np.float32, shape=shape)


def sparse_matrices(*names):
    return {name: ops.dense_to_csr_sparse_matrix(floats(2, 2), [[0, 0]]) for name in names}


# What TensorFlow's shape functions demand beyond the OpDefs: attrs and inputs by name, for the ops that match.
DEMANDS = {
    ".*": lambda: {"table_id": 0},
    ".*(Conv2[Dd]|Pool$).*": lambda: {"strides": [1] * 4, "ksize": [1] * 4},
    "ApproxTopK": lambda: {"input": floats(2, 4)},
    "AudioSpectrogram": lambda: {"window_size": 4},
    "BatchToSpaceND|SpaceToBatchND": lambda: {"block_shape": [1], "crops": [[0, 0]], "paddings": [[0, 0]]},
    "DenseToCSRSparseMatrix": lambda: {"dense_input": floats(2, 2), "indices": [[0, 0]]},
    "SparseMatrixZeros|SparseTensorToCSRSparseMatrix": lambda: {
        "dense_shape": [2, 2],
        "indices": [[0, 0]],
        "values": [1.0],
    },
    "CSRSparseMatrix.*": lambda: sparse_matrices("csr_sparse_matrix", "sparse_input", "sparse_matrix"),
    "SparseMatrix.*": lambda: sparse_matrices("a", "b", "input", "logits", "softmax", "grad_softmax", "sparse_matrix"),
    "CSRSparseMatrixComponents": lambda: {"index": 0},
    "SparseMatrixSparseCholesky": lambda: {"permutation": [0, 1]},
    "SparseMatrixMatMul": lambda: {"b": floats(2, 2)},
    "SparseMatrixMul": lambda: {"b": floats()},
    "Einsum": lambda: {"equation": "i->i"},
    "Fused.*PadConv2D": lambda: {
        "input": floats(1, 2, 2, 1),
        "T": np.float32,
        "size": [2, 2],
        "paddings": [[0, 0]] * 4,
    },
    "OutfeedDequeueTupleV2": lambda: {"device_ordinal": 0},
    "ParallelConcat": lambda: {"values": [floats(1)], "shape": [1]},
    "ParseSequenceExample": lambda: {
        name: []
        for name in ("context_sparse_keys", "context_dense_keys", "feature_list_sparse_keys", "feature_list_dense_keys")
    },
    "RaggedTensorToTensor": lambda: {"row_partition_types": ["ROW_SPLITS"]},
    "RecvTPUEmbeddingActivations": lambda: {"config": EMBEDDING_CONFIG},
    "ResourceCountUpTo": lambda: {"resource": ops.var_handle_op(dtype=np.int32, shape=[])},
}


def attr_value(attr):
    if attr.has_default:
        return attr.default
    if attr.item_type == "type":
        item = dtypes.from_number(min(attr.allowed_types, default=dtypes.number_of(np.float32)))
    elif attr.item_type == "func":
        item = ow.function(lambda x: x).trace(ow.TensorSpec(np.float32))
    elif attr.allowed_strings:
        item = attr.allowed_strings[0]
    else:
        item = PLAIN_VALUES[attr.item_type]
    if attr.is_list:
        return [item] * max(attr.minimum or 0, 1)
    return max(item, attr.minimum or 0) if attr.type == "int" else item


def arguments(spec):
    """The inputs, of unknown shape where that will do, and the values of the attrs that are parameters."""
    demanded = {}
    for pattern, make in DEMANDS.items():
        if re.fullmatch(pattern, spec.name):
            demanded |= make()
    attrs = {name: demanded[name] if name in demanded else attr_value(attr) for name, attr in spec.attrs.items()}
    inputs = []
    for arg in spec.inputs:
        source = ops.variable_v2 if arg.is_ref else ops.placeholder
        tensors = [source(dtype=dtype, shape=None) for dtype in arg.dtypes(attrs)]
        inputs.append(demanded.get(arg.name, tensors if arg.is_list else tensors[0]))
    return inputs, [value for name, value in attrs.items() if name not in spec.derived_attrs]
