"""What TensorFlow and Keras export gives their answers here, as loaded and after a trip through pickle."""

import pickle
import shutil

import numpy as np
import pytest

import opwright as ow
from tests.conftest import import_or_skip
from tests.support.saved_models import edit_model

TEXTS = np.array([b"The quick, brown fox!", b"a lazy DOG", b""], object)


def floats(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def assert_same(results, expected):
    assert results.keys() == expected.keys()
    for name, value in expected.items():
        value = np.asarray(value, object if isinstance(value, bytes) else None)
        if value.dtype.kind == "f":
            np.testing.assert_allclose(results[name], value, rtol=1e-4, atol=1e-5, err_msg=name, strict=True)
        else:
            np.testing.assert_array_equal(results[name], value, err_msg=name, strict=True)


def check(folder, inputs, expected, key="serving_default"):
    model = ow.load_saved_model(folder)
    data = pickle.dumps(model)
    assert_same(model.signatures[key](inputs), expected)
    shutil.rmtree(folder)
    assert_same(pickle.loads(data).signatures[key](inputs), expected)
    return model


def check_against_tensorflow(tf, folder, inputs):
    loaded = tf.saved_model.load(str(folder))
    results = loaded.signatures["serving_default"](**{name: tf.constant(value) for name, value in inputs.items()})
    return check(folder, inputs, {name: value.numpy() for name, value in results.items()})


def conv_net(layers, x):
    x = layers.BatchNormalization()(layers.Conv2D(4, 3, padding="same", activation="relu")(x))
    x = layers.SeparableConv2D(4, 3)(layers.Dropout(0.5)(layers.MaxPooling2D()(x)))
    return layers.Dense(3, activation="softmax")(layers.GlobalAveragePooling2D()(x))


def lstm(layers, x):
    return layers.Dense(2)(layers.LSTM(3)(layers.Embedding(9, 4)(x)))


def attention(layers, x):
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 3)(x, x, use_causal_mask=True))
    return layers.Dense(4, activation="gelu")(x)


def text_pipeline(layers, x):
    ids = layers.TextVectorization(vocabulary=["the", "fox", "dog", "lazy"], output_sequence_length=5)(x)
    return layers.Dense(2)(layers.GlobalAveragePooling1D()(layers.Embedding(6, 3)(ids)))


@pytest.mark.parametrize(
    ("build", "x"),
    [
        (conv_net, floats(2, 8, 8, 3)),
        (lstm, np.int32([[1, 5, 8, 2], [3, 4, 0, 0]])),
        (attention, floats(2, 5, 4)),
        (text_pipeline, TEXTS[:, None]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_keras_export(tf, tmp_path, build, x):
    keras = import_or_skip("keras")
    keras.utils.set_random_seed(0)
    inputs = keras.Input(x.shape[1:], dtype="string" if x.dtype == object else x.dtype.name, name="x")
    model = keras.Model(inputs, build(keras.layers, inputs))
    model.export(str(tmp_path), verbose=False)
    check(tmp_path, {"x": x}, {"output_0": model(tf.constant(x)).numpy()})


def test_a_module_with_tables_assets_and_a_sharded_checkpoint(tf, tmp_path):
    (tmp_path / "words.txt").write_text("fox\ndog\n")
    module, lookup = tf.Module(), tf.lookup
    module.file = tf.saved_model.Asset(str(tmp_path / "words.txt"))
    from_file = lookup.TextFileInitializer(module.file, tf.string, -2, tf.int64, -1)
    module.words = lookup.StaticVocabularyTable(from_file, num_oov_buckets=3)
    module.mutable = lookup.experimental.MutableHashTable(tf.string, tf.float32, -1.0)
    module.dense = lookup.experimental.DenseHashTable(tf.int64, tf.int64, -1, empty_key=-5, deleted_key=-6)
    module.mutable.insert(["dog"], [0.5])
    module.dense.insert(np.int64([1]), np.int64([7]))
    module.embedding = tf.Variable(floats(5, 100), name="embedding")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def serve(words):
        ids = module.words.lookup(words)
        found = {"mutable": module.mutable.lookup(words), "dense": module.dense.lookup(ids)}
        return {**found, "rows": tf.gather(module.embedding, ids), "file": tf.io.read_file(module.file)}

    sharding = tf.train.experimental.MaxShardSizePolicy(900)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=sharding)
    tf.saved_model.save(module, str(tmp_path / "model"), serve, options)
    assert len(list((tmp_path / "model" / "variables").glob("*.data-*"))) > 1
    model = check_against_tensorflow(tf, tmp_path / "model", {"words": np.array([b"dog", b"cat", b"fox"], object)})
    assert list(model.variables) == ["embedding"]


def test_a_model_that_tensorflow_loaded_and_saved_again(tf, tmp_path):
    inner = tf.Module()
    inner.table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
    inner.table.insert(np.int64([1]), np.int64([7]))
    inner.find = tf.function(lambda x: {"y": inner.table.lookup(x)}, input_signature=[tf.TensorSpec([2], tf.int64)])
    tf.saved_model.save(inner, str(tmp_path / "inner"))
    outer = tf.saved_model.load(str(tmp_path / "inner"))
    tf.saved_model.save(outer, str(tmp_path / "outer"), outer.find)
    check(tmp_path / "outer", {"x": [1, 2]}, {"y": np.int64([7, -1])})


@pytest.mark.parametrize("has_saver", [True, False])
@pytest.mark.parametrize("use_resource", [True, False])
def test_a_version_1_model_with_partitioned_variables(tf, tmp_path, use_resource, has_saver):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 5])
        initializer = v1.initializers.random_normal(seed=1)
        options = {"partitioner": v1.fixed_size_partitioner(2), "use_resource": use_resource}
        y = x @ tf.convert_to_tensor(v1.get_variable("weights", [5, 2], initializer=initializer, **options))
        session.run(v1.global_variables_initializer())
        expected = session.run(y, {x: floats(3, 5)})
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.save()
    if not has_saver:
        edit_model(tmp_path / "model", lambda meta_graph: meta_graph.ClearField("saver_def"))
    model = check(tmp_path / "model", {"x": floats(3, 5)}, {"y": expected})
    assert list(model.variables) == ["weights/part_0", "weights/part_1"]


def test_sparse_and_ragged_tensors_appear_as_their_parts(tf, tmp_path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.sparse_placeholder(tf.float32)
        rows = tf.RaggedTensor.from_row_lengths(x.values, tf.constant([0, 2], tf.int64), validate=False)
        infos = [{"x": v1.saved_model.build_tensor_info(x)}, {"rows": v1.saved_model.build_tensor_info(rows)}]
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        builder.add_meta_graph_and_variables(session, ["serve"], {"f": v1.saved_model.build_signature_def(*infos)})
        builder.save(as_text=True)
    expected = {"rows.values": np.float32([3, 4]), "rows.row_splits_0": np.int64([0, 0, 2])}
    model = check(tmp_path / "model", {"x.values": [3, 4]}, expected, "f")
    assert list(model.signatures["f"].inputs) == ["x.indices", "x.values", "x.dense_shape"]
