"""The API's own tests, with a JUnit report in the directory given. Any tool that writes JUnit would do."""

import os
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).parent.parent / "src"))
import store


def test_a_title_is_trimmed():
    assert store.add("  milk ")["title"] == "milk"


def test_items_come_in_the_order_they_were_added():
    store.add("first")
    store.add("second")
    assert [item["title"] for item in store.items()] == ["first", "second"]


suite = ElementTree.Element("testsuite", name="api")
for test in (test_a_title_is_trimmed, test_items_come_in_the_order_they_were_added):
    case = ElementTree.SubElement(suite, "testcase", classname="store", name=test.__name__)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DATABASE"] = f"{scratch}/test.sqlite"
        try:
            test()
        except Exception as error:
            ElementTree.SubElement(case, "failure", message=repr(error))
Path(sys.argv[1]).mkdir(exist_ok=True)
ElementTree.ElementTree(suite).write(f"{sys.argv[1]}/api.xml")
sys.exit(suite.find(".//failure") is not None)
