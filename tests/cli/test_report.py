"""The page in a real browser, and the figure files, against the tables of the result."""

import base64
import csv
import io
import json
import shlex
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import PROGRAM, Browser
from imzml_writer import write_imzml
from PIL import Image

HOSTILE = [
    "</script><script>window.hit=1</script>",
    "<img src=x onerror=window.hit=1>",
    "\"><svg/onload='window.hit=1'>",
    "]]> <!-- &amp; %s%d \x01\uffff",
]
SVG, XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"
CLOSING = ["command", "settings", "warnings", "methods"]
MAP = "[data-map=segments] use"
TIP = "!document.querySelector('#tip').hidden && document.querySelector('#tip').textContent"


@pytest.fixture(scope="module")
def chromium():
    if not PROGRAM:
        pytest.skip("Chromium is not installed")
    started = Browser()
    yield started
    started.close()


@pytest.fixture
def browser(chromium):
    """After each test: no error, no request but for the page itself, and no planted script ran."""
    yield chromium
    assert chromium.run("window.hit") is None
    assert chromium.errors == []
    assert len(chromium.requests) == 1 and chromium.requests[0].startswith("file:")


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def grid(width, height):
    return np.array([(x, y) for y in range(height) for x in range(width)], float)


def tissue(places, features=12):
    """Three upright bands of unequal width, each with its own raised features."""
    across = (places[:, 0] - places[:, 0].min()) / np.ptp(places[:, 0])
    band = np.digitize(across, [0.45, 0.78])
    raised = band[:, None] == np.arange(features) % 3
    return np.random.default_rng(0).poisson(20 + 60 * raised)


def write_tissue(path, places, names=None):
    names = names or [f"f{j}" for j in range(12)]
    rows = zip(places.tolist(), tissue(places, len(names)).tolist(), strict=True)
    write(path, [*"xyz"[: places.shape[1]], *names], [place + values for place, values in rows])


def segment(cofactor, tmp_path, places, *options):
    write_tissue(tmp_path / "tissue.csv", places)
    cofactor("cocluster", "tissue.csv", "--segments", 3, "--modules", 3, "-o", "out", *options)
    return tmp_path / "out"


def sections(browser):
    return browser.run("[...document.querySelectorAll('section[id]')].map(each => each.id)")


def values(browser, selector, expression):
    found = f"[...document.querySelectorAll({json.dumps(selector)})]"
    return browser.run(f"{found}.map(each => {expression})")


def pictures(path):
    """The images inside a figure file, in their order."""
    links = (image.get(XLINK + "href") for image in ElementTree.parse(path).iter(SVG + "image"))
    return [Image.open(io.BytesIO(base64.b64decode(link.split(",")[1]))) for link in links]


def check_page(browser, out, expected):
    """The page has these figures, each also as a whole file, and fits a phone."""
    summary = json.loads((out / "summary.json").read_text())
    assert sorted(summary["files"]) == sorted(path.name for path in out.iterdir())
    files = [f"{name}.svg" for name in expected.split()]
    assert sorted(path.name for path in out.glob("*.svg")) == sorted(files)
    for name in files:
        root = ElementTree.parse(out / name).getroot()
        defined = {f"#{element.get('id')}" for element in root.iter()}
        assert {use.get(XLINK + "href") for use in root.iter(SVG + "use")} <= defined
    browser.open(out / "report.html", width=375)
    assert sections(browser) == files + CLOSING
    assert browser.run("document.documentElement.scrollWidth") == 375
    assert "n/a" not in "".join(values(browser, "svg text", "each.textContent"))
    assert len(values(browser, "#methods li", "1")) > 0 or summary["kind"] == "project"


