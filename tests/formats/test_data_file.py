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
        ("# k noise\n1 2.5e-01\n2 -1.5e+00\n3 2e+00\n# the end", "noise"),
        ("# Run 7\n# k noise\n1,0.25\n2,-1.5\n3,2", "noise"),
        ("# layer 1\n0.25\n-1.5\n2", "layer 1"),
        ("layer 1\n0.25\n-1.5\n2", "layer 1"),
        ("layer 1\n0.25\n-1.5\n2", None),
        ("Wall time   noise   loss\n1   0.25   3\n2   -1.5   3\n3   2   3", "noise"),
        ("Wall time   layer 1\n1   0.25\n2   -1.5\n3   2", "layer 1"),
        ("name  w  Wall time\nrun 1  0.25  5\nrun 2  -1.5  6\nrun 3  2  7", "w"),
        ("   noise  Wall time\n0   0.25   7\n1   -1.5   8\n2      2   9", "noise"),
        ('"Step","w","v"\n"0","","1"\n"0","0.25",""\n"1","-1.5",""\n"2","2",""', "w"),
        ("epoch,step,w\n,0,\n0,0,0.25\n0,1,-1.5\n,2,\n1,2,2", "w"),
        ("Wall time,Step,Value\n1.7e9,0,0.25\n1.7e9,1,-1.5\n1.7e9,2,2", "value"),
        ("sep=;\n1;0,25\n2;-1,5\n3;2", "2"),
        ("sep=;\n0,25\n-1,5\n2", None),
        ("noise\n0,25\n-1,5\n2", "noise"),
        (",noise\n0,0.25\n1,-1.5\n2,2", None),
        (",0,1\n0,7,0.25\n1,7,-1.5\n2,7,2", "name:1"),
        (",0,1\n0,0.25,7\n1,-1.5,7\n2,2,7", "position:2"),
        ("0,1\n7.5,0.25\n7.5,-1.5\n7.5,2", "name:1"),
        ("step,2023,2024\n0,7,0.25\n1,7,-1.5\n2,7,2", "2024"),
        ("step,0.1,0.01\n0,7,0.25\n1,7,-1.5\n2,7,2", "3"),
        (",0.1,0.01\n0,7,0.25\n1,7,-1.5\n2,7,2", "0.01"),
        ("0.1,0.01\n7,0.25\n7,-1.5\n7,2", "0.01"),
        ("k,w\n1,0.25\n2,-1.5\n3,2\n\nTotal,0.75\nMean,0.25", "w"),
        ("w,day\n0.25,2024-01-01\n-1.5,2024-01-02\n2,2024-01-03\n0.75,Sum", "w"),
        ("k,w\n1,0.25\nk,w\n2,-1.5\n3,2", "w"),
        ("w,0.1\nk,w\n1,0.25\n2,-1.5\n3,2", "w"),
        ('w,note\n0.25,"two\nlines"\n-1.5,a\n2,b', "w"),
        ("W,w\n1,0.25\n2,-1.5\n3,2", "w"),
        ("k,w\r1,0.25\r2,-1.5\r3,2\r", "w"),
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
        ("k,noise,x\n1,,1\n2,,3", "noise", "no number in column 2"),
        ("0,1\n5.5,0.5\n5.5,1.5", "2", "line 1: '0,1' may be a header or data"),
        ("0,1\n5,2\n3,1", "2", "may be a header or data"),
        ("0\n0.5\n1.5", None, "may be a header or data"),
        ("0\n1\n-1\n1", None, "line 1: '0' may be a header or data.*name:0"),
        ("0.1,0.01\n.4173,.2291\n-.9012,.7736\n.3358,-.1204", "2", "header or data.*name:0.01"),
        ("1e-3\n0.4173\n-0.9012\n0.3358", None, "may be a header or data"),
        ("w\n3\n5\n4\n12", None, "line 5.*12 is the sum"),
        ("w\n1.3\n2.3\n3.3\n4.3\n11.4", None, "11.4 is the sum"),
        ("w\n3\n5\n4\n8\n20\n5", None, "line 6.*20 is the sum"),
        ("w\n1\n-1\n-1\n1\n1\n\n0.98", None, "line 8.*a blank line sets it apart"),
        ("2023,2024\n5.5,0.5\n5.5,1.5", "2", "name:2024"),
        (",0,1\n0,5.5,0.5\n1,5.5,1.5", "1", "name:1 or position:1"),
        ("step,1,2\n0,5.5,0.5\n1,5.5,1.5", "2", "name:2 or position:2"),
        ("1,288\n950\n2,100", "1", "one number or two"),
        ("1 288\n2 100", "1", "one number or two"),
        ("noise\n950\n1,288", None, "more cells than the header"),
        ("noise\n1,288\n950", "noise", "decimals or thousands"),
        ("1,950\n2,1,288\n3,7", "2", "line 2: '2,1,288' has more cells"),
        ("k,w\n1,2\n2,3\n3,4\nSumme,9", "w", "line 5: 'Summe,9' may be a summary"),
        ("k,w\n1,2\n2,3\n,5", "w", "line 4: ',5' may be a summary"),
        ("name,w\na,2\nb,3\nTotal,5", "w", "may be a summary"),
        ("w\n1.25\n-3.5\n4.125\n2.5\n0.75\n5.125", None, "5.125 is the sum"),
        ("k,w\n1,1.25\n2,-3.5\n3,4.125\n4,2.5\n5,0.75\n3,1.025", "w", "is the mean"),
        ("Wall time noise loss\n1 0.5 3\n2 0.5 3", "noise", "fewer cells than the header"),
        ("a  b  c\n1  2  3\n1     3", "b", "line 3.*fewer cells"),
        ("1,2.5\n2,3.5", "noise", "no header"),
        ("k noise\n1 0,25\n2 -1,5\n3 2,0", "2", "separator is unclear"),
        ('w,note\n1.5,a\n2.5,"open\n3.5,b', "w", "line 3: not valid CSV"),
        ("w\n~0.5\n1.5", "w", "line 2"),
        ("PK\x03\x04\0\0\0\x01 1", None, "not text"),
        ("a,b\n1,2", "3", "from 1 to 2"),
        ("noise\nn/a\n1", None, "line 2: 'n/a'"),
        ("#DIV/0!\n1", None, "line 1: '#DIV/0!'"),
        ("noise\n1\nnan", None, "line 3: 'nan'"),
        ("k;noise\n1;1,234\n2;5", "noise", "line 2: the comma in '1,234'.* with a point"),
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["écart", "Größe (µm)", "w – 1 °C"])
def test_encodings(tmp_path, encoding, name):
    (path := tmp_path / "noise.csv").write_text(f"k\t{name}\n1\t0.5\n2\t-0.5\n", encoding)
    assert data_file.read_column(path, name) == ["0.5", "-0.5"]


