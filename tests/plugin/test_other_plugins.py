"""Beside the plugins that projects commonly use."""

import json

import pytest

from reds import red_history


@pytest.mark.parametrize("core", ["ctrace", "sysmon"])
def test_the_coverage_report_is_as_without_us(shop, core):
    shop.plugins = ["pytest_cov.plugin"]
    shop.variables["COVERAGE_CORE"] = core
    shop.edit("shop/tax.py", "return 5", "for n in range(9):\n        if n == 5:\n            return n\n    return 0")
    arguments, reports = ["--cov=shop", "--cov-branch", "--cov-report=json:../coverage.json"], []
    for run in (shop.plain, shop.run):
        run(*arguments).expect()
        reports.append(json.loads((shop.root.parent / "coverage.json").read_text())["files"])
    assert reports[0] == reports[1]
    assert any(file["missing_lines"] for file in reports[0].values())
    shop.spoil("shop/shipping.py", 499)
    shop.run(*arguments).expect(ran={"test_fee"}, failed={"test_fee"})


@pytest.mark.parametrize(
    ("arguments", "files"),
    [(["--cov-fail-under=90"], {}), ([], {".coveragerc": "[report]\nfail_under = 90\n"})],
    ids=["flag", "config"],
)
def test_a_coverage_threshold_runs_everything_and_says_why(shop, every_test, arguments, files):
    shop.plugins = ["pytest_cov.plugin"]
    shop.write(files)
    shop.run("--cov=shop", *arguments).expect(ran=every_test)
    assert "coverage has to reach 90%" in shop.run("--cov=shop", *arguments).expect(ran=every_test).summary
    shop.run("--cov=shop", "--no-cov", *arguments).expect(ran=())
    shop.write({"shop/untested.py": "a = 1\nb = 2\nc = 3\n"})
    shop.run("--cov=shop", *arguments).expect(ran=every_test, code=1)


ASYNC_TESTS = """\
import asyncio

import pytest
import pytest_asyncio

from shop.shipping import fee
from shop.tax import food

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def rate():
    await asyncio.sleep(0)
    yield food()


async def test_first(rate):
    assert rate == 5


async def test_second(rate):
    assert rate == 5


async def test_task():
    async def later():
        await asyncio.sleep(0)
        return fee()

    assert await asyncio.create_task(later()) == 499
"""


def test_asyncio(shop):
    pytest.importorskip("pytest_asyncio", "0.24")  # for loop_scope; it needs pytest 8.2
    shop.plugins = ["pytest_asyncio.plugin"]
    shop.configure("asyncio_default_fixture_loop_scope = function")
    shop.write({"tests/test_async.py": ASYNC_TESTS})
    shop.run().expect()
    shop.run().expect(ran=())
    shop.rewrite("shop/shipping.py", 499)
    shop.run().expect(ran={"test_fee", "test_task"})
    shop.spoil("shop/tax.py", 5)
    affected = {"test_first", "test_second", "test_food"}
    shop.run().expect(ran=affected, failed=affected)


SITE = {
    "web/__init__.py": "",
    "web/settings.py": """\
SECRET_KEY = "test"
INSTALLED_APPS = ["web"]
ROOT_URLCONF = "web.urls"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
USE_I18N = False
APPEND_SLASH = True
MIDDLEWARE = ["django.middleware.common.CommonMiddleware"]
""",
    "web/models.py": """\
from django.db import models


class Item(models.Model):
    cents = models.IntegerField(default=100)
""",
    "web/views.py": """\
from django.shortcuts import render


def hello(request):
    return render(request, "hello.html", {"name": "you"})
""",
    "web/urls.py": """\
from django.urls import path

from web import views

urlpatterns = [path("hello/", views.hello)]
""",
    "web/templates/hello.html": "Hello {{ name }}",
    "tests/test_models.py": """\
from django.apps import apps


def test_default(db):
    assert apps.get_model("web", "Item").objects.create().cents == 100
""",
    "tests/test_pages.py": """\
def test_page(client):
    assert client.get("/hello/").content == b"Hello you"


def test_page_again(client):
    assert client.get("/hello/").content == b"Hello you"


def test_slash(client):
    assert client.get("/hello").status_code == 301
""",
}
PAGES = {"test_page", "test_page_again"}


