import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.running import Server

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip fails in CI: {report.longrepr}"
    return report


pytest_make_collect_report = pytest_runtest_makereport


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("LEAFCHECK_DATA"):
        pytest.skip("needs the photos; set LEAFCHECK_DATA to their folder")
    return Path(os.environ["LEAFCHECK_DATA"]).resolve()


@pytest.fixture(scope="session")
def photos(data):
    """photos("plantvillage", "Tomato___Late_blight") lists calibration photos."""
    return lambda source, label: sorted((data / "calibration" / source / label).iterdir())


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """With default settings, shared by all tests."""
    running = Server(tmp_path_factory.mktemp("server") / "log")
    yield running
    running.stop()


@pytest.fixture
def start_server(tmp_path):
    started = []

    def start(*arguments, **options):
        started.append(Server(tmp_path / f"server-{len(started)}.log", *arguments, **options))
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture(scope="module")
def browser(program):
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
