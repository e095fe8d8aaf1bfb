"""examples/shop: a Helm chart, PostgreSQL, a migration Job and a Vite dev server."""

import shutil

import pytest

from tests.cluster.namespaces import own_namespace
from tests.cluster.subjects import Subject, free_port, running
from tests.projects import REPOSITORY

ADMIN = "api/admin/a-customer-is-no-admin"
TOTALS = "api/cart/totals-include-tax-and-shipping"
CHECKOUT = "ui/checkout/an-order-reaches-my-history"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop") / "shop"
    leavings = shutil.ignore_patterns(".workspace", "tests-results", "node_modules")
    shop = Subject(shutil.copytree(REPOSITORY / "examples/shop", root, ignore=leavings)).commit()
    with own_namespace(shop, root.parent), pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOP_PORT", str(free_port()))
        yield shop


def test_the_gate_is_green(shop):
    ran = shop.ci()
    assert ran.code == 0 and "8 passed" in ran.out, ran.out + ran.err


@pytest.fixture(scope="class")
def session(shop):
    with running(shop):
        yield


@pytest.mark.usefixtures("session")
class TestUnderOneSession:
    @pytest.fixture(autouse=True)
    def edits_undone(self, shop):
        yield
        shop.restore()

    def first_place(self, shop, slug):
        ran = shop.round("--reset", slug)
        assert ran.code == 1 and ran.verdicts[slug] == "FAIL", ran.out + ran.err
        place = shop.seal("outcomes", "explain", slug, "--json").json["places"][0]
        return place["path"], place["code"]

    def test_a_round_is_green(self, shop):
        ran = shop.round("--reset", "--all")
        assert ran.code == 0 and list(ran.verdicts.values()) == ["PASS"] * 8, ran.out + ran.err

    def test_an_edit_of_an_applied_migration_is_red(self, shop):
        shop.edit("backend/migrations/001_accounts.sql", "DEFAULT false", "DEFAULT true")
        assert self.first_place(shop, ADMIN)[0].startswith("outcomes/api/")

    def test_a_bug_in_the_shared_library_is_explained_to_its_line(self, shop):
        shop.edit("libs/pricing/__init__.py", 'line["price"]', 'line["cost"]')
        path, code = self.first_place(shop, TOTALS)
        assert path == "libs/pricing/__init__.py" and 'line["cost"]' in code

    def test_a_bug_in_the_front_end_is_explained_to_its_line(self, shop):
        shop.edit("frontend/src/money.js", "dollars.format(", "dollars.formatted(")
        path, code = self.first_place(shop, CHECKOUT)
        assert path == "frontend/src/money.js" and "formatted" in code


def test_a_failed_job_leads_with_its_exception_and_the_projects_own_frames(shop):
    shop.write({"backend/migrations/005_notes.sql": "ALTER TABLE absent ADD COLUMN note text;"})
    ran = shop.ci()
    shop.restore()
    _, error, frame, *_ = ran.err.rpartition("seal: shop-migrate failed")[2].splitlines()
    assert ran.code == 1 and 'relation "absent" does not exist' in error, ran.err
    assert frame.strip().startswith("backend/shop/manage.py:"), ran.err
