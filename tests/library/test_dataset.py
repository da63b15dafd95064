import collections

import numpy as np
import pytest

import opwright as ow
from opwright import ops
from opwright.storage.tfrecord import write_records


def listed(dataset):
    return [element.numpy().tolist() for element in dataset]


PIPELINES = {
    "batch": lambda d: d.batch(4),
    "dropping": lambda d: d.batch(4, drop_remainder=True),
    "map": lambda d: d.map(lambda x: x * x),
    "repeat": lambda d: d.take(3).repeat(2),
    "endless": lambda d: d.repeat().batch(4).shard(2, 1).skip(1).take(3),
    "skip": lambda d: d.skip(7).take(-1),
    "nothing": lambda d: d.skip(20).repeat(),
    "shard": lambda d: d.shard(4, 1),
    "shuffle": lambda d: d.shuffle(4, seed=7).repeat(2),
    "zero seed": lambda d: d.shuffle(100, seed=0),
}
every_pipeline = pytest.mark.parametrize("pipeline", PIPELINES.values(), ids=PIPELINES)


@every_pipeline
def test_each_pass_gives_what_tf_data_gives(tf, pipeline):
    ours, theirs = pipeline(ow.Dataset.range(10)), pipeline(tf.data.Dataset.range(10))
    assert [listed(ours), listed(ours)] == [listed(theirs), listed(theirs)]


@every_pipeline
def test_a_loop_in_a_graph_gives_the_eager_elements_on_each_run(pipeline):
    with ow.Graph() as graph:
        elements = list(pipeline(ow.Dataset.range(10)))
    session, expected = ow.Session(graph), listed(pipeline(ow.Dataset.range(10)))
    for _ in range(2):
        assert [array.tolist() for array in session.run(elements[::-1])] == expected[::-1]


def test_tensorflow_runs_the_exported_graph(tf):
    with ow.Graph() as graph:
        scale = ops.placeholder(dtype=np.int64, shape=[], name="scale")
        dataset = ow.Dataset.range(9).filter(lambda n: n > 2).map(lambda n: n * scale).shuffle(3, seed=2).batch(9)
        first = next(iter(dataset))
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.graph_util.import_graph_def(tf.compat.v1.GraphDef.FromString(graph.to_bytes()), name="")
        expected = session.run(first.name, {"scale:0": 3})
    assert ow.Session(graph).run(first, {scale: 3}).tolist() == expected.tolist()
    assert sorted(expected) == [9, 12, 15, 18, 21, 24]


def test_elements_keep_their_tuples_and_dicts():
    Pair = collections.namedtuple("Pair", "x y")
    dataset = ow.Dataset.from_tensor_slices({"b": Pair([1, 2], ["p", "q"]), "a": np.eye(2)})
    element, number = next(iter(dataset.zip(ow.Dataset.range(5)).map(lambda row, n: (row, n + 1)).batch(2)))
    assert list(element) == ["b", "a"]
    assert element["b"].y.numpy().tolist() == [b"p", b"q"]
    assert (element["a"].dtype, element["b"].x.dtype, number.numpy().tolist()) == (np.float64, np.int32, [1, 2])


def test_a_function_of_one_parameter_gets_the_whole_tuple():
    assert listed(ow.Dataset.from_tensor_slices(([1, 2], [10, 20])).map(lambda pair: pair[0] + pair[1])) == [11, 22]


def test_a_list_of_tensors_is_one_tensor():
    assert listed(ow.Dataset.from_tensor_slices([ow.constant([1, 2]), ow.constant([3, 4])])) == [[1, 2], [3, 4]]


def test_static_shapes_reach_the_mapped_function():
    rows, seen = ow.Dataset.from_tensor_slices(np.zeros((5, 3))), []
    for dataset in (rows, rows.batch(2), rows.batch(2, drop_remainder=True)):
        dataset.map(lambda x: seen.append(x.shape) or x)
    assert seen == [(3,), (None, 3), (2, 3)]


