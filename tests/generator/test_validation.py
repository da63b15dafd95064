import pytest

TYPE = 'attr { name: "T" type: "type" }'


@pytest.mark.parametrize(
    ("fields", "field", "problem"),
    [
        ('input_arg { name: "x" type_attr: "T" }', "input_arg 'x'", "type_attr names 'T', but the op has no such"),
        ('output_arg { name: "y" type: DT_BOOL number_attr: "N" }', "output_arg 'y'", "number_attr names 'N'"),
        (f'input_arg {{ name: "x" type_list_attr: "T" }} {TYPE}', "input_arg 'x'", "must be 'list(type)'"),
        ('input_arg { name: "x" }', "input_arg 'x'", "exactly one of"),
        (f'input_arg {{ name: "x" type: DT_BOOL type_attr: "T" }} {TYPE}', "input_arg 'x'", "exactly one of"),
        ('input_arg { name: "x" type_list_attr: "L" number_attr: "N" }', "input_arg 'x'", "cannot have both"),
        ('input_arg { name: "x" type: 77 }', "input_arg 'x'", "not a plain DataType"),
        ("input_arg { type: DT_BOOL }", "input_arg ''", "name is missing"),
        (f"{TYPE} {TYPE}", "attr 'T'", "duplicate"),
        ('input_arg { name: "a" type: DT_BOOL } attr { name: "a" type: "int" }', "attr 'a'", "duplicate"),
        ('attr { name: "a" type: "double" }', "attr 'a'", "unknown type 'double'"),
        ('attr { name: "a" type: "list(int" }', "attr 'a'", "unknown type"),
        ('attr { name: "a" type: "int" default_value { s: "1" } }', "attr 'a'", "must be of type int, got string"),
        ('attr { name: "a" type: "int" default_value { i: 0 } has_minimum: true minimum: 1 }', "attr 'a'", "least 1"),
        ('attr { name: "a" type: "int" minimum: 1 }', "attr 'a'", "has_minimum"),
        ('attr { name: "a" type: "bool" has_minimum: true }', "attr 'a'", "cannot have the minimum"),
        ('attr { name: "a" type: "type" default_value { type: DT_INVALID } }', "attr 'a'", "not a valid DataType"),
        ('attr { name: "a" type: "type" allowed_values { list { s: "x" } } }', "attr 'a'", "must be a list(type)"),
        ('attr { name: "a" type: "int" allowed_values { list { i: 1 } } }', "attr 'a'", "types and strings"),
        (
            'attr { name: "a" type: "string" default_value { s: "c" } allowed_values { list { s: ["a", "b"] } } }',
            "attr 'a'",
            "default_value must be one of 'a', 'b'; got 'c'",
        ),
        (
            'attr { name: "a" type: "type" default_value { type: DT_BOOL } allowed_values { list { type: DT_INT8 } } }',
            "attr 'a'",
            "default_value must be one of int8; got bool",
        ),
    ],
)
def test_a_malformed_op_is_refused_with_its_file_op_and_field(generate, tmp_path, fields, field, problem):
    status, errors = generate(f'op {{ name: "Broken" {fields} }}')
    assert status == 1
    assert f"list0.pbtxt: op 'Broken': {field}: " in errors and problem in errors
    assert not (tmp_path / "pkg").exists()


@pytest.mark.parametrize("name", ["", "lower", "Has Space", "../Up", "A>", "Größe", "A\\n"])
def test_a_name_that_tensorflow_would_refuse_is_refused(generate, name):
    status, errors = generate(f'op {{ name: "{name}" }}')
    assert status == 1 and "name: an op's name is CamelCase" in errors


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "holds no ops"),
        ("# only a comment", "holds no ops"),
        ('op { name: "A" } op { name: "A" }', "op 'A': name: duplicate"),
        ('op { name: "A" inputs {} }', 'no field named "inputs"'),
        ('op { name: "A"', "not a text OpList"),
        ('op { name: "Relu" }', "op 'Relu': name: TensorFlow has a different op"),
    ],
)
def test_a_malformed_list_is_refused_with_its_file(generate, text, problem):
    status, errors = generate(text)
    assert status == 1 and "list0.pbtxt" in errors and problem in errors


def test_all_problems_are_told_at_once(generate):
    _, errors = generate('op { name: "A" input_arg { name: "x" } } op { name: "B" attr { name: "y" type: "?" } }')
    assert "op 'A'" in errors and "op 'B'" in errors
