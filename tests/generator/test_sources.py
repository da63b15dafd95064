import pytest

from opwright.opdefs import protos, registry

FIRST = 'op { name: "First" output_arg { name: "y" type: DT_FLOAT } }'
SECOND = 'op { name: "Second" }'


def parse(text):
    return protos.parse(protos.OpList, text.encode(), "text", text=True)


def test_the_form_and_order_of_the_sources_do_not_change_the_package(generate, tmp_path):
    assert generate(FIRST + SECOND) == (0, "")
    binary, windows = tmp_path / "ops.pb", tmp_path / "windows.textproto"
    binary.write_bytes(protos.serialize(parse(SECOND + FIRST)))
    windows.write_text(f"{FIRST}\n{SECOND}\n", encoding="utf-8-sig", newline="\r\n")
    for sources in ([binary], [windows], [SECOND, FIRST], [FIRST, FIRST + SECOND]):
        assert generate(*sources, flags=["--check"]) == (0, "")


def test_two_files_must_agree_on_an_op(generate):
    status, errors = generate(FIRST, FIRST.replace("FLOAT", "DOUBLE"))
    assert status == 1 and "list1.pbtxt: op 'First'" in errors and "list0.pbtxt" in errors


def test_only_chooses_ops_and_ignores_the_rest(package):
    module = package(FIRST + 'op { name: "bad" }', SECOND, flags=["--only", "First", "--only", "Second"])
    assert module.__all__ == ["First", "Second", "first", "second"]


def test_only_refuses_an_op_that_is_not_there(generate):
    status, errors = generate(FIRST, flags=["--only", "Frist"])
    assert status == 1 and "did you mean First?" in errors


def test_a_missing_or_damaged_file_is_named(generate, tmp_path):
    assert "absent.pb" in generate(tmp_path / "absent.pb")[1]
    (tmp_path / "cut.pb").write_bytes(protos.serialize(parse(FIRST))[:-3])
    assert "cut.pb is not a binary OpList" in generate(tmp_path / "cut.pb")[1]
    assert "saved_model.pb" in generate(tmp_path)[1]


def save_model(folder, file, custom):
    model = protos.SavedModel()
    for _ in range(2):
        op_list = model.meta_graphs.add().meta_info_def.stripped_op_list
        op_list.op.extend([registry.lookup("Relu").proto, *parse(custom).op])
    (folder / file).write_bytes(protos.serialize(model, text=protos.is_text(file)))


@pytest.mark.parametrize("file", ["saved_model.pb", "saved_model.pbtxt"])
def test_a_saved_model_gives_its_custom_ops(package, tmp_path, file):
    save_model(tmp_path, file, FIRST)
    assert package(tmp_path).__all__ == package(tmp_path / file).__all__ == ["First", "first"]


def test_a_saved_model_without_custom_ops_says_so(generate, tmp_path):
    save_model(tmp_path, "saved_model.pb", "")
    status, errors = generate(tmp_path)
    assert status == 1 and "declares no custom ops" in errors
