import pytest


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GFILTER_DEVICE", raising=False)


@pytest.fixture
def run_pytest(pytester, monkeypatch):
    """Runs pytest in a new process, with no plugins but gfilter's and those named."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return lambda *words: pytester.runpytest_subprocess("-p", "pytest_gfilter", *words)
