import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either"),
        (["."], "Give either"),
        (["--drawn", 2, "--teacher", "openai:m"], "Give either"),
        (["--drawn", 2, "--heldout", 10], "fraction from 0 to 1"),
        (["--drawn", 2, "--heldout", "nan"], "fraction from 0 to 1"),
        ([".", "--teacher", "openai:m", "--leave-out", "tone"], "only with --drawn"),
        (["--drawn", 2, "--references", "nan"], "fraction from 0 to 1"),
        ([".", "--teacher", "openai:m", "--stepwise"], "only with --drawn"),
        ([".", "--teacher", "openai:m"], "There are no images"),
        (["missing", "--teacher", "openai:m"], "is not a folder"),
    ],
)
def test_a_wrong_call_says_what_to_do_and_writes_nothing(
    cli, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    result = cli("synth", *arguments, "--out", "data")

    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "data").exists()


def test_a_folder_with_other_files_is_left_alone(cli, tmp_path):
    (tmp_path / "train.jsonl").write_text("mine", encoding="utf-8")

    assert cli("synth", "--drawn", 1, "--out", tmp_path).exit_code == 2
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["mine"]
