"""The workload editor with a real mouse and keys. A new timeline shows eight hours."""

import re

import pytest
from playwright.sync_api import expect

from scheduler import formats
from scheduler.model.workload import After, Parent, Phase, Tasks
from tests.browser.test_accessibility import faults

HOUR = 3600
RULER = """() => {
    const boxOf = (text) => [...ruler.children].find((at) => at.innerText === text).getBoundingClientRect();
    const middles = ["0", "2 h"].map(boxOf).map((box) => box.x + box.width / 2);
    return [...middles, bars.getBoundingClientRect().y];
}"""


class Editor:
    def __init__(self, page):
        self.page, self.panel = page, page.get_by_role("complementary", name="Fields")
        page.goto("/workloads/")
        page.get_by_role("button", name="New workload", exact=True).click()
        page.get_by_text("Drag here to draw a job").wait_for()

    def calm(self):
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def point(self, hours, lane=0):
        """Found from the ruler's own labels."""
        zero, two, top = self.page.evaluate(RULER)
        return zero + (two - zero) * hours / 2, top + 20 + 32 * lane

    def middle(self, locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def bar(self, job):
        return self.page.get_by_role("option", name=f"Job {job}:")

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def draw(self, job, start, end, lane=0):
        self.calm()
        self.drag(self.point(start, lane), self.point(end, lane))
        expect(self.bar(job)).to_be_visible()
        self.shows(job)

    def click(self, job):
        self.bar(job).click()
        self.shows(job)

    def shows(self, job):
        expect(self.panel.get_by_role("heading", name=f"Job {job}")).to_be_visible()
        self.calm()

    def pull(self, job, grip, hours=0, down=0):
        self.calm()
        x, y = self.middle(self.bar(job).locator(f"[data-grip={grip}]") if grip else self.bar(job))
        self.drag((x, y), (x + self.point(hours)[0] - self.point(0)[0], y + down))

    def field(self, label):
        return self.panel.get_by_label(label, exact=True)

    def type(self, label, text):
        self.field(label).click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def fact(self, label):
        return self.page.locator("#preview-facts div", has_text=label).locator("dd")

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        expect(self.page.get_by_role("tabpanel", name=name)).to_be_visible()
        self.calm()

    def paste(self, text):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.page.keyboard.press("Control+v")


def download(page, title, folder):
    page.get_by_label("Format").select_option(label=title)
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download as {title}").click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_a_workload_is_built_from_nothing_previewed_saved_run_downloaded_and_uploaded(page, tmp_path):
    editor = Editor(page)
    page.get_by_label("Name of the workload").fill("Three by hand")
    page.locator("#preview").get_by_role("combobox", name="Site").select_option("sample")

    editor.draw(1, 0, 1)
    expect(editor.fact("Makespan")).to_have_text("1 h")
    editor.type("GPUs a task", "2")
    editor.panel.get_by_role("button", name="Split into phases").click()
    editor.type("GPU %", "10")
    editor.panel.get_by_role("button", name="Phase 2, 30 min").click()
    expect(editor.panel.get_by_role("heading", name="Phase 2")).to_be_visible()
    editor.type("GPU %", "95")
    editor.type("Duration", "1:30:00")
    expect(editor.fact("Makespan")).to_have_text("2 h +1 h")

    editor.draw(2, 1, 2, lane=1)
    editor.field("Starts").select_option("At a reserved time")
    expect(editor.field("Reserved start")).to_have_value("1 h")
    editor.pull(2, None, hours=2)
    expect(editor.field("Reserved start")).to_have_value("3 h")
    editor.pull(2, "size", down=48)
    expect(editor.field("Tasks")).to_have_value("8")

    editor.draw(3, 0.5, 1.5, lane=3)
    editor.pull(3, "run", hours=2)
    expect(editor.field("Run time")).to_have_value("3 h")
    editor.pull(3, "limit", hours=1)
    expect(editor.field("Limit")).to_have_value("4 h")
    editor.click(1)
    editor.drag(editor.middle(editor.bar(1).locator("[data-grip=link]")), editor.middle(editor.bar(3)))
    expect(page.locator("#arrows path")).to_have_count(1)
    # Job 3 now starts when job 1 ends, at 2 h, and runs for 3 h; the reservation had ended last, at 4 h.
    expect(editor.fact("Makespan")).to_have_text("5 h +1 h")
    expect(page.locator("#preview .subplot")).to_have_count(2)

    page.keyboard.press("Delete")
    expect(editor.bar(1)).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(editor.bar(1)).to_be_visible()
    page.reload()
    expect(editor.fact("Makespan")).to_have_text("5 h")
    expect(page.get_by_role("button", name="Redo")).to_have_attribute("title", "Redo: Delete job 1")

    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved as version 1")).to_be_visible()
    page.get_by_role("button", name="Run…").click()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("main").get_by_text("5 h", exact=True).first).to_be_visible()

    page.goto("/workloads/")
    page.get_by_role("link", name="Three by hand", exact=True).click()
    file = download(page, "JSON", tmp_path)
    page.goto("/upload")
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("link", name="Three by hand").click()
    [back] = formats.read_paths([download(page, "CSV", tmp_path)])
    phased, reserved, child = back.model.jobs
    assert (phased.tasks, phased.phases) == ((Tasks(gpus=2),), (Phase(1800, gpu=10), Phase(5400, gpu=95)))
    assert (reserved.submit_s, reserved.start_s, reserved.run_s, reserved.cores) == (HOUR, 3 * HOUR, HOUR, 8)
    assert (child.submit_s, child.run_s, child.limit_s) == (HOUR / 2, 3 * HOUR, 4 * HOUR)
    assert child.after == After((Parent("1"),))


