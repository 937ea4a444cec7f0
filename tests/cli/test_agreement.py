import numpy as np
import pandas as pd
import pytest

import irframe
from irframe.cli.readers import Reading
from irframe.cli.readers.reference import read_reference
from tests.cli.test_tables import csv, rows_of, write


def paid(rows):
    return rows["age"] + 100 * (rows["job"] == "nurse")


@pytest.fixture
def staff(cli):
    return pd.DataFrame({"age": [30, 40, 50, 60], "job": ["clerk", "nurse"] * 2, "years": [1, 2, 3, 5]})


@pytest.mark.parametrize("rows", [1, 4], ids=["the rows lack the category that counts", "they have it"])
@pytest.mark.parametrize("case", [str.upper, str.title])
def test_data_in_a_case_that_the_function_does_not_know_is_refused(staff, case, rows):
    data = write("data.csv", csv(staff.assign(job=staff["job"].map(case))))
    path = write("rows.csv", csv(staff.head(rows)))
    with pytest.raises(irframe.IrframeError, match=f"knows 'nurse', and not '{case('nurse')}'"):
        read_reference(data, paid, Reading(), path)
    assert read_reference(data, paid, Reading(verbatim=["job"]), path)["job"][0] == case("clerk")


def test_rows_in_another_case_and_order_reach_a_function_as_clean_ones_do(staff, capsys):
    path = write("rows.csv", csv(staff.assign(job=staff["job"].str.upper()).iloc[:, ::-1]))
    data = read_reference(write("data.csv", csv(staff)), paid, Reading(), path)
    pd.testing.assert_frame_equal(pd.DataFrame(rows_of(path, data)), staff)
    assert not capsys.readouterr().err


def test_a_disagreement_that_the_function_cannot_settle_is_told(staff, capsys):
    data = write("data.csv", csv(staff))
    path = write("rows.csv", csv(staff.assign(job=staff["job"] + " ")))
    read_reference(data, lambda rows: rows["job"].str.len(), Reading(), path)
    assert "tells them apart. It gets those of --data" in capsys.readouterr().err


def test_a_column_that_is_empty_in_the_data_is_named_as_the_cause(staff):
    (failure,) = rows_of(write("t.csv", csv(staff.head(1))), staff.assign(job=np.nan))
    assert "'job', which is empty in --data" in failure.message
