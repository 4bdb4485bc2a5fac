"""--format html, read in headless Chromium."""
import contextlib
import os
import re
import shutil
import sqlite3

import pytest

from harness import PROGRAMS, ROOT, Workspace
from ir_witness import needs_llvm
from test_patterns import reseal

pytest.importorskip("selenium", reason="python3-selenium is not installed")
from browser import Browser, missing_program  # noqa: E402
from selenium.webdriver import ActionChains, Keys  # noqa: E402

SAMPLES = ROOT / "tests" / "samples"
KERNELS = PROGRAMS / "html" / "kernels.c"
MACHINE = ("--machine", SAMPLES / "machine.yml", "--arch", "SKL")
SECTIONS = "summary loops functions time caches patterns objects ranks run".split()


@pytest.fixture(scope="module")
def chromium():
    if missing_program():
        pytest.skip(f"{missing_program()} is not installed")
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    """Whatever a test does with it, the console stays empty."""
    chromium.messages()
    yield chromium
    assert chromium.messages() == []


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("kernels"))
    options = ("--all", "--cache-levels", "32K:8,1M:8,32M:16")
    assert work.run(work.build(KERNELS, "-O1", "-g"), options=options).returncode == 0
    return work


def show(page, work, *options, profile=None, fragment=""):
    path = work.path / "report.html"
    result = work.sonde("report", "--format", "html", "-o", path, *MACHINE, *options,
                        profile or work.profile)
    assert (result.returncode, result.stderr) == (0, "")
    page.open(path, fragment)
    assert page.script("return [...document.querySelectorAll('section')].map(each => each.id)") == (
        SECTIONS)
    return path


