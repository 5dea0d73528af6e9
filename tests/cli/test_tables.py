"""Tables as people save them give the clean file's result, or a message that names the cause."""

import gzip
import json

import pytest

CLEAN = "id,x,y,a,885.55\ns1,1,2,1.5,1200\ns2,2,2,,0.25\ns3,3,1,-4.125,7\n"


@pytest.fixture
def info(cofactor, tmp_path):
    def run(content, *options, status=0, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        done = cofactor("info", name, "--json", *options, status=status)
        return done.stderr if status else json.loads(done.stdout)

    return run


def test_clean_table(info):
    facts = info(CLEAN)
    assert (facts["observations"], facts["features"], facts["missing"]) == (3, 2, 1)
    assert facts["sum"] == 1204.625
    assert facts["first_features"] == ["a", "885.55"]
    assert facts["first_ids"] == ["s1", "s2", "s3"]
    assert facts["coordinates"] == {"x": [1, 3], "y": [1, 2]}


SAME = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": b"".join(
        gzip.compress(f"{part}\n".encode()) for part in CLEAN.split("\n", 1)
    ),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "blanks": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("0.25", '"0,25"')
    .replace("-4.125", '"-4,125"'),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "padding": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": "Kidney, day 3\n\nOperator,AB,,,\n" + CLEAN,
    "comments": '# Exported with "SCiLS; Lab\n#\n' + CLEAN.replace("s2", "# checked\ns2"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "short header": CLEAN.replace("id,", ""),
    "empty corner": CLEAN.replace("id,", ","),
    "pandas index": ",id,x,y,a,885.55\n0,s1,1,2,1.5,1200\n1,s2,2,2,,.25\n2,s3,3,1,-4.125,7\n",
    "units": CLEAN.replace("id,x,y", "ID,X (µm),Y [µm]"),
    "exponents": CLEAN.replace("1200", "1.2E+03").replace("0.25", "+25e-2"),
    "typeset numbers": CLEAN.replace("1200", "1\u00a0200").replace("-", "\u2212"),
    "thousands": CLEAN.replace("1200", '"1,200.0"'),
    **{word: CLEAN.replace(",,", f",{word},") for word in ["NA", "nan", "#N/A", "n.d.", "-"]},
}


@pytest.mark.parametrize("variant", SAME)
def test_same_result(info, variant):
    assert info(SAME[variant]) == info(CLEAN)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN.encode("utf-16"), ["--encoding", "UTF-16"]),
        (CLEAN.replace("1200", '"1,200"'), ["--decimal", "point"]),
        ("f,s1,s2,s3\nx,1,2,3\na,1.5,,-4.125\ny,2,2,1\n885.55,1200,0.25,7\n", ["--transpose"]),
        (CLEAN.replace("\n", ",u,v\n"), ["--drop", "u,v"]),
    ],
)
def test_same_result_with_an_option(info, content, options):
    assert info(content, *options) == info(CLEAN)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["is empty"]),
        ("x,y,a\n", ["no data"]),
        (CLEAN.replace("0.25", "high"), ["line 3, column 5 ('885.55')", "'high' is not a number"]),
        ("a,b\n1,2\n3,4\n5x,6\n", ["line 4, column 1", "'5x'"]),
        (CLEAN.replace("0.25", "-Inf"), ["line 3, column 5", "infinite"]),
        (CLEAN.replace("0.25", "1e999"), ["line 3, column 5", "infinite"]),
        (CLEAN.replace(",0.25", ""), ["line 3 has 4 cells", "has 5"]),
        (CLEAN.replace("0.25", "0,25"), ["line 3 has 6 cells"]),
        (CLEAN.replace("1200", "12,5"), ["line 2 has 6 cells"]),
        (CLEAN.replace("s2,2", "s2,"), ["line 3, column 2", "coordinates"]),
        (CLEAN.replace("s2", '"s2'), ["line 3", "never closed"]),
        (CLEAN.replace("1200", '"1,200"'), ["1,200", "--decimal"]),
        ("a;b\n1.200;3\n5;17\n", ["1.200", "--decimal"]),
        (CLEAN + "Total,,,2,1207\n", ["line 5", "summary"]),
        ("1.5,0.2,3\n4,5,6\n", ["--header yes"]),
        ("sample,label\na,1\nb,2\n", ["labels file"]),
        (CLEAN.replace("s1", "é").encode("latin-1"), ["line 2", "--encoding"]),
        (CLEAN.encode("utf-16"), ["--encoding"]),
        (gzip.compress(CLEAN.encode())[:-12], ["cut short"]),
        (b"PK\x03\x04" + bytes(40), ["spreadsheet", "CSV"]),
    ],
)
def test_refusals(info, content, words):
    message = info(content, status=1)
    assert all(word in message for word in ["t.csv", *words]), message


