"""Drive the pages as a person would."""

import csv
import io
import shutil

from axe_playwright_python.sync_playwright import Axe
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.models import COLOURS

# The classes of the `cassava` server's model, which goes by colour alone.
CASSAVA = ["Cassava___Mosaic", "Cassava___healthy", "Cassava___Brown_streak", "not_a_leaf"]
MOSAIC, HEALTHY, STREAK, NO_LEAF = range(4)
PHONE = {"width": 340, "height": 700}
BUSY = {"status": 503, "headers": {"Retry-After": "1"}, "json": {"code": "busy", "detail": "Busy."}}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def drop(page, *paths):
    """The browser's own drag and drop, which unlike a scripted event can carry folders."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 200, "data": data})
    session.detach()


def assert_accessible(page):
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def copy_photos(folder, sources):
    """`sources` maps each new path, under `folder`, to a photo."""
    for name, source in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    return folder


def paint(folder, colours, taken_at=None):
    """`colours` maps each new path, under `folder`, to a position in COLOURS. No two are alike."""
    for name, colour in colours.items():
        path, exif = folder / name, Image.Exif()
        exif[ExifTags.Base.ImageDescription] = ascii(path)
        if taken := (taken_at or {}).get(name):
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (64, 48), COLOURS[colour]).save(path, exif=exif.tobytes())
    return folder


class Review:
    def __init__(self, page, url):
        self.page, self.tiles = page, page.locator("#grid li")
        page.goto(f"{url}/review")
        expect(page.locator("#intake")).to_be_visible()

    def add(self, folder, count):
        """`count` is of all the photos that then have an answer."""
        with self.page.expect_response("**/batch-rules"):  # asked for as a run starts
            drop(self.page, folder)
        self.wait_for(count)

    def wait_for(self, count):
        expect(self.page.locator("#run")).to_be_hidden()
        expect(self.page.locator("#page-text")).to_contain_text(f"of {count:,} photo")

    def reload(self):
        self.page.reload()
        expect(self.page.locator("#intake")).to_be_visible()

    def paths(self, condition=""):
        tiles = self.page.locator(f"#grid li{condition}")
        return tiles.evaluate_all("tiles => tiles.map((tile) => tile.dataset.path)")

    def label(self, path, label=None):
        """Without a label, confirms the one shown."""
        self.tiles.nth(self.paths().index(path)).click()
        if label:
            self.page.select_option("#checker-label", label)
        self.page.click("#checker-save")
        self.page.keyboard.press("Escape")

    def suggestions(self):
        """Each suggested label that waits for a person, by its photo's path."""
        script = "tiles => tiles.map(({ dataset }) => [dataset.path, dataset.suggested])"
        return {path: label for path, label in self.tiles.evaluate_all(script) if label}

    def confirm_suggestions(self):
        press(self.page, "Select all")
        press(self.page, "Confirm suggestions")

    def label_folder(self, folder, plant, problem):
        self.page.select_option("#folder-filter", folder)
        press(self.page, "Select all")
        press(self.page, "Label…")
        self.page.select_option("#labeller-label", label="A new plant or problem…")
        self.page.fill("#labeller-plant", plant)
        self.page.fill("#labeller-problem", problem)
        press(self.page, "Save label")
        expect(self.page.locator("#labeller")).to_be_hidden()
        self.page.select_option("#folder-filter", label="All folders")

    def export_text(self):
        press(self.page, "Export")
        with self.page.expect_download() as download:
            press(self.page, "Export labels.tsv")
        press(self.page, "Photos")
        return download.value.path().read_text(encoding="utf-8")

    def export(self):
        """Each path's label, confidence and origin."""
        text = io.StringIO(self.export_text().removeprefix("\ufeff"))
        _, *rows = csv.reader(text, delimiter="\t")
        return {path.removeprefix("./"): tuple(rest[:3]) for path, *rest in rows}

    def preview(self, content, name="labels.csv"):
        """Each change on offer: whether it is ticked, and its photo, from and to, as shown."""
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        self.page.evaluate("document.getElementById('notice').replaceChildren()")
        self.page.set_input_files("#import-input", file)
        expect(self.page.locator("#importer[open], #notice > *")).to_contain_text(name)
        return [
            (line.get_by_role("checkbox").is_checked(), *line.locator("td").all_inner_texts()[1:])
            for line in self.page.locator("#importer-changes tr").all()
        ]

    def import_bytes(self, content, name="labels.csv", *, tick_all=False):
        """Makes the changes that are ticked, and returns the page's notice."""
        if self.preview(content, name):
            if tick_all:
                self.page.get_by_label("Every change").check()
            self.page.click("#importer-apply")
        expect(self.page.locator("#notice")).to_contain_text(name)
        return self.page.locator("#notice").inner_text()
