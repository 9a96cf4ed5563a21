import numpy as np
import pytest

from biodist.data import blocks
from biodist.data.columnar import read_columns
from biodist.data.delimited import find_header
from biodist.errors import BiodistError

PLAIN = "name,x,y\n007,0.1,2\n7,-1e-3,nan\n007,0.30000000000000004,4\n"


@pytest.fixture(params=[5, 2**20])
def read(tmp_path, monkeypatch, request):
    monkeypatch.setattr(blocks, "_BLOCK", request.param)

    def read(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_columns(find_header(tmp_path / "t.csv", ["name"]), [1, 2])

    return read


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeffTitle\r\n\r\n" + PLAIN.replace("\n", "\r\n\r\n"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "   ", 2).replace(",", " \t ").replace("\n", " \n  ") + "# the end",
        PLAIN.replace(",", " , ").replace("007", ' "007"'),
        PLAIN.replace("\n", "\n,,\n"),
        PLAIN.replace("nan", ""),
        PLAIN.replace("\n7", "\nname,x,y\n7"),
        PLAIN.replace("\n", ',"two\nlines"\n').replace('"two\nlines"', "note", 1),
    ],
)
def test_ways_of_saving_give_the_same_columns(read, text):
    numbers, texts = read(text)
    np.testing.assert_array_equal(numbers, [[0.1, 2], [-1e-3, np.nan], [0.1 + 0.2, 4]])
    assert (texts[0].texts, texts[0].codes.tolist()) == (["007", "7"], [0, 1, 0])


@pytest.mark.parametrize(
    ("row", "message"), [("a,1", "2 fields"), ("a,1,2,3", "4 fields"), ("a,1_0,2", "'1_0' is not a number")]
)
def test_faults_give_the_line(read, row, message):
    with pytest.raises(BiodistError, match=f"t.csv, line 8: {message}"):
        read(f'{PLAIN}\n"two\nlines",1,2\n{row}\n')
