"""The part of an export that `tf.saved_model.load` reads: an object with `.signatures` and `.variables`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from opwright.graph.tensor import Tensor
from opwright.models.export.endpoints import Endpoint
from opwright.models.export.serving_graph import ServingGraph, checkpoint_key
from opwright.opdefs import dtypes, protos
from opwright.opdefs.protos import Message
from opwright.opdefs.tensor_protos import encode_shape

_FIRST_VARIABLE = 3  # After the root and its two containers.


def add_object_graph(serving: ServingGraph, endpoints: Mapping[str, Endpoint]) -> Message:
    """Add it to the MetaGraph, and give the matching graph that the checkpoint must hold."""
    objects = serving.meta_graph.object_graph_def
    numbers = {variable: number for number, variable in enumerate(serving.names, _FIRST_VARIABLE)}
    _add_container(objects, "_generic_user_object", ["variables", "signatures"], 1)
    _add_container(objects, "trackable_list_wrapper", map(str, range(len(numbers))), _FIRST_VARIABLE)
    _add_container(objects, "signature_map", endpoints, _FIRST_VARIABLE + len(numbers))
    for variable, name in serving.names.items():
        saved = objects.nodes.add().variable
        saved.name, saved.dtype = name, dtypes.number_of(variable.dtype)
        saved.trainable = dtypes.kind_of(variable.dtype) in "fc"
        encode_shape(variable.shape, saved.shape)
    definitions = {function.signature.name: function for function in serving.meta_graph.graph_def.library.function}
    for key, endpoint in endpoints.items():
        name = serving.function_names[key]
        bare = objects.nodes.add().bare_concrete_function
        bare.concrete_function_name, bare.allowed_positional_arguments = name, int(len(endpoint.inputs) == 1)
        bare.argument_keywords.extend(endpoint.inputs)
        function = objects.concrete_functions[name]
        function.bound_inputs.extend(numbers[variable] for variable in endpoint.variables)
        arguments = function.canonicalized_input_signature.tuple_value.values
        arguments.add().tuple_value.SetInParent()
        _describe(endpoint.inputs, arguments.add().dict_value)
        _describe(endpoint.outputs, function.output_signature.dict_value)
        _describe_handles(endpoint, definitions[name])

    tracked = protos.TrackableObjectGraph()
    for node in objects.nodes:
        entry = tracked.nodes.add(children=node.children)
        if name := node.variable.name:
            entry.attributes.add(name="VARIABLE_VALUE", full_name=name, checkpoint_key=checkpoint_key(name))
    return tracked


def _add_container(objects: Message, identifier: str, children: Iterable[str], first_child: int) -> None:
    node = objects.nodes.add()
    node.user_object.identifier = identifier
    node.user_object.version.producer = node.user_object.version.min_consumer = 1
    for number, name in enumerate(children, first_child):
        node.children.add(node_id=number, local_name=name)


def _describe(tensors: Mapping[str, Tensor], dictionary: Message) -> None:
    dictionary.SetInParent()
    for name, tensor in tensors.items():
        spec = dictionary.fields[name].tensor_spec_value
        spec.name, spec.dtype = name, dtypes.number_of(tensor._dtype)
        encode_shape(tensor._known().shape, spec.shape)


def _describe_handles(endpoint: Endpoint, definition: Message) -> None:
    """TensorFlow needs the variables' dtypes and shapes to infer the function's shapes and gradients."""
    arguments = definition.signature.input_arg[len(endpoint.inputs) :]
    for argument, variable in zip(arguments, endpoint.variables, strict=True):
        encode_shape(variable.shape, argument.handle_data.add(dtype=dtypes.number_of(variable.dtype)).shape)
