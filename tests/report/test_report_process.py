import multiprocessing

import numpy as np
import pytest
import xarray as xr

import biodist
from biodist.engine import report_process
from biodist.report.contents import DatasetSummary, MethodResult, ReportContents
from biodist.report.looks import Look


def contents(**more):
    labels = {"probe_identity": ("probe", list("abcde")), "user_identity": ("user", list("abcde"))}
    rates = biodist.evaluate(xr.DataArray(np.random.default_rng(0).random((5, 5)), labels, ("probe", "user")))
    return ReportContents([DatasetSummary("d")], [MethodResult("d", "mine", rates)], **more)


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_its_report_is_that_of_the_run_itself_which_stands_in_if_it_is_killed(tmp_path):
    others, calls = set(multiprocessing.active_children()), []

    def here(function, *arguments):
        calls.append(function(*arguments))

    with report_process.standing_by(cores=2):
        report_process.write(contents(), tmp_path / "forked", here)
        with pytest.raises(biodist.BiodistError, match="finds no font 'Nil'"):
            report_process.write(contents(looks={"": Look(font="Nil")}), tmp_path / "refused", here)
        assert not calls
        (process,) = set(multiprocessing.active_children()) - others
        process.kill()
        report_process.write(contents(), tmp_path / "here", here)
    assert calls
    assert files(tmp_path / "forked") == files(tmp_path / "here")
    assert sum(path.suffix == ".pdf" for path in files(tmp_path / "here")) == 5