@pytest.mark.parametrize(
    "content", ['k,w\n1,"1,288.5"\n2,"-2,000"', "k;w\n1;1.288,5\n2;-2.000", "w\n1,288.5\n-2,000"]
)
def test_marks_for_thousands(read, content):
    assert read(content, "w") == [Fraction("1288.5"), -2000]


@pytest.mark.parametrize("content", ["0,1\n1,-1\n2,1", "1\n-1\n1", "k,w\n0,1\n1,-1\n2,1"])
def test_whole_numbers_are_no_header(read, content):
    assert read(content, "2" if "," in content else None) == [1, -1, 1]


@pytest.mark.parametrize(
    "column",
    [
        "0 1 0 -1",
        "0.0 0.4173 -0.9012 0.3358",
        "0.1000 0.4173 -0.9012 0.3358",
        "1 -1 1 -1 1 1 -1",
        "3 5 4 13",
        "1 2 3 4 5 6 7 8",
    ],
)
def test_values_that_only_resemble_a_header_or_a_total_are_read(read, column):
    assert read("\n".join(column.split())) == list(map(Fraction, column.split()))


def test_what_is_skipped_is_said(command, tmp_path):
    (tmp_path / "d.csv").write_text("k,w\n1,1\n2,\n3,-1\n4,\nTotal,0\n")
    said = command("fuzz", "d.csv", "--column", "w").err
    assert "lines 2 to 4; skipped 2 empty cells; skipped the row 'Total' on line 6" in said


@pytest.mark.parametrize("name", ["σ²", "∇f − g", "€", "шум"])
def test_utf_8_is_never_taken_for_another_encoding(read, name):
    assert read(f"k,{name}\n1,0.25\n2,-1.5\n3,2", name) == VALUES
