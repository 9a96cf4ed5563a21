import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biodist.data.protocols import pair_lists
from biodist.data.samples import Sample
from biodist.errors import BiodistError

# Without their extensions, two of these names are labels too.
SAMPLES = [Sample(f"{number}.jpg", str(number // 2)) for number in range(6)]
FORMS = ["{a}.jpg {b}.jpg", "{same} {a}.jpg {b}.jpg", "{a} {b} {same}", "{same},{a},{b},", '"{a}.jpg";{b}.jpg;{word}']
ODD_LINES = ["", "# {a}", "{a}.jpg", "{a}.jpg 9.jpg", "maybe {a} {b}", "1 0.jpg 5.jpg", *FORMS]


def outcome(path):
    try:
        return pair_lists.read_pairs(path, SAMPLES).tolist()
    except BiodistError as error:
        return str(error)


@settings(max_examples=150)
@given(
    form=st.sampled_from(FORMS),
    odd=st.none() | st.sampled_from(ODD_LINES),
    pairs=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2, max_size=5),
)
def test_columns_are_read_as_lines_are(tmp_path_factory, form, odd, pairs):
    forms = [odd if place == 1 and odd is not None else form for place in range(len(pairs))]
    lines = [
        own.format(a=a, b=b, same=int(a // 2 == b // 2), word=a // 2 == b // 2)
        for own, (a, b) in zip(forms, pairs, strict=True)
    ]
    (path := tmp_path_factory.getbasetemp() / "pairs.txt").write_text("\n".join(lines))
    by_columns = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pair_lists, "_by_columns", lambda *_: None)
        assert by_columns == outcome(path)


@pytest.mark.parametrize("text", ["Pairs\n1 0.jpg 1.jpg\r\n0 4.jpg 2.jpg\r\n", "2,3,target,\n4,2,nontarget,"])
def test_a_regular_list_is_not_read_by_line(tmp_path, monkeypatch, text):
    monkeypatch.delattr(pair_lists, "_by_lines")
    (path := tmp_path / "pairs.txt").write_text(text)
    assert np.array_equal(pair_lists.read_pairs(path, SAMPLES)[:, 1], [4, 2, 0])
