"""The `golden` fixture, and one report on all its checks.

pytest loads this in every run, so it imports gfilter and NumPy only once a test needs them.
"""

from __future__ import annotations

import warnings
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from gfilter.testing import Golden

_GOLDEN = pytest.StashKey["Golden"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gfilter", "golden images")
    group.addoption(
        "--update-goldens", action="store_true", help="write the goldens that are missing or differ"
    )
    group.addoption(
        "--golden-report",
        action="append",
        metavar="FILE",
        help="write the report here, as .html, .md or JUnit .xml; may be repeated "
        "(default: golden-report.html in the root directory)",
    )


def pytest_configure(config: pytest.Config) -> None:
    is_xdist_worker = hasattr(config, "workerinput")
    if not is_xdist_worker:
        config.pluginmanager.register(_Reporter(config))


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> Golden:
    """Checks pictures against this test's golden images: golden.check(array_or_path)."""
    from gfilter.testing import Golden

    test = request.node
    classes = [node.name for node in test.listchain() if isinstance(node, pytest.Class)]
    fixture = Golden(
        test.path.parent / "goldens" / test.path.stem,
        ".".join([*classes, test.name]),
        title=test.nodeid,
        update=request.config.getoption("update_goldens"),
    )
    test.stash[_GOLDEN] = fixture
    return fixture


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Entries ride on a test's reports, which pytest-xdist sends from worker to controller."""
    outcome = yield
    fixture = item.stash.get(_GOLDEN, None)
    if fixture and fixture.entries:
        outcome.get_result().golden_checks = (fixture.entries, fixture.updates)
        fixture.entries, fixture.updates = [], []


class _Reporter:
    def __init__(self, config: pytest.Config) -> None:
        self._entries: dict[str, list[bytes]] = {}
        self._lines: list[str] = []
        # Now, because a test may change the working folder.
        named = config.getoption("golden_report") or [config.rootpath / "golden-report.html"]
        self._paths = [config.invocation_params.dir / path for path in named]

    # First, so that plugins which log every report are spared the pictures.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # A test that is tried again counts by its last attempt.
        if report.when == "setup":
            self._entries.pop(report.nodeid, None)
        entries, updates = vars(report).pop("golden_checks", ((), ()))
        if entries:
            self._entries.setdefault(report.nodeid, []).extend(entries)
        self._lines += updates

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._entries:
            return
        from gfilter.testing import write_report

        # Workers finish in any order, and the page must not depend on that.
        entries = [entry for test in sorted(self._entries) for entry in self._entries[test]]
        for path in self._paths:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                try:
                    write_report(path, entries)
                    self._lines.append(f"golden report: {path}")
                except OSError as error:
                    self._lines.append(f"no golden report: {error}")
                    session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR
            self._lines += [f"warning: {warning.message}" for warning in caught]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self._lines:
            terminalreporter.write_line(line)
