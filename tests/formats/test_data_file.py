from fractions import Fraction

import numpy as np
import pytest

from lastiterate import InputError
from lastiterate.arithmetic import rational
from lastiterate.errors import TooLargeError
from lastiterate.formats import data_file

VALUES = [Fraction(1, 4), Fraction(-3, 2), Fraction(2)]


@pytest.fixture
def read(tmp_path):
    def read(content, column=None):
        path = tmp_path / ("data.csv" if isinstance(content, str) else "data.npy")
        if isinstance(content, str):
            path.write_bytes(content.encode())
        else:
            np.save(path, content)
        return [rational(value) for value in data_file.read_column(path, column)]

    return read


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("0.25\n-1.5\n2", None),
        ("\ufeffnoise\r\n 0.25 \r\n\r\n−1.5\r\n2e0\r\n", None),
        ("name,noise\n#1,1/4\n#2,-1.5\n#3,2\n,\n", None),
        ("k,Gradient Noise\n1,0.25\n2,-1.5\n3,2", "gradient_noise"),
        ("Run of,2024\n\nk,noise\n-,mm\n1,0.25\n2,-1.5\n3,2", "noise"),
        ("k;noise\n1;0,25\n2;-1,5\n3;2", "noise"),
        ('k,noise\n1,"0,25"\n2,"-1,5"\n3,2', "noise"),
        ("k\tnoise\n1\t0.25\n2\t-1.5\n3\t2", "2"),
        ("# saved, 2024\n1  0.25\n2  -1.5\n3  2", "2"),
        (np.array([0.25, -1.5, 2], np.float32), None),
        (np.array([[1, 0.25], [2, -1.5], [3, 2]]), "2"),
    ],
)
def test_files_as_they_are_saved(read, content, column):
    assert read(content, column) == VALUES


def test_a_float_means_the_decimal_that_it_prints_as(read):
    assert read(np.array([0.1], np.float32)) == read("0.1") == [Fraction(1, 10)]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("", None, "no number"),
        ("noise\n", "noise", "no number"),
        ("k,noise\n1,2", None, "choose one of k, noise"),
        ("k,noise\n1,2", "nois", "did you mean 'noise'"),
        ("a,a\n1,2", "a", "two columns"),
        ("k,noise\n1,\n2,3", "noise", "line 2: the value is missing"),
        ("noise\nn/a\n1", None, "line 2: 'n/a'"),
        ("#DIV/0!\n1", None, "line 1: '#DIV/0!'"),
        ("noise\n1\nnan", None, "line 3: 'nan'"),
        ("k;noise\n1;1,234\n2;5", "noise", "line 2: '1,234'.* with a point"),
        ("0,25\n-1,5", None, "one number or two"),
        ("k,noise\n1,0,25", "noise", "more cells than the header"),
        (np.zeros((3, 2)), None, "choose a column from 1 to 2"),
        (np.array([{}]), None, "not a .npy file of numbers"),
        (np.array([1j]), None, "not a table of numbers"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, content, column, message):
    with pytest.raises(InputError, match=message):
        read(content, column)


@pytest.mark.parametrize("content", ["1\n2\n3", np.arange(3)])
def test_the_limit(read, monkeypatch, content):
    monkeypatch.setattr(data_file, "MAX_VALUES", 2)
    with pytest.raises(TooLargeError):
        read(content)


def test_data_on_the_command_line(command, tmp_path):
    (tmp_path / "d.csv").write_text("k,w\n1,1\n2,2\n3,6\n")
    words = ("fuzz", "d.csv", "--column", "w", "--json")
    assert command(*words, "--sigma", 9).status == 3
    centred = command(*words, "--centre", "--sigma", 2)
    assert (centred.status, centred.json["least_variance"]) == (1, "14/3")
    witness = "witnesses/assumption-3.variance.json"
    assert command("replay", witness, "d.csv", "--column", "w", "--centre").status == 0
    assert command(*words, "--median").json["least_variance"] == "2/9"
    np.save(tmp_path / "d.npy", [1, np.nan])
    assert "value 2 is nan" in command("fuzz", "d.npy").err


@pytest.mark.parametrize("column", [None, "noise", "2"])
def test_a_value_missing_from_the_first_row_is_not_skipped(tmp_path, column):
    (path := tmp_path / "noise.csv").write_text("name,noise\na,NA\nb,1\nc,4\n")
    with pytest.raises(InputError, match="line 2: 'NA'"):
        data_file.read_column(path, column)


def test_the_header_of_an_unnamed_pandas_series_is_no_value(tmp_path):
    (path := tmp_path / "noise.csv").write_text(",0\n0,0.5\n1,-0.5\n")
    assert data_file.read_column(path, "2") == ["0.5", "-0.5"]
