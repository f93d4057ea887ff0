import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.tables import TableError, number, read_table

COLUMNS = {name: name for name in ("name", "group", "km")}


def read(data):
    if isinstance(data, openpyxl.Workbook):
        data.save(file := io.BytesIO())
        return read_table(file.getvalue(), COLUMNS, ["name"], 100)
    return read_table(data.encode(), COLUMNS, ["name"], 100)


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@given(
    st.lists(st.tuples(*[st.text('ab ,;|\t"\n', min_size=1).map(lambda text: f"x{text}x")] * 2), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_a_spreadsheet_writes_is_read_back_with_its_row_numbers(rows, delimiter, line_end, quoting):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    writer.writerows([["A title"], ["Name", "Group\n(district)"], *rows])
    assert read(file.getvalue()).rows == [(n, {"name": a, "group": b}) for n, (a, b) in enumerate(rows, 3)]


@given(st.integers(-(10**10), 10**10), st.sampled_from([",.", ".,", " ,", "'.", "_.", "_,"]))
def test_a_number_with_two_decimals_is_read_under_any_convention(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks)).replace("_", "")
    assert number(text, "") == hundredths / 100


@pytest.mark.parametrize(
    ("text", "mark"),
    [("name,km\na,1.234", "."), ("name;km\na;km 1.234", ""), ("name;km\na;1,234\nb;1.200,5", ",")],
)
def test_the_decimal_mark_comes_from_numbers_that_leave_no_doubt(text, mark):
    assert read(text).decimal_mark(["km"]) == mark


def test_an_open_quote_in_an_ignored_column_does_not_swallow_the_rows_after_it():
    with pytest.raises(TableError, match="Row 2: Check the quotes"):
        read('name,km,note\na,1,"on the bridge\nb,2,\n')


def test_a_failed_formula_is_no_name_for_a_group():
    with pytest.raises(TableError, match="Row 2: The formula for group gave #N/A"):
        read("name,group\na,#N/A")


def test_a_cell_merged_down_several_rows_counts_for_each():
    book = workbook(["name", "group"], ["a", "north"], ["b"], ["c"])
    book.active.merge_cells("B2:B3")
    assert [cells.get("group") for _, cells in read(book).rows] == ["north", "north", None]


def test_a_second_sheet_of_rows_is_not_passed_over_unless_it_is_hidden():
    book = workbook(["name", "km"], ["a", 1])
    second = book.copy_worksheet(book.active)
    with pytest.raises(TableError, match="both hold a table"):
        read(book)
    second.sheet_state = "hidden"
    assert read(book).rows == [(2, {"name": "a", "km": 1})]