def open_everything(page):
    """Unfolds all parts, and opens the first row of each table."""
    page.script("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.driver.execute_async_script("""
        const wait = () => [...document.querySelectorAll('details[open]')].every(
            each => each.children.length > 1) ? arguments[0]() : setTimeout(wait);
        wait();""")
    page.script("""document.querySelectorAll('.sortable tbody > tr:first-child').forEach(
                       row => row.closest('#loops') || row.click())""")
    assert not re.search(r"undefined|NaN|\bnull\b|\[object", page.text("main"))


def column(page, selector, heading, field="textContent"):
    return [row[heading] for row in page.rows(selector, field)]


def test_the_file_stands_alone(page, kernels):
    path = show(page, kernels)
    open_everything(page)
    assert [url for url in page.requests() if not url.startswith("data:")] == [page.address]
    assert "Chart.js Contributors" in path.read_text() and "Permission is" in path.read_text()
    assert path.stat().st_size < 1_500_000


def test_the_policy_stops_other_scripts(page, kernels):
    path = show(page, kernels)
    path.write_text(path.read_text().replace("<noscript>", "<script>ran = 1</script><noscript>"))
    page.open(path)
    assert page.script("return typeof ran") == "undefined"
    assert "Content Security Policy" in page.messages()[0]


def test_the_summary_leads_with_the_verdicts(page, kernels):
    show(page, kernels)
    first, second = kernels.report(*MACHINE, "--by", "loops")["loops"][:2]
    assert {first["function"], second["function"]} == {"gather", "divide"}
    verdicts = page.text("#verdicts")
    assert 0 <= verdicts.index(first["sentence"]) < verdicts.index(second["sentence"])
    assert f"bound: {first['bound']}" in verdicts and "predictions for SKL" in verdicts
    assert all(advice["text"] in verdicts for advice in first["advice"] + second["advice"])
    assert "3.00 M\nflops" in page.text("#summary .tiles")


def test_a_verdict_leads_to_the_source_and_the_ports(page, kernels):
    show(page, kernels)
    page.click("#verdicts a", "kernels.c:20")
    assert "divide" in page.text("#loop h3")
    assert re.search(r"\d\.00 M\s+21\s+value = 7 / value;", page.text("#loop .source"))
    *rows, sums = page.rows("#loop .scrolls:has(.ports)")
    (divide,) = [row for row in rows if row["instruction"].startswith("divsd")]
    (loop,) = kernels.report(*MACHINE, "--by", "loops").rows("loops", function="divide")
    assert divide["line"] == "21"
    assert divide["LCD"] == sums["LCD"] == f"{loop['cycles_per_iteration']:.2f}"
    page.click("#loops .sortable td", "gather")
    assert '/* a < b && "</script><!--" */' in page.text("#loop .source")
    assert re.search(r"irregular\s+1.00 M", page.text("#loop"))
    assert re.search(r"table\s+156 KiB\s+8.00 MB", page.text("#loop"))


def test_a_link_opens_the_page_at_a_loop(page, kernels):
    show(page, kernels, fragment="#loop-2")
    assert page.text("#loop h3").startswith("Loop 2:")
    assert 0 <= page.script("return document.getElementById('loop').getBoundingClientRect().y") < 99


def test_the_roofline(page, kernels):
    show(page, kernels)
    (loop,) = kernels.report(*MACHINE, "--by", "loops").rows("loops", function="gather")
    marks = dict(page.chart("#roofline", """chart.data.datasets.filter(set => set.label).map(
        set => [set.label.split(' ')[0], set.data.map(point => [point.x, point.y])])"""))
    rate = loop["predicted_flops_per_second"]
    assert marks["L1"] == [pytest.approx([2 / 12, rate], rel=1e-5)]
    assert marks["L2"] == [pytest.approx([loop["l2_intensity"], rate], rel=1e-5)]
    assert len(marks["no"]) == 1  # `divide` has no accesses
    x, y = page.chart("#roofline", """(point => [point.x - chart.width / 2,
        point.y - chart.height / 2])(chart.getDatasetMeta(0).data[0])""")
    page.click("#loops .sortable td", "divide")
    page.script("scrollTo(0, 0)")
    ActionChains(page.driver).move_to_element_with_offset(
        page.find("#roofline canvas"), int(x), int(y)).click().perform()
    page.driver.execute_async_script("requestAnimationFrame(arguments[0])")
    assert "gather" in page.text("#loop h3")


def test_tables_sort_search_and_open(page, kernels):
    show(page, kernels)
    functions = kernels.report("--by", "functions")["functions"]
    assert column(page, "#functions", "instructions", "title") == [
        f"{row['instructions']:,}" for row in functions[:12]]
    page.click("#functions th button", "flops")
    assert column(page, "#functions", "flops")[:3] == ["2.00 M", "1.00 M", "0"]
    page.click("#functions th button", "calls")
    page.click("#functions th button", "calls")
    page.click("#functions .foot button", "Next")
    assert column(page, "#functions", "calls") == [
        str(calls) for calls in sorted(row["calls"] for row in functions)[12:24]]
    page.find("#functions input").send_keys("GATH")
    assert column(page, "#functions", "function") == ["gather"]
    page.click("#functions td", "gather")
    assert re.search(r"flops\s+2,000,000\s+loads\s+2,000,\d\d\d", page.text("#functions .opened"))
    page.click("#loops th button", "iterations")
    assert column(page, "#loops", "iterations")[:2] == ["1.00 M", "1.00 M"]


def test_the_keyboard_is_enough(page, kernels):
    show(page, kernels)
    page.script("document.querySelector('#loops th:last-child button').focus()")
    ActionChains(page.driver).send_keys(Keys.TAB, Keys.TAB, Keys.ENTER).perform()
    assert page.text("#loop h3").startswith("Loop 2:")
    ActionChains(page.driver).send_keys(Keys.TAB, Keys.ENTER).perform()
    assert page.text("#loop h3").startswith("Loop 3:")
    page.find("#loops th button").send_keys(Keys.ENTER, Keys.SPACE)
    assert page.find("#loops th").get_attribute("aria-sort") == "descending"


def strip_colours(page, times):
    return page.chart("#time", f"""(row => {times}.map(time => {{
        const x = Math.floor(chart.scales.x.getPixelForValue(time));
        return row.slice(4 * x, 4 * x + 4).join();
    }}))(chart.ctx.getImageData(0, chart.chartArea.top - 18, chart.width, 1).data)""")


def test_the_analyses_show_the_reports_figures(page, kernels):
    show(page, kernels)
    report = kernels.report("--by", "working_set,reuse,phases")
    assert page.chart("#time", "chart.data.datasets[0].data.map(point => [point.x, point.y])") == [
        [sample["t"], 4096 * sample["data_pages"]] for sample in report["working_set"]["samples"]]
    assert page.chart("#time", "chart.data.datasets[2].data[0].y") >= 600 * 4096
    assert page.rows("#peaks")[0]["change"].startswith("data rose")
    assert page.chart("#caches", "chart.data.datasets[0].data.map(p => [p.x, p.row.misses])") == [
        [point["bytes"], point["misses"]] for point in report["reuse"]["curve"]]
    assert set(column(page, "#by-phases_list", "main function")[:2]) == {"gather", "divide"}
    end = report["totals"]["instructions"]
    early, middle, late = strip_colours(page, [end // 4, end // 3, end * 5 // 6])
    assert early == middle != late and "0,0,0,0" not in (early, late)
    site = page.rows("#by-patterns_ranked")[0]
    assert (site["line"], site["pattern"], site["accesses"]) == (
        "kernels.c:14", "irregular", "1.00 M")
    first = page.rows("#by-objects")[0]
    assert (first["object"], first["loaded"]) == ("table", "8.00 MB")


def test_native_times_and_filters(page, kernels):
    (kernels.path / "times.txt").write_text("0.004\t1\tsolve\n")
    show(page, kernels, "--region-times", "times.txt", "--region", "solve")
    assert re.search(r"Only\s+--region solve", page.text("header"))
    assert "2.00 M\nflops" in page.text("#summary .tiles")
    assert "divide" not in page.text("#loops") + page.text("#functions")
    assert "500 Mflop/s" in page.text("#by-region_rates")
    assert "achieved 500 Mflop/s" in page.text("#loop")
    assert "--region cannot narrow the results" in page.text(".notes")


def test_top_cuts_the_tables_and_says_so(page, kernels):
    show(page, kernels, "--top", "1", "--sort", "name")
    count = len(kernels.report("--by", "functions")["functions"])
    assert f"1 to 1 of 1; {count - 1} more are left out" in page.text("#functions")
    assert "--top all" in page.text("#loop")
    page.click("#verdicts a")
    assert "Port table" in page.text("#loop")


def test_an_absent_analysis_names_its_option(page, work):
    work.run(work.build(KERNELS, "-O1"))
    show(page, work)
    for section, option in [("time", "working-set"), ("time", "phases"), ("caches", "reuse"),
                            ("caches", "cache"), ("patterns", "patterns"), ("objects", "objects"),
                            ("roofline", "cache"), ("functions", "call-paths")]:
        assert f"give --{option} to sonde run" in page.text(f"#{section}")
    assert "no line numbers" in page.text("#loop") and "Port table" in page.text("#loop")


def test_marks_notes_and_failures_are_shown(page, kernels, work):
    work.run(kernels.path / "kernels",
             options=("--all", "--sample", "--skip", "3M", "--length", "6M"))
    show(page, work)
    assert page.text(".notes").split("\n") == work.report(*MACHINE)["notes"]
    assert page.text("#caches h3") == "Miss curve estimate slice"
    assert "slice" in page.text("#verdicts h3") and "slice" in page.text("#time h3")
    assert page.chart("#time", "[chart.scales.x.min, chart.scales.x.max]") == [3e6, 9e6]
    assert "0,0,0,0" not in strip_colours(page, [3_200_000, 8_800_000])
    work.run("/bin/false")
    show(page, work)
    assert "exited with status 1" in page.text("header")


def test_a_run_that_counted_nothing(page, work):
    work.run("/bin/true", options=("--all", "--region-function", "absent"))
    show(page, work)
    assert page.text("#verdicts").split() == "Hot loops No loop is hot.".split()


def test_missing_and_changed_sources(page, work):
    source = work.path / "kernels.c"
    shutil.copy(KERNELS, source)
    work.run(work.build(source, "-O1", "-g"))
    source.write_text("/* shorter now */\n")
    show(page, work)
    assert "Edited since the run" in page.text("#loop")
    assert "(past the end of the file)" in page.text("#loop")
    source.unlink()
    show(page, work)
    assert "No such file or directory. --source-dir" in page.text("#loop")
    show(page, work, "--source-dir", KERNELS.parent)
    assert "i < LENGTH" in page.text("#loop .source")


HOSTILE = "</script><!--<script>ran=1</script><img src=x onerror=ran=2>&amp;\"'${ran=3}"


def test_hostile_names_stay_text(page, work):
    """They are the names of functions, of an array, of the source, and an argument."""
    name = HOSTILE + "\u202e\n" + os.fsdecode(b"\xff")
    shown = HOSTILE + r"\xe2\x80\xae\x0a\xff"
    source = work.path / f"{HOSTILE}.c"
    source.parent.mkdir(parents=True)
    shutil.copy(KERNELS, source)
    program = work.build(source, "-O1", "-g", output="program")
    renames = {"gather": name, "table": name + "2", "divide": "__proto__", "main": "constructor"}
    assert work.native("objcopy", *(f"--redefine-sym={old}={new}" for old, new in renames.items()),
                       program).returncode == 0
    work.run(program, name, options=("--all",))
    path = show(page, work)
    assert path.read_bytes().count(b"</script") == 3
    page.click("#loops .sortable td", shown)
    assert shown in page.text("#loop h3") and "sum += 3" in page.text("#loop .source")
    assert {shown, "__proto__"} <= set(column(page, "#functions", "function"))
    assert column(page, "#by-objects", "object")[0] == shown + "2"
    open_everything(page)
    assert page.script("return [typeof ran, document.images.length, document.scripts.length]") == [
        "undefined", 0, 3]
    assert "\u202e" not in page.script("return document.body.textContent")


def test_counts_past_2_to_the_53_stay_exact(page, work):
    """Two functions whose counts would be equal as doubles."""
    work.run(work.build("html/many_functions.S", "-nostdlib", "-static", "-DCOUNT=4"))
    with contextlib.closing(sqlite3.connect(work.profile)) as database, database:
        for turns, more in (3, 0), (4, 1):
            database.execute("UPDATE executions SET count = ? WHERE count = ?",
                             (2**54 + more, turns))
        reseal(database, "executions")
    show(page, work, "--sort", "name")
    page.click("#functions th button", "instructions")
    assert column(page, "#functions", "instructions", "title")[:2] == [
        f"{2**55 + 4:,}", f"{2**55 + 2:,}"]
    open_everything(page)
    assert f"{2**56 + 4 + 2 + 4 + 6 + 7:,}" in page.text("#counters")


def test_ranks(page, work):
    program = work.build("html/many_functions.S", "-nostdlib", "-static", "-DCOUNT=1")
    bigger = work.build("html/many_functions.S", "-nostdlib", "-static", "-DCOUNT=2", output="two")
    for rank, command in enumerate([program, bigger]):
        work.sonde("run", "-q", "-o", "%r.sonde", command, env={"PMI_RANK": str(rank)})
    assert work.sonde("merge", "-o", work.profile, "0.sonde", "1.sonde").returncode == 0
    show(page, work)
    assert page.chart("#ranks", "[chart.data.labels, chart.data.datasets[0].data]") == [
        [0, 1], [1 + 4 + 3, 2 + 4 + 6 + 3]]
    assert page.rows("#by-imbalance")[0]["max/mean"] == "1.30"
    open_everything(page)


@pytest.mark.parametrize("trace", ["drmemtrace/tiny.trace.zip", "patterns/patterns.bin.gz",
                                   pytest.param("phases/ips.txt.gz", marks=pytest.mark.long)])
def test_traces(page, work, trace):
    result = work.sonde("analyze", "-q", "--all", "-o", work.profile, SAMPLES / trace)
    assert result.returncode == 0, result.stderr
    show(page, work)
    open_everything(page)
    assert all(note in page.text("#summary") for note in work.report(*MACHINE)["notes"])


@needs_llvm
def test_an_ir_level_profile_is_marked_and_has_no_predictions(page, work):
    built = work.sonde("cc", "-O0", "-g", "-I", ROOT / "include", KERNELS, "-o", "kernels")
    assert built.returncode == 0, built.stderr
    work.native("./kernels", env={**os.environ, "SONDE_OUTPUT": str(work.profile)})
    show(page, work)
    assert "LLVM IR" in page.text("header") and "no time is predicted" in page.text("#verdicts")
    assert "sum += 3" in page.text("#loop .source") and "Port table" not in page.text("#loop")
    assert page.rows("#by-uninstrumented")[0] == {"function": "rand", "calls": "20.0 k"}
    open_everything(page)


@pytest.mark.parametrize("sample", ["tiny-format-1.sonde",
                                    pytest.param("arrays-format-2.sonde", marks=pytest.mark.long)])
def test_older_profiles(page, work, sample):
    show(page, work, profile=SAMPLES / sample)
    open_everything(page)
    total = work.report("--by", "totals", profile=SAMPLES / sample)["totals"]["instructions"]
    assert f"{total:,}" in page.text("#counters")


def test_a_million_samples_are_thinned_and_keep_their_peak(page, work):
    work.run(work.build("html/one_spike.S", "-nostdlib", "-static"),
             options=("--working-set", "--every", "10", "--tau", "25"))
    assert show(page, work).stat().st_size < 500_000
    assert "(1,000,000 samples). The chart is thinned" in page.text("#time")
    points = page.chart("#time", "chart.data.datasets[0].data.map(point => [point.x, point.y])")
    assert len(points) <= 4000
    assert [point for point in points if point[1]] == [[6_283_210, 20 * 4096]]


def test_phases_that_change_often_are_thinned_to_the_commonest(page, work):
    """The first half has 9 intervals of one phase for every 3 of another, and then the reverse."""
    turns = [(9, 3)] * 700 + [(3, 9)] * 700
    (work.path / "ips.txt").write_text("".join(
        "0x1000\n" * 2 * first + "0x908000\n" * 2 * second for first, second in turns))
    result = work.sonde("analyze", "-q", "--phases", "--interval", "2", "--stable-min", "1", "-o",
                        work.profile, "ips.txt")
    assert result.returncode == 0, result.stderr
    show(page, work)
    assert "each stretch shows its commonest phase" in page.text("#time")
    labels = work.report("--by", "phases")["phases"]["trace"]
    stays = page.script("return report.phases.stays")
    assert len(stays) == 2000 and stays[-1][0] == len(labels)
    for (first, _), (end, phase) in zip([(0, None)] + stays, stays):
        stretch = labels[first:end]
        assert stretch.count(phase) == max(map(stretch.count, stretch))


@pytest.mark.parametrize("count", [2000, pytest.param(50000, marks=pytest.mark.long)])
def test_every_one_of_many_functions_can_be_reached(page, work, count):
    work.run(work.build("html/many_functions.S", "-nostdlib", "-static", f"-DCOUNT={count}"))
    assert show(page, work).stat().st_size < 800_000 + 150 * count
    assert page.script("return document.querySelectorAll('*').length") < 2000
    assert f"of {count + 1:,}" in page.text("#functions .foot")
    page.click("#functions th button", "function")
    page.click("#functions th button", "function")
    assert page.rows("#functions")[0]["function"] == f"function_{count - 1}"
    page.find("#functions input").send_keys(f"_{count - 100}")
    assert column(page, "#functions", "instructions") == ["4"]
    page.click("#loops th button", "iterations")
    page.click("#loops th button", "iterations")
    page.click("#loops .sortable td")
    assert "the first 500 loops" in page.text("#loop")


def test_dark_narrow_and_print(page, kernels):
    def colours():
        page.driver.execute_async_script("requestAnimationFrame(arguments[0])")
        return [page.script("return getComputedStyle(document.body).backgroundColor"),
                page.chart("#caches", "chart.data.datasets[0].borderColor")]

    show(page, kernels)
    light = colours()
    try:
        page.set_scheme("dark")
        dark = colours()
        assert light[0] != dark[0] and light[1] != dark[1]
        page.script("dispatchEvent(new Event('beforeprint'))")
        assert colours() == light
        page.set_size(360, 700)
        open_everything(page)
        assert page.script("return document.documentElement.scrollWidth") <= 360
    finally:
        page.set_scheme("light")
        page.command("Emulation.clearDeviceMetricsOverride", {})
