from types import SimpleNamespace

import pytest

from paraspark.cli.parsing import parse as parse_job
from paraspark.core.errors import UserError
from paraspark.core.options import values_of
from paraspark.model.options import DEFAULT_ENCODER
from paraspark.papers.options import ArabicKMeansJob


def parse(line):
    job = parse_job(ArabicKMeansJob, line.split() if isinstance(line, str) else line)
    return SimpleNamespace(**values_of(job))


def test_encoder_is_off_unless_given():
    assert parse("").encoder is None
    assert parse("--encoder").encoder == DEFAULT_ENCODER


def test_options_win_over_the_file(tmp_path):
    config = tmp_path / "job.toml"
    config.write_text(
        'dataset = "sample"\nk = 4\nseed = 3\nno-header = true\nscale = [0, 4]\n'
        'vectors = ["a", "b"]\nvotes = ["x", "y"]\nencoder = true\n'
    )
    settings = parse(f"--config {config} --k 9 --input pairs.csv --vectors c")
    assert (settings.k, settings.seed, settings.no_header) == (9, 3, True)
    assert (settings.input, settings.dataset) == ("pairs.csv", None)
    assert (settings.vectors, settings.scale, settings.votes) == (("c",), (0, 4), "x,y")
    assert settings.encoder == DEFAULT_ENCODER


@pytest.mark.parametrize(
    ("text", "message"),
    [("sead = 1", "Did you mean --seed"), ('k = "many"', "invalid int"), ("k =", "can't be read")],
)
def test_mistakes_in_the_file(tmp_path, text, message):
    (tmp_path / "job.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        parse(f"--config {tmp_path}/job.toml")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--imput a", "Did you mean --input"),
        ("--output out", "name the input too"),
        (["--input", "", "--output", "out"], "variable unset"),
        ("--input a --dataset sample", "not both"),
        ("--input a --input b", "given twice"),
        ("--k 0", "at least 1"),
        ("--max-unscored nan", "must be a number"),
        ("--scale 4 0", "lowest rating"),
        ("--output-format xml", "invalid choice"),
    ],
)
def test_mistakes_on_the_command_line(line, message):
    with pytest.raises(UserError, match=message):
        parse(line)