LAYOUTS = {
    "square": grid(30, 20) * [2.5, 5] + [100, -7.25],
    "hexagonal": np.array([(100 * x + 50 * (y % 2), 86.6 * y) for x, y in grid(24, 20)]),
    "scattered": np.random.default_rng(1).uniform(0, 1000, (600, 2)).round(3),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_maps_have_no_gaps_and_pointing_names_the_pixel(cofactor, tmp_path, browser, layout):
    places = LAYOUTS[layout]
    out = segment(cofactor, tmp_path, places)
    for image in pictures(out / "segments.svg") + pictures(out / "modules.svg"):
        opacity = np.array(image.convert("RGBA"))[..., 3]
        rows, columns = np.array(opacity.shape) // 10
        assert opacity[rows:-rows, columns:-columns].all()
    pixels = {(float(row["x"]), float(row["y"])): row for row in read(out / "segments.csv")}
    browser.open(out / "report.html")
    for share in [(0.21, 0.32), (0.61, 0.83), (0.91, 0.17)]:
        browser.point("h1")
        browser.point(MAP, *share)
        what, where = browser.wait_for(TIP).split("\n")
        place = tuple(float(part.split(" = ")[1]) for part in where.split(", "))
        assert np.allclose((place - places.min(0)) / np.ptp(places, axis=0), share, atol=0.05)
        name, confidence = what.split(", confidence ")
        assert name == f"Segment {pixels[place]['segment']}"
        assert abs(int(confidence[:-1]) - 100 * float(pixels[place]["confidence"])) <= 0.51


def test_pointing_names_the_section_the_plane_and_the_background(cofactor, tmp_path, browser):
    places = np.array([(x, y, z) for z in (0, 40) for x, y in grid(20, 20)])
    for name in ("left", "right"):
        write_tissue(tmp_path / f"{name}.csv", places)
    write(
        tmp_path / "mask.csv", [*"xyz", "mask"], [[*place, int(place[1] < 18)] for place in places]
    )
    masks = ["--mask", "mask.csv"] * 2
    cofactor("cocluster", "left.csv", "right.csv", *masks, "--segments", 3, "-o", "out")
    browser.open(tmp_path / "out" / "report.html")
    browser.point(MAP, 0.99, 0.99)
    assert browser.wait_for(TIP) == "Background\nright  z = 40\nx = 19, y = 19"


def test_choosing_a_segment_or_a_module_highlights_it(cofactor, tmp_path, browser):
    out = segment(cofactor, tmp_path, LAYOUTS["square"])
    check_page(browser, out, "segments confidence means modules markers blocks")
    browser.open(out / "report.html")

    def lit(figure, kind):
        selector = f"[id='{figure}.svg'] [data-{kind}]:not(.faded)"
        return set(values(browser, selector, f"each.dataset.{kind}"))

    def colours_on_map():
        places = [browser.point(MAP, across, 0.9) for across in (0.2, 0.6, 0.9)]
        shot = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
        return [shot.getpixel((int(place["x"]), int(place["y"]))) for place in places]

    before = colours_on_map()
    assert [f"rgb{colour}" for colour in before] == values(
        browser, "nav [data-s]", "each.style.backgroundColor"
    )
    assert set(before) < {
        colour for _, colour in Image.open(out / "segments.png").convert("RGB").getcolors()
    }
    browser.click(MAP, 0.6, 0.5)
    assert browser.wait_for("document.querySelectorAll('.veil').length") == 2 + 3
    after = colours_on_map()
    assert after[1] == before[1] and min(after[0] + after[2]) > 215
    for figure in ("segments", "means", "blocks", "markers"):
        assert lit(figure, "s") == {"2"}
    browser.click("nav [data-m='3']")
    for figure in ("means", "modules", "blocks"):
        assert lit(figure, "m") == {"3"}
    assert values(browser, "[aria-pressed=true]", "each.ariaLabel") == ["Segment 2", "Module 3"]
    browser.click("[id='means.svg'] [data-m='1'] [data-s='3']")
    assert (lit("blocks", "m"), lit("blocks", "s")) == ({"1"}, {"3"})
    mean = float(browser.wait_for(TIP).split(": ")[1].replace("−", "-"))
    assert mean == pytest.approx(float(read(out / "means.csv")[0]["segment3"]), rel=0.01)
    browser.call("Input.dispatchKeyEvent", type="keyDown", key="Escape")
    assert browser.wait_for("!document.querySelector('.faded, .veil')")


def test_images_show_the_data(cofactor, tmp_path):
    places = LAYOUTS["square"]
    out = segment(cofactor, tmp_path, places)
    counts = tissue(places)
    normalized = counts / counts.sum(1, keepdims=True) * np.median(counts.sum(1))
    roots = np.sqrt(normalized)
    scores = (roots - roots.mean(0)) / roots.std(0)
    modules = np.array([row["module"] for row in read(out / "modules.csv")])
    best = [row["feature"] for row in read(out / "markers.csv") if int(row["rank"]) <= 3]
    images = read(out / "images.csv")
    assert [row["feature"] for row in images] == ["", "", "", *best]
    drawn = pictures(out / "modules.svg") + pictures(out / "markers.svg")
    for row, picture in zip(images, drawn, strict=True):
        name, low, high = row["feature"], float(row["low"]), float(row["high"])
        truth = (
            normalized[:, int(name[1:])] if name else scores[:, modules == row["module"]].mean(1)
        )
        codes = np.frombuffer(row["levels"].lstrip("'").encode(), np.uint8)
        levels = low + (codes - ord("0")) / 63 * (high - low)
        assert np.abs(levels - truth.clip(low, high)).max() < (high - low) / 63
        assert np.array_equal(np.array(picture.resize((30, 20), Image.NEAREST)).ravel(), codes)


def test_a_large_image_is_thinned_and_stays_in_place(cofactor, tmp_path):
    cofactor("simulate", "tissue", "--pixels", 160000, "--features", 8, "-o", "big")
    counts = ["--segments", 3, "--modules", 2, "--starts", 1]
    cofactor("cocluster", "big/data.csv", "--method", "kmeans", *counts, "-o", "out")
    out = tmp_path / "out"
    csv.field_size_limit(1 << 20)
    images = read(out / "images.csv")
    assert 40000 < len(images[0]["levels"]) <= 2**17
    shown = np.array(pictures(out / "modules.svg")[0])
    labels = np.array(pictures(out / "segments.svg")[0].resize(shown.shape[::-1], Image.NEAREST))
    low, high = float(images[0]["low"]), float(images[0]["high"])
    for number in (1, 2, 3):
        mean = low + (shown[labels == number].mean() - ord("0")) / 63 * (high - low)
        assert mean == pytest.approx(float(read(out / "means.csv")[0][f"segment{number}"]), abs=0.2)


@pytest.mark.parametrize("profile", [False, True])
def test_spectra_get_their_mean_and_peaks(cofactor, tmp_path, browser, profile):
    places, peaks = grid(12, 12) + 1, 200.0 + 25 * np.arange(6)
    masses = np.arange(180, 350, 0.02) if profile else peaks
    shapes = np.exp(-(((masses - peaks[:, None]) / 0.08) ** 2) / 2)
    noise = np.random.default_rng(0).uniform(0, 0.1 * profile, (len(places), len(masses)))
    spectra = (tissue(places, 6) @ shapes + noise).astype("float32")
    write_imzml(
        tmp_path / "image.imzML",
        [(tuple(map(int, at)), masses, row) for at, row in zip(places, spectra, strict=True)],
        kind="MS:1000128" if profile else "MS:1000127",
    )
    cofactor("cocluster", "image.imzML", "-o", "out")
    rows = read(tmp_path / "out" / "spectrum.csv")
    marked = np.array([(row["mz"], row["intensity"]) for row in rows if row["feature"]], float)
    assert np.allclose(marked, np.c_[peaks, tissue(places, 6).mean(0)], rtol=0.02)
    assert (len(rows) > 1000) == profile
    figures = "segments confidence means modules markers blocks spectrum counts"
    check_page(browser, tmp_path / "out", figures)
    browser.point("[id='spectrum.svg'] circle")
    assert browser.wait_for(TIP).startswith("m/z ")


def write_views(folder, names=("a", "b"), features=(), classes=("one", "two", "three")):
    """Two views of 60 samples in three classes; the second lacks the last 15."""
    random, ids = np.random.default_rng(0), [*features, *(f"s{i}" for i in range(60))][:60]
    for name, count in zip(names, (60, 45), strict=True):
        header = ["id", *features, *(f"{len(name)}f{j}" for j in range(9 - len(features)))]
        table = random.uniform(0, 1, (60, 9)) + 4 * (np.arange(60)[:, None] % 3 == np.arange(9) % 3)
        write(folder / f"{name}.csv", header, [[ids[i], *table[i]] for i in range(count)])
    write(
        folder / "known.csv", ["id", "label"], [[ids[i], classes[i % 3]] for i in range(59, 0, -1)]
    )
    return [f"{name}.csv" for name in names]


def test_samples_are_coloured_by_label_or_by_factor(cofactor, tmp_path, browser):
    views = write_views(tmp_path, classes=["type 10", "type 2", "type 1"])
    cofactor("ilsm", *views, "--max-rank", 5, "--labels", "known.csv", "-o", "out")
    out = tmp_path / "out"
    check_page(
        browser, out, "samples variance view-loadings features rank convergence missing-views"
    )
    browser.open(out / "report.html")
    legend = values(browser, "[id='samples.svg'] .tiles text", "each.textContent")
    assert legend[::2] == ["type 1", "type 2", "type 10", "No label"]
    assert "45 of 60 have every view" in browser.run("document.body.innerText")

    def dots(expression):
        found = values(browser, ".dots circle", f"[each.dataset.tip.split(' ')[0], {expression}]")
        return [dict(found)[f"s{i}"] for i in range(60)]

    colours = dots("getComputedStyle(each).fill")
    assert [len(set(colours[first::3])) for first in (1, 2, 3)] == [1, 1, 1]
    assert len(set(colours)) == 4
    places = np.array(dots("[each.cx.baseVal.value, each.cy.baseVal.value]"))
    apart = np.linalg.norm(places[:, None] - places, axis=2) + 1e9 * np.eye(60)
    assert np.array_equal(apart.argmin(1) % 3, np.arange(60) % 3)
    browser.click("[id='samples.svg'] g[data-s='2']")
    assert dots("!each.matches('.faded')") == [i % 3 == 1 for i in range(60)]
    browser.click("nav [data-m='2']")
    greens = [int(colour.split(",")[1]) for colour in dots("getComputedStyle(each).fill")]
    scores = [float(row["factor2"]) for row in read(out / "scores.csv")]
    assert np.corrcoef(greens, scores)[0, 1] > 0.98
    top = values(browser, "[id='features.svg'] [data-m]:not(.faded) [data-tip]", "each.dataset.tip")
    loadings = [row for row in read(out / "loadings.csv") if row["view"] == "a"]
    assert top[0].split(":")[0] == max(loadings, key=lambda row: float(row["factor2"]))["feature"]


def test_signed_models_and_the_comparison(cofactor, tmp_path, browser):
    views = write_views(tmp_path)
    cofactor("mofa", *views, "--rank", 2, "--labels", "known.csv", "-o", "fit")
    check_page(browser, tmp_path / "fit", "samples variance features convergence missing-views")
    for starts in (0, 1):
        choice = ["--methods", "pca,ism", "--ranks", "1,3", "--purity-starts", starts]
        cofactor("compare", *views, "--labels", "known.csv", *choice, "-o", starts)
        check_page(browser, tmp_path / str(starts), "maps")
        cells = values(browser, "tr", "[...each.cells].map(cell => cell.textContent)")
        trials = read(tmp_path / str(starts) / "comparison.csv")
        for row, trial in zip(cells[1:], trials, strict=True):
            shown = dict(zip(cells[0], row, strict=True))
            assert (shown["Method"], shown["Rank"]) == (trial["method"], trial["rank"])
            assert float(shown["NMI"]) == pytest.approx(float(trial["nmi"]), abs=6e-4)
        browser.click("g[data-s='1']")
        assert values(browser, ".dots", "each.querySelectorAll(':not(.faded)').length") == [19, 19]


def test_wrong_labels_are_refused_before_the_fit(cofactor, tmp_path):
    views = write_views(tmp_path)
    write(tmp_path / "other.csv", ["id", "label"], [["p", "a"], ["q", "b"]])
    for labels in ("other.csv", "absent.csv"):
        assert labels in cofactor("ism", *views, "--labels", labels, "-o", "out", status=1).stderr
    assert not (tmp_path / "out").exists()


def test_factors_with_coordinates_become_images(cofactor, tmp_path, browser):
    write_tissue(tmp_path / "tissue.csv", LAYOUTS["square"])
    cofactor("nmf", "tissue.csv", "--rank", 3, "-o", "out")
    out = tmp_path / "out"
    check_page(browser, out, "samples factors variance features convergence")
    for number, picture in enumerate(pictures(out / "factors.svg"), 1):
        scores = [float(row[f"factor{number}"]) for row in read(out / "scores.csv")]
        shown = np.array(picture.resize((30, 20), Image.NEAREST)).ravel()
        assert np.corrcoef(shown, scores)[0, 1] > 0.995


def test_projections_and_the_smallest_fits_get_pages(cofactor, tmp_path, browser):
    segment(cofactor, tmp_path, grid(9, 9))
    cofactor("project", "out", "tissue.csv", "-o", "new")
    check_page(browser, tmp_path / "new", "segments confidence")
    cofactor("cocluster", "tissue.csv", "--segments", 1, "--modules", 1, "-o", "single")
    check_page(browser, tmp_path / "single", "segments confidence means modules blocks")
    np.save(tmp_path / "flat.npy", np.ones((1, 3, 2)))
    write(tmp_path / "known.csv", ["label"], [["only"]])
    cofactor("ntf", "flat.npy", "--rank", 1, "--labels", "known.csv", "-o", "flat")
    check_page(browser, tmp_path / "flat", "samples variance features convergence")
    assert values(browser, ".dots circle", "each.dataset.tip") == ["Row 1 · only"]


def test_names_stay_text(cofactor, tmp_path, browser):
    files = [name.replace("/", "|").replace("\uffff", "") for name in HOSTILE[1:3]]
    for name in files:
        write_tissue(tmp_path / f"{name}.csv", grid(12, 12), HOSTILE + ["a", "b"])
    call = [
        "cocluster",
        *(f"{name}.csv" for name in files),
        "--segments",
        "3",
        "--output",
        "$(x) y",
    ]
    cofactor(*call)
    figures = "segments confidence means modules markers blocks counts"
    check_page(browser, tmp_path / call[-1], figures)
    browser.point(MAP, 0.1, 0.3)
    assert files[0] in browser.wait_for(TIP)
    tips = values(browser, "[id='markers.svg'] [data-tip]", "each.dataset.tip")
    assert set(HOSTILE[:3]) <= set(tips)
    command = browser.run("document.querySelector('pre').textContent")
    assert shlex.split(command) == ["cofactor", *call]
    as_the_shell_reads_it = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"])
    assert as_the_shell_reads_it.decode().splitlines() == ["cofactor", *call]
    assert browser.errors == [] and len(values(browser, "script, img", "1")) == 1

    views = write_views(tmp_path, files, HOSTILE, HOSTILE[:3])
    cofactor("ism", *views, "--rank", 3, "--labels", "known.csv", "-o", "out")
    out = tmp_path / "out"
    check_page(browser, out, "samples variance view-loadings features convergence missing-views")
    assert f"{HOSTILE[1]} · {HOSTILE[1]}" in values(browser, ".dots circle", "each.dataset.tip")
    assert len(values(browser, "script, img", "1")) == 1


def test_warnings_are_on_the_page(cofactor, tmp_path, browser):
    write(tmp_path / "<b>.csv", ["id", "a", "a", "c"], [["p", 1, 2, -1], ["q", 3, 4, 5]])
    cofactor("nmf", "<b>.csv", "--rank", 1, "--clip-negative", "-o", "out")
    warnings = json.loads((tmp_path / "out" / "summary.json").read_text())["warnings"]
    browser.open(tmp_path / "out" / "report.html")
    assert values(browser, "#warnings p", "each.textContent") == warnings and len(warnings) == 2
    assert values(browser, "header a", "each.textContent") == ["The run gave 2 warnings."]


def test_the_figures_do_not_depend_on_the_threads(cofactor, tmp_path):
    write_tissue(tmp_path / "tissue.csv", LAYOUTS["scattered"])
    for threads in (1, 3):
        cofactor("cocluster", "tissue.csv", "--segments", 3, "--threads", threads, "-o", threads)
    for path in [*(tmp_path / "1").glob("*.svg"), tmp_path / "1" / "segments.png"]:
        assert path.read_bytes() == (tmp_path / "3" / path.name).read_bytes(), path.name