def test_a_captured_variable_is_read_and_written_for_each_element():
    total = ow.Variable(np.int64(0))

    def accumulate(n):
        total.assign_add(n)
        return total.read()

    dataset = ow.Dataset.range(4).map(accumulate)
    assert [listed(dataset), listed(dataset)] == [[0, 1, 3, 6], [6, 7, 9, 12]]


def test_later_changes_to_an_array_do_not_reach_the_dataset():
    array = np.arange(3)
    dataset = ow.Dataset.from_tensor_slices(array)
    array[:] = 0
    assert listed(dataset) == [0, 1, 2]


def test_an_eager_dataset_is_shuffled_anew_on_each_call_of_a_function():
    dataset, twin = (ow.Dataset.range(20).shuffle(20, seed=3).batch(20) for _ in range(2))
    first = ow.function(lambda: next(iter(dataset)))
    passes = [first().numpy().tolist() for _ in range(2)]
    assert passes == listed(twin.repeat(2))
    assert passes[0] != passes[1]


def test_a_dataset_is_an_argument_and_a_result_of_functions():
    scaled = ow.function(lambda dataset, scale: dataset.map(lambda n: n * scale))
    assert listed(scaled(ow.Dataset.range(3), np.int64(5))) == [0, 5, 10]
    assert ow.function(lambda dataset: sum(dataset))(ow.Dataset.range(4)).numpy() == 6


def test_an_eager_iterator_advances_on_each_call_of_a_function():
    iterator = iter(ow.Dataset.range(2))
    step = ow.function(lambda: next(iterator))
    assert [step().numpy(), step().numpy()] == [0, 1]
    with pytest.raises(ow.errors.OutOfRangeError):
        step()


def test_a_loop_of_unknown_length_in_a_graph_says_what_to_use():
    with ow.Graph(), pytest.raises(ValueError, match="while_loop"):
        list(ow.Dataset.range(3).filter(lambda n: n > 0))


def test_a_pass_goes_on_after_an_element_fails():
    iterator = iter(ow.Dataset.from_tensor_slices([1, 0, 2]).map(lambda n: 4 // n).repeat(1).take(5).batch(1))
    assert next(iterator).numpy() == [4]
    with pytest.raises(ow.errors.InvalidArgumentError, match="FloorDiv"):
        next(iterator)
    assert listed(iterator) == [[2]]


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_records_come_file_by_file(tmp_path, compression):
    write_records(tmp_path / "a", [b"one", b"\0"], compression)
    write_records(tmp_path / "b", [b""], compression)
    both = ow.Dataset.from_tfrecords([tmp_path / "a", str(tmp_path / "b")], compression=compression)
    assert listed(both) == [b"one", b"\0", b""]
    assert listed(ow.Dataset.from_tfrecords(tmp_path / "b", compression=compression)) == [b""]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda d: d.from_tensor_slices(1.0), ValueError, "rank 1 or more"),
        (lambda d: d.from_tensor_slices(([1], [1, 2])), ValueError, "first sizes"),
        (lambda d: d.from_tensor_slices({}), ValueError, "at least one tensor"),
        (lambda d: d.batch(0), ValueError, "at least 1"),
        (lambda d: d.take(1.5), TypeError, "integer"),
        (lambda d: d.shard(2, 2), ValueError, "below count"),
        (lambda d: d.map(lambda n: None), TypeError, "NoneType"),
        (lambda d: d.filter(lambda n: n), TypeError, "bool"),
        (lambda d: d.batch(2).filter(lambda n: n > 0), ValueError, "scalar"),
        (lambda d: d.zip([1, 2]), TypeError, "Dataset"),
    ],
)
def test_a_mistake_is_refused_where_it_is_made(mistake, error, message):
    with ow.Graph(), pytest.raises(error, match=message):
        mistake(ow.Dataset.range(3))
