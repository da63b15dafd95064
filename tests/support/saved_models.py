"""SavedModels for tests, made without TensorFlow."""

import numpy as np

import opwright as ow
from opwright import ops
from opwright.opdefs import protos, registry


def write_model(folder, graph, signatures, tags=("serve",), edit=None):
    """Append a MetaGraph to the folder's model. `signatures` maps keys to (inputs, outputs), of names to tensors."""
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "saved_model.pb"
    model = protos.read(protos.SavedModel, file) if file.exists() else protos.SavedModel()
    meta_graph = model.meta_graphs.add(graph_def=protos.GraphDef.FromString(graph.to_bytes()))
    meta_graph.meta_info_def.tags.extend(tags)
    for key, (inputs, outputs) in signatures.items():
        definition = meta_graph.signature_def[key]
        for infos, tensors in ((definition.inputs, inputs), (definition.outputs, outputs)):
            for name, tensor in tensors.items():
                infos[name].name = tensor.name
    if edit:
        edit(meta_graph)
    file.write_bytes(protos.serialize(model))
    return folder


def edit_model(folder, edit):
    model = protos.read(protos.SavedModel, folder / "saved_model.pb")
    edit(model.meta_graphs[0])
    (folder / "saved_model.pb").write_bytes(protos.serialize(model))
    return folder


def rename_op(meta_graph, old, new):
    """Make an op into a custom one, with the same OpDef under another name."""
    meta_graph.meta_info_def.stripped_op_list.op.append(registry.lookup(old).proto)
    meta_graph.meta_info_def.stripped_op_list.op[-1].name = new
    graph_def = meta_graph.graph_def
    for node in [*graph_def.node, *(node for function in graph_def.library.function for node in function.node_def)]:
        if node.op == old:
            node.op = new


def export_linear(folder):
    """serving_default gives y = x @ [[2], [3]] and its negation; `scale` multiplies those weights."""
    weights = ow.Variable(np.float32([[2], [3]]), name="weights")
    predict = ow.function(lambda x: {"y": x @ weights, "minus": -(x @ weights)})
    scale = ow.function(lambda factor: {"weights": weights.assign(weights * factor)})
    signatures = {
        "serving_default": predict.trace(x=ow.TensorSpec(np.float32, [None, 2])),
        "scale": scale.trace(factor=ow.TensorSpec(np.float32, [])),
    }
    ow.export_saved_model(folder, signatures)
    return folder


def write_vocabulary_model(folder, filename="words.txt", note_init=None):
    """`ids` looks words up in an asset, and `remember` keeps a number for a word in a mutable table."""
    with ow.Graph() as graph:
        path = ops.placeholder_with_default("/where/it/was/trained.txt", shape=[], name="asset")
        table = ops.hash_table_v2(key_dtype=ow.String, value_dtype=np.int64, name="vocabulary")
        init = ops.initialize_table_from_text_file_v2(table, path, key_index=-2, value_index=-1, name="init")
        words = ops.placeholder(dtype=ow.String, shape=[None], name="words")
        ids = ops.lookup_table_find_v2(table, words, np.int64(-1))
        memory = ops.mutable_hash_table_v2(key_dtype=ow.String, value_dtype=np.int64, name="memory")
        recalled = ops.lookup_table_find_v2(memory, words, np.int64(0))
        stored = ops.lookup_table_insert_v2(memory, words, recalled + 1)
        signatures = {
            "ids": ({"words": words}, {"ids": ids}),
            "text": ({}, {"text": ops.read_file(path)}),
            "remember": ({"words": words}, {"seen": recalled, "step": stored}),
        }

    def edit(meta_graph):
        meta_graph.asset_file_def.add(filename=filename).tensor_info.name = path.name
        if note_init:
            note_init(meta_graph, init.name)
        else:
            meta_graph.collection_def["saved_model_main_op"].node_list.value.append(init.name)

    write_model(folder, graph, signatures, edit=edit)
    (folder / "assets").mkdir()
    (folder / "assets" / "words.txt").write_text("a\nb\n")
    return folder
