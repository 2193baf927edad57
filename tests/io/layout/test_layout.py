"""Separators, headers, titles, units, totals and footnotes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabwash.core.errors import InputError
from tabwash.io.text.delimited import split_any, split_well_formed

PLAIN = "city,temp,count\nBerlin,12.5,100\nParis,-3.25,200\nRome,14.5,50\n"
TABLE = {"city": ["Berlin", "Paris", "Rome"], "temp": [12.5, -3.25, 14.5], "count": [100, 200, 50]}
HEAD, BODY = PLAIN.split("\n", 1)

SAME_TABLE = {
    "crlf": (PLAIN.replace("\n", "\r\n"), {}),
    "cr": (PLAIN.replace("\n", "\r"), {}),
    "doubled cr": (PLAIN.replace("\n", "\r\r\n"), {}),
    "mixed line ends": (PLAIN.replace("\n", "\r", 2), {}),
    "no last line end": (PLAIN.rstrip(), {}),
    "dos end mark": (PLAIN + "\x1a", {}),
    "blank lines at the end": (PLAIN + "\n\n", {}),
    "tabs": (PLAIN.replace(",", "\t"), {}),
    "bars": (PLAIN.replace(",", "|"), {}),
    "full-width commas": (PLAIN.replace(",", "，"), {}),
    "european": (PLAIN.replace(",", ";").replace(".", ","), {}),
    "declared separator": ("sep=;\n" + PLAIN.replace(",", ";"), {1: "empty row"}),
    "aligned": (PLAIN.replace(",", "    "), {}),
    "space after comma": (PLAIN.replace(",", ", "), {}),
    "space before quotes": ('"' + PLAIN.replace(",", '", "').replace("\n", '"\n"')[:-1], {}),
    "trailing separators": (PLAIN.replace("\n", ",,\n"), {}),
    "trailing separator on data only": (HEAD + "\n" + BODY.replace("\n", ",\n"), {}),
    "trailing separator on the header only": (HEAD + ",\n" + BODY, {}),
    "empty first column": ("".join(f",{line}\n" for line in PLAIN.splitlines()), {}),
    "padding": (PLAIN.replace("Paris", "Paris\0\0\0"), {}),
    "commented header": ("# " + PLAIN, {}),
    "title": ("Weather report\n\n" + PLAIN, {1: "title", 2: "empty row"}),
    "padded title": ("Weather report,,\n" + PLAIN, {1: "title"}),
    "title with commas": ("Weather, by city\n" + PLAIN, {1: "title"}),
    "comments": ("# made by, for, with\n# version 2\n" + PLAIN, {1: "title", 2: "title"}),
    "details": ("Station:,7\nExported,2024-01-01\n" + PLAIN, {1: "title", 2: "title"}),
    "padded details": ("Rows,3,\nVersion,2.1,\n" + PLAIN, {1: "title", 2: "title"}),
    "group names": (",Measured,\n" + PLAIN, {1: "title"}),
    "units": (f"{HEAD}\n,°C,pcs\n{BODY}", {2: "units"}),
    "bracketed units": (f"{HEAD}\n[-],[Celsius],[-]\n{BODY}", {2: "units"}),
    "empty rows": (PLAIN.replace("Paris", ",,\n  \nParis"), {3: "empty row", 4: "empty row"}),
    "restart": (PLAIN.replace("Paris", f"# restarted\n{HEAD}\nParis"), {3: "comment", 4: "repeated header"}),
    "total": (PLAIN + "Total,23.75,350\n", {5: "totals"}),
    "total of one column": (PLAIN + "Total,,350\n", {5: "totals"}),
    "total and mean": (PLAIN + "合计,,350\n平均值,7.9,117\n", {5: "totals", 6: "totals"}),
    "nameless total": (PLAIN + ",23.75,350\n", {5: "totals"}),
    "total on top": (f"{HEAD}\n全国,,350\n{BODY}", {2: "totals"}),
    "subtotal": (PLAIN.replace("Rome", "小计,9.25,300\nRome"), {4: "subtotal"}),
    "source": (PLAIN + "Source: the weather office, 2024", {5: "footnote"}),
    "padded notes": (PLAIN + "注：含估计数。,,\n其余为实测,,\n", {5: "footnote", 6: "footnote"}),
    "total and note": (PLAIN + "Total,,350\n\n* provisional\n", {5: "totals", 6: "empty row", 7: "footnote"}),
    "dated note": (PLAIN + "\nExported 01.05.2025\n", {5: "empty row", 6: "footnote"}),
    "no units": (f"{HEAD}\n,-,-\n{BODY}", {2: "units"}),
    "each line quoted": ("".join(f'"{line}"\n' for line in PLAIN.splitlines()), {}),
    "another table": (PLAIN + "\nland,area,rank\nPeru,1,2\n", {5: "empty row", 6: "another table", 7: "another table"}),
    "row count": (PLAIN + "(3 rows affected)\n", {5: "footnote"}),
    "code fence": ("```csv\n" + PLAIN + "```\n", {1: "title", 6: "footnote"}),
}


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_the_table_is_found_and_the_rest_is_listed(reading, variant):
    content, set_aside = SAME_TABLE[variant]
    found = reading(content)
    assert found.table.to_dict(as_series=False) == TABLE
    assert {aside.line: aside.why for aside in found.set_aside} == set_aside


@pytest.mark.parametrize(
    ("content", "names", "first_row", "height"),
    [
        ("1,2.5\n3,4.5\n", ["1", "2"], (1, 2.5), 2),
        ("1,2,3\n4,5,6\n7,8,10\n", ["1", "2", "3"], (1, 2, 3), 3),
        ("a,1.5\nb,2.5\n", ["1", "2"], ("a", 1.5), 2),
        ("1,5;2,5\n3,5;4,5\n", ["1", "2"], (1.5, 2.5), 2),
        ("red,small\nred,big\nblue,small\n", ["1", "2"], ("red", "small"), 3),
        ("colour,size\nred,big\nblue,small\n", ["colour", "size"], ("red", "big"), 2),
        ("a,a,,b\n1,2,3,4\n", ["a", "a_2", "3", "b"], (1, 2, 3, 4), 1),
        ("country,2019,2020,2021\nPeru,5,7,6\nChad,1,1,2\n", ["country", "2019", "2020", "2021"], ("Peru", 5, 7, 6), 2),
        ("country,2020\nPeru,5\nChad,1\n", ["country", "2020"], ("Peru", 5), 2),
        ("Peru,2019,2020\nChad,2001,2005\n", ["1", "2", "3"], ("Peru", 2019, 2020), 2),
        ("land,1/22/20,1/23/20\nPeru,5,7\nChad,1,1\n", ["land", "1/22/20", "1/23/20"], ("Peru", 5, 7), 2),
        ("0,1,2\n.5,.1,.9\n.2,.3,.1\n", ["0", "1", "2"], (0.5, 0.1, 0.9), 2),
        ("s,400,402,404,406\na,1,3,2,9\nb,2,1,5,5\n", ["s", "400", "402", "404", "406"], ("a", 1, 3, 2, 9), 2),
        ("site,Na,Nd\na,1.5,2\nb,2.5,3\n", ["site", "Na", "Nd"], ("a", 1.5, 2), 2),
        ("x,y,z\n1,2,4\n5,3,1\n", ["x", "y", "z"], (1, 2, 4), 2),
        (
            "地区,2022,,2023,\n,男,女,男,女\n北京,1,2,3,5\n上海,5,6,7,9\n",
            ["地区", "2022 男", "2022 女", "2023 男", "2023 女"],
            ("北京", 1, 2, 3, 5),
            2,
        ),
        ("region,people,\n,men,women\nA,1,2\nB,5,6\n", ["region", "men", "women"], ("A", 1, 2), 2),
        (
            "代码,开盘,收盘,成交\ncode,open,close,volume\nA,1,2,7\nB,5,6,3\n",
            ["代码", "开盘", "收盘", "成交"],
            ("A", 1, 2, 7),
            2,
        ),
        ('"net\nweight",b\n1,2\n', ["net weight", "b"], (1, 2), 1),
        ('"a"\t"b"\n"r1"\t1\t2\n"r2"\t3\t5\n', ["1", "a", "b"], ("r1", 1, 2), 2),
        ("Station,7\n\ndepth,temp\n1,5.5\n2,6.5\n", ["depth", "temp"], (1, 5.5), 2),
        ("Report,Lake\ndepth,temp\n1,5.5\n2,6.5\n", ["depth", "temp"], (1, 5.5), 2),
        ("name,score\nBob,absent\nAl,1\nCy,2\nDi,3\n", ["name", "score"], ("Bob", None), 4),
        ("site,pb,cd\nA,<0.5,未检出\nB,1.5,2\nC,2.5,1\n", ["site", "pb", "cd"], ("A", None, None), 3),
        ("a,b,c\n,,\nNA,NA,NA\n1,2,4\n5,3,1\n", ["a", "b", "c"], (None, None, None), 3),
        ("name\nJohn Smith\nJane Doe\n", ["name"], ("John Smith",), 2),
        ("name\nSmith, John\nPlato\nDoe\n", ["name"], ("Smith, John",), 3),
        ("temp\n12,5\n13,25\n", ["temp"], (12.5,), 2),
        ("5\n7\n", ["1"], (5,), 2),
        ("Lake log\ntemp\n5\n7\n", ["temp"], (5,), 2),
        ('size,name\n1,5" disk\n2,"Big" Joe\n', ["size", "name"], (1, '5" disk'), 2),
        ("a,tags\n1,x;y\n2,x;z\n3,y;z\n", ["a", "tags"], (1, "x;y"), 3),
        ("a;note\n1;x, y, z\n2;x, y, w\n", ["a", "note"], (1, "x, y, z"), 2),
    ],
)
def test_names_and_rows(reading, content, names, first_row, height):
    table = reading(content).table
    assert (table.columns, table.row(0), table.height) == (names, first_row, height)


@pytest.mark.parametrize(
    "last_row",
    [
        "Total,3.5,70",
        "Average,3.5,70",
        "Oslo,,",
        "Note 10,1.5,3",
        "New York,,",
        "The Lord of the Rings: Return,,",
        ",3.5,70",
        "#7,1.5,2",
        "All Saints,1,2",
    ],
)
def test_a_last_row_that_only_resembles_a_total_or_a_note_stays(reading, last_row):
    found = reading(PLAIN + last_row + "\n")
    assert (found.table.height, found.set_aside) == (4, [])


def test_total_as_a_level_stays(reading):
    assert reading("sex,n\nM,1\nF,2\nTotal,3\nM,2\nF,2\nTotal,4\n").table.height == 6


def test_a_blank_in_one_column_is_a_gap(reading):
    found = reading("x\n1\n\n3\n\n\n")
    assert (found.table["x"].to_list(), found.lines.tolist()) == ([1, None, 3], [2, 3, 4])


def test_lines_count_those_inside_cells(reading):
    found = reading('Title\na,b\n1,"x\ny"\n\n2,z\n')
    assert (found.table.rows(), found.lines.tolist()) == ([(1, "x\ny"), (2, "z")], [3, 6])


def test_a_logger_file_with_spaces(reading):
    found = reading("#YY  MM DD hh mm WSPD\n#yr  mo dy hr mn m/s\n2024 01 01 00 00  5.1\n2024 01 01 00 10  5.3\n")
    assert (found.profile.time, found.units["WSPD"]) == (["YY", "MM", "DD", "hh", "mm"], "m/s")


@pytest.mark.parametrize("names", [["stamp"], ["date", "time"]])
def test_a_date_and_its_time_between_spaces(reading, names):
    found = reading(" ".join(names) + " t h\n2024-01-01 10:00:00 5.1 40\n2024-01-01 10:10:00 5.3 41\n")
    assert (found.profile.time, found.table["h"].to_list()) == (names, [40, 41])


def test_the_header_of_a_pandas_frame_with_two_levels(reading):
    found = reading("Price,Close,High\nTicker,ACME,ACME\nDate,,\n2024-03-01,1.5,2\n2024-03-02,2.5,3\n")
    assert (found.table.columns, found.lines.tolist()) == (["Date", "Close", "High"], [4, 5])


def test_a_small_table_of_details_above_the_real_one(reading):
    days = "".join(f"2024-01-{day:02},{day}.5\n" for day in range(1, 9))
    assert reading("lat,lon,zone\n52.5,13.4,GMT\n\ntime,temp\n" + days).table.shape == (8, 2)


def test_the_header_can_be_named(reading):
    assert reading("5,6\n1,2\n", header=1).table.columns == ["5", "6"]
    assert reading("a,b\nc,d\ne,f\n", header=2).table.rows() == [("e", "f")]
    assert reading("a,b\nc,d\n", header=0).table.rows() == [("a", "b"), ("c", "d")]
    assert reading("a:b\n1:2\n", separator=":").table.rows() == [(1, 2)]
    with pytest.raises(InputError, match="Line 9 holds no column names"):
        reading(PLAIN, header=9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \n\n", "is empty"),
        (",,\n,,\n", "is empty"),
        ("^x$\n1\n", "takes as a pattern"),
        (HEAD + "\n", "no data rows"),
        (PLAIN + "Oslo,1", "truncated: its last line 5 has 2 fields, not 3"),
        (PLAIN + "Osl", "truncated: its last line 5"),
        (PLAIN + 'Oslo,1,"2', "truncated.*line 5"),
        (PLAIN.replace("Paris", '"Paris'), "never closed, on line 3"),
        (PLAIN.replace(",200", ""), "ragged: line 3 has 2 fields, not 3"),
        (PLAIN.replace(",200", ",200,7"), "ragged: line 3 has 4 fields, not 3"),
        (PLAIN + "Oslo,1,2,3\n", "ragged: line 5"),
        (PLAIN + "\nland,area,rank\n" + BODY, "Another table starts on line 6"),
        (PLAIN + "Oslo\n", "ragged: line 5"),
        (PLAIN.replace(".", ","), "ragged: line 2 has 4 fields, not 3"),
        ("a,b,c\n1,2,\n4,5\n6,7\n8,9,1\n", "ragged: line 3"),
        ("a,b,c,d\nx,1,2,late\ny,3,4\nz,5,6\nw,7", "truncated: its last line 5"),
        ("a,b,c\nx,1,p\n2,q\n3,r\ny,4,s\nz,5,t\n", "ragged: line 3"),
        ("n,note,m\n1,a,2\n2,broken\nline,3\n3,b,4\n4,c,5\n", "ragged: line 3"),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", "ragged: line 2"),
        ("a,b,c\n1,2\n", "ragged: line 2"),
        ("a,b\n1,2\n3,4,5\n6\n", "ragged: line 3"),
        ("1,2\n3,4,5\n6,7,8\n", "ragged"),
        ("a,b,c\nx,y\np,q,r\ns,t,u\n", "ragged: line 2"),
        ("a,b\nx,y,z\np,q,r\n", "ragged: line 2"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(reading, content, message):
    with pytest.raises(InputError, match=f"^data.csv: .*{message}"):
        reading(content)


@given(st.lists(st.lists(st.text('a1 ,"\né', max_size=4), min_size=1, max_size=4), min_size=1, max_size=5))
def test_the_quick_split_equals_the_csv_module(rows):
    def quoted(cell):
        return '"' + cell.replace('"', '""') + '"' if set(cell) & set(',"\n') else cell

    text = "".join(",".join(map(quoted, row)) + "\r\n" for row in rows)
    quick, slow = split_well_formed(text.encode(), ","), split_any(text.encode(), ",")
    assert quick[0].rows() == slow[0].rows()
    assert (quick[1].tolist(), quick[2].tolist()) == (slow[1].tolist(), slow[2].tolist())


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (
            "n,age,note\na,20,late\nb,21\nc,22\nd,23",
            [("a", 20, "late"), ("b", 21, None), ("c", 22, None), ("d", 23, None)],
        ),
        ("Title\n\nn,age,note\na,20\nb,21,late\nc,22,ill\n", [("a", 20, None), ("b", 21, "late"), ("c", 22, "ill")]),
        ("a,b,c\n1,2,3\n4,5\n6,7\n", [(1, 2, 3), (4, 5, None), (6, 7, None)]),
        ('p,sum,ccy\na,"-1,200.00"\t,HKD\nb,"3.00"\t,HKD\n', [("a", -1200, "HKD"), ("b", 3, "HKD")]),
        ('"item","n"\n"Pipe 12\\"","10"\n"\\"A\\", b\\\\","11"\n', [('Pipe 12"', 10), ('"A", b\\', 11)]),
        ('"path","n"\n"C:\\","10"\n"D:\\","11"\n', [("C:\\", 10), ("D:\\", 11)]),
        ('"kg","n"\n"1",11.9,4\n"2",12.1,5\n', [(1, 11.9, 4), (2, 12.1, 5)]),
    ],
)
def test_what_other_programs_write_is_read(reading, content, rows):
    assert reading(content).table.rows() == rows


def test_a_surveys_second_header_is_no_respondent(reading):
    answers = "".join(
        f"{70 + n},{'Yes' if n % 2 else 'No'},{'Bus' * (n % 2)},{'Tram' * (n % 3 == 0)}\n" for n in range(8)
    )
    found = reading("ID,Do you cycle?,Rides,\n,Response,Bus,Tram\n" + answers)
    assert (found.table.columns, found.table.height) == (["ID", "Do you cycle?", "Rides Bus", "Rides Tram"], 8)
    assert reading("ID,Do you cycle?,Bus,Tram\n,Yes,Bus,\n" + answers).table.height == 9


def test_a_label_that_sums_nothing_is_no_subtotal(reading):
    bills = "".join(f"{n},Subtotal,{20 + n}\n{n},Tax,{n}.5\n{n},Tip,3\n" for n in range(1, 11))
    assert reading("bill,line,amount\n" + bills).table.height == 30