def test_several_jobs_are_selected_nudged_and_duplicated_and_a_wrong_value_stays_in_its_field(page):
    editor = Editor(page)
    editor.draw(1, 1, 2)
    editor.draw(2, 3, 4)
    editor.type("Limit", "soon")
    expect(editor.panel.get_by_role("alert")).to_contain_text("not a length of time")
    editor.type("Run time", "90m")
    expect(editor.field("Run time")).to_have_value("1 h 30 min")
    expect(editor.field("Limit")).to_have_value("soon")

    page.keyboard.down("Shift")
    editor.drag(editor.point(0.5, 2), editor.point(3.5))
    page.keyboard.up("Shift")
    expect(editor.panel.get_by_role("heading", name="2 jobs")).to_be_visible()
    for key in ("ArrowRight", "ArrowRight", "Control+d"):
        page.keyboard.press(key)
    expect(editor.bar(3)).to_have_accessible_name(re.compile("for 1 h, arriving at 1 h 10 min"))
    expect(editor.bar(4)).to_have_accessible_name(re.compile("for 1 h 30 min, arriving at 3 h 10 min"))


def test_the_table_takes_pasted_rows_and_typing_and_the_source_shows_the_same_draft(page):
    editor = Editor(page)
    editor.tab("Table")
    editor.paste("arrival\trun time\tuser\n0\t90m\tgenomics\n1:00\tlong\tclimate\n")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Row 3: under Run time")
    rows = page.get_by_label("Rows from a spreadsheet")
    rows.fill(rows.input_value().replace("long", "2h"))
    page.get_by_role("button", name="Paste", exact=True).click()
    page.get_by_role("gridcell", name="1 h 30 min").click()
    page.keyboard.press("ArrowRight")
    page.keyboard.type("3h\nnever\n")
    expect(page.get_by_label("Limit of job 2")).to_have_value("never")
    expect(page.locator("#sheet").get_by_role("alert")).to_contain_text("not a length of time")
    page.keyboard.press("Escape")
    expect(page.locator("td.limit_s")).to_have_text(["3 h", ""])

    editor.tab("Source")
    page.get_by_role("button", name="LWF").click()
    expect(page.locator("#source-text")).to_contain_text("lease-workload")
    page.evaluate("ace.edit('source-text').replace('later', {needle: '03:00:00'})")
    expect(page.locator("#source-error")).to_contain_text(re.compile(r"Line \d+"))
    page.reload()
    expect(page.locator(".error-line")).to_be_visible()
    page.evaluate("ace.edit('source-text').replace('04:00:00', {needle: 'later'})")
    editor.tab("Table")
    expect(page.locator("td.limit_s")).to_have_text(["4 h", ""])
    expect(page.locator("td.user")).to_have_text(["genomics", "climate"])


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 400)])
def test_axe_finds_nothing_serious_in_any_view(new_page, server, scheme, width):
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 900})
    page.goto(server.sign_in_url)
    editor = Editor(page)
    found = {"empty": faults(page)}
    page.get_by_role("button", name="Generate…").click()
    page.get_by_role("dialog").get_by_label("Jobs", exact=True).fill("4")
    found["generator"] = faults(page, "#generate-dialog")
    page.get_by_role("button", name="Generate", exact=True).click()
    editor.click(1)
    editor.panel.get_by_role("button", name="Split into phases").click()
    for view in ("Timeline", "Table", "Profile", "Source"):
        editor.tab(view)
        found[view] = faults(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="History").click()
    found["history"] = faults(page)
    assert {place: problems for place, problems in found.items() if problems} == {}