@pytest.fixture
def site(project):
    project.plugins = ["pytest_django.plugin"]
    project.configure("DJANGO_SETTINGS_MODULE = web.settings")
    project.write(SITE)
    project.run().expect()
    return project


def test_django_reuses_what_an_edit_cannot_reach(site):
    site.run().expect(ran=())
    site.edit("web/views.py", '"you"', '"y" + "ou"')
    site.run().expect(ran=PAGES)


@pytest.mark.parametrize(
    ("file", "old", "new", "failing"),
    [
        ("web/settings.py", "APPEND_SLASH = True", "APPEND_SLASH = False", {"test_slash"}),
        ("web/urls.py", "hello/", "welcome/", {*PAGES, "test_slash"}),
        ("web/models.py", "default=100", "default=1000", {"test_default"}),
        ("web/templates/hello.html", "Hello", "Goodbye", PAGES),
    ],
    ids=["settings", "urls", "models", "template"],
)
def test_django_misses_no_failure(site, file, old, new, failing):
    site.edit(file, old, new)
    site.run().expect(failed=failing)


def test_randomly_keeps_selection_on(shop, every_test):
    shop.plugins = ["pytest_randomly"]
    shop.run().expect(ran=every_test)
    shop.run().expect(ran=())
    shop.spoil("shop/tax.py", 5)
    shop.run().expect(ran={"test_food"}, failed={"test_food"})


def test_a_seed_gives_the_order_that_it_gives_without_us(shop):
    shop.plugins = ["pytest_randomly"]
    order = shop.plain("--randomly-seed=7").order
    assert shop.run("--randomly-seed=7").order == order
    shop.rewrite("shop/tax.py", 5)
    shop.rewrite("shop/tax.py", 20)
    shop.rewrite("shop/shipping.py", 499)
    assert shop.run("--randomly-seed=7").order == [name for name in order if name != "test_days"]


FLAKY = """\
import pytest

from shop.shipping import fee
from shop.tax import food


@pytest.mark.flaky(reruns=1)
def test_flaky(request):
    if request.node.execution_count == 1:
        assert fee() == 0
    assert food() == 5
"""


def test_a_test_that_passed_on_a_rerun_depends_on_every_attempt(shop):
    shop.plugins = ["pytest_rerunfailures"]
    shop.write({"tests/test_flaky.py": FLAKY})
    assert "1 rerun" in shop.run().expect().text
    assert red_history(shop.root, "tests/test_flaky.py::test_flaky") == []
    shop.run().expect(ran=())
    shop.rewrite("shop/shipping.py", 499)
    shop.run().expect(ran={"test_fee", "test_flaky"})
    shop.spoil("shop/tax.py", 5)
    for _ in range(2):
        shop.run().expect(ran={"test_food", "test_flaky"}, failed={"test_food", "test_flaky"})


PROPERTY = """\
from hypothesis import given, settings, strategies

from shop.tax import food


@settings(max_examples=5, deadline=None)
@given(strategies.integers(1, 9))
def test_property(n):
    assert n * food() == n * 5
"""


def test_hypothesis(shop):
    shop.plugins = ["_hypothesis_pytestplugin"]
    shop.write({"tests/test_property.py": PROPERTY})
    shop.run().expect()
    shop.run().expect(ran=())
    shop.spoil("shop/tax.py", 5)
    shop.run().expect(ran={"test_food", "test_property"}, failed={"test_food", "test_property"})


def test_every_installed_plugin_at_once(shop, every_test):
    del shop.variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    shop.plugins = ["no:tausik"]  # the entry point of the module that is loaded by name
    shop.run().expect(ran=every_test)
    shop.run().expect(ran=())
    shop.spoil("shop/tax.py", 5)
    shop.run().expect(ran={"test_food"}, failed={"test_food"})


def test_rerunfailures_talks_to_no_outside_service_under_xdist(shop, every_test):
    shop.plugins = ["xdist", "pytest_rerunfailures"]
    shop.run("-n1").expect(ran=every_test)
    shop.run("-n1").expect(ran=())