def test_header_of_numbers(info):
    table = "1.5,0.2,3\n4,5,6\n"
    assert info(table, "--header", "yes")["first_features"] == ["1.5", "0.2", "3"]
    assert info(table, "--header", "no")["observations"] == 2
    assert info("# x,y,a\n1,2,3\n2,1,4\n")["first_features"] == ["a"]


def test_ids_are_text_and_counters_are_no_features(info):
    facts = info("code,n,a,a\n" + "".join(f"00{i},{i},5,{i * i}\n" for i in range(1, 7)))
    assert facts["first_ids"][:2] == ["001", "002"]
    assert facts["first_features"] == ["a", "a.1"]
    assert facts["sum"] == 30 + 91


def test_a_measurement_may_have_the_name_of_an_id(info):
    facts = info("id,a,index,cell\ns1,1,0.5,3\ns2,2,0.7,9\ns3,4,0.1,2\n")
    assert facts["first_features"] == ["a", "index"]


def test_a_row_of_dashes_is_no_observation(info):
    assert info("id,a,b\n,-,-\ns,1,2\nt,-,-\n")["first_ids"] == ["s", "t"]


def test_a_spreadsheet_error_is_no_comment(info):
    assert info("a\n1\n#N/A\n# note\n3\n")["observations"] == 3
    assert "line 3" in info("a\n1\n#DIV/0!\n3\n", status=1)


def test_escaped_names_come_back(info):
    assert info("id,'=cmd,'a\ns,1,2\n")["first_features"] == ["=cmd", "'a"]


def test_title_above_a_column_of_labels(cofactor, tmp_path):
    (tmp_path / "t.csv").write_text("x,y,a,b\n1,1,9,1\n2,1,8,1\n3,1,1,9\n4,1,1,8\n")
    (tmp_path / "l.csv").write_text("Slide 4\nlabel\nin\nin\nout\nout\n")
    cofactor("cocluster", "t.csv", "--method=kmeans", "--segments=2", "--modules=2", "-o", "fit")
    assert json.loads(cofactor("score", "fit", "--labels", "l.csv", "--json").stdout)["ari"] == 1


def test_separate_coordinates(info, tmp_path):
    (tmp_path / "c.csv").write_text("id,x,y,slide\nq,9,9,B\nb,5,6,B\na,1,2,A\n")
    facts = info("id,f\na,1\nb,2\n", "--coords", "c.csv", "--section-column", "slide")
    assert facts["coordinates"] == {"x": [1, 5], "y": [2, 6]}
    assert facts["first_sections"] == ["A", "B"]
    assert "first 'c'" in info("id,f\na,1\nc,2\n", "--coords", "c.csv", status=1)
    assert "share no ids" in info("id,f\nu,1\n", "--coords", "c.csv", status=1)
    assert "'a' is repeated, in lines 2 and 3" in info(
        "id,f\na,1\na,2\n", "--coords", "c.csv", status=1
    )


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("spatial/mouse_bladder.csv.gz", (34840, 79)),
        ("spatial/dlpfc_151510.csv.gz", (4634, 500)),
        ("multiview/scmt/met_promoters.csv.gz", (83, 5000)),
        ("multiview/signature915/925L.csv", (915, 16)),
        ("multiview/cll_partial/drugs.csv", (200, 310)),
    ],
)
def test_real_tables(cofactor, data, name, shape):
    facts = json.loads(cofactor("info", data / name, "--json").stdout)
    assert (facts["observations"], facts["features"]) == shape
