import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seal.engine.cluster.tracebacks import Frame, error_lines, find_tracebacks
from seal.engine.explain.packet import PACKET_BYTES, Section, fit
from seal.engine.explain.sources import Sources
from seal.engine.project import find_project

NODE = """TypeError: Cannot read properties of undefined (reading 'id')
    at mark (/app/src/store.js:12:18)
    at async file:///app/src/server.js:30:5
    at Layer.handle [as handle_request] (/app/node_modules/express/lib/router/layer.js:95:5)"""
JAVA = """jakarta.servlet.ServletException: Request processing failed
\tat com.shop.Api.handle(Api.java:31) ~[classes/:na]
\tat java.base/java.lang.Thread.run(Thread.java:1583)
Caused by: java.lang.NullPointerException: item is null
\tat app//com.shop.Store$Items.mark(Store.java:12)
\t... 2 more"""
GO = """2027/01/04 05:00:00 http: panic serving 10.0.0.7:5000: assignment to entry in nil map
goroutine 18 [running]:
net/http.(*conn).serve.func1()
\t/usr/local/go/src/net/http/server.go:1947 +0xbe
main.mark(...)
\t/src/store.go:12
main.handle({0x7a1, 0xc0}, 0xc1)
\t/src/main.go:30 +0x2e"""
RUBY = """/app/lib/store.rb:12:in 'Store#mark': undefined method 'id' for nil (NoMethodError)
\tfrom /app/server.rb:30:in 'block in <main>'"""
RAILS = """NoMethodError (undefined method `id' for nil):

app/models/store.rb:12:in `mark'
app/controllers/items_controller.rb:30:in `update'"""
VITE = """[PARSE_ERROR] Expected `,` or `]` but found `;`
    ╭─[ src/Orders.jsx:12:20 ]
    │
 12 │   const cells = [name;"""


@pytest.mark.parametrize(
    ("text", "innermost"),
    [
        (NODE, "/app/src/store.js"),
        (JAVA, "com/shop/Store.java"),
        (GO, "/src/store.go"),
        (RUBY, "/app/lib/store.rb"),
        (RAILS, "app/models/store.rb"),
        (VITE, "src/Orders.jsx"),
    ],
    ids=["node", "java", "go", "ruby", "rails", "vite"],
)
@pytest.mark.parametrize("structured", [False, True])
def test_a_traceback_is_cut_out_of_its_log(text, innermost, structured):
    logged = json.dumps({"level": 50, "err": {"stack": text}}) if structured else text
    first, second = find_tracebacks(f"GET /items 200\n{logged}\nPATCH /items/1 500\n{logged}\nGET / 200\n")
    assert first.text == second.text == text
    assert next(frame for frame in first.frames if not frame.in_library) == Frame(innermost, 12)


def test_a_real_python_traceback_loses_its_library_frames_and_survives_another_threads_line(tmp_path):
    program = "import json\ndef read():\n    json.loads('{')\nread()\n"
    (tmp_path / "store.py").write_text(program)
    lines = subprocess.run([sys.executable, "store.py"], cwd=tmp_path, capture_output=True, text=True).stderr
    head, _, rest = lines.partition("    read()\n")
    (found,) = find_tracebacks(f"GET / 200\n{head}    read()\nGET /health 200\n{rest}GET /after 200\n")
    assert found.text.startswith("Traceback") and found.text.endswith("(char 1)")
    assert "decoder.py" not in found.text and found.text.count("(library frames)") == 1
    assert [frame.line for frame in found.frames if not frame.in_library] == [3, 4]


def test_plain_error_lines():
    errors = ["ERROR:  no such table", '{"level":"error","msg":"x"}', "nginx [error] 7#7: refused"]
    assert error_lines("\n".join(["GET /errors 200", "0 errors", *errors, errors[0]])) == errors


@pytest.mark.parametrize(
    ("service", "path", "line", "expected"),
    [
        ("api", "/app/src/store.py", 2, "api/src/store.py"),
        ("api", "/app/store.py", 2, "api/src/store.py"),
        ("api", "/usr/src/app/manage.py", 1, "api/manage.py"),
        ("api", "/app/cart/views.py", 1, "api/cart/views.py"),
        ("api", "com/shop/Store.java", 1, "api/src/main/java/com/shop/Store.java"),
        ("api-deployment", "/app/manage.py", 1, "api/manage.py"),
        (None, "http://web:8080/app.js?v=3", 1, "web/static/app.js"),
        ("api", "/app/views.py", 1, None),
        ("api", "/app/other/views.py", 1, None),
        ("api", "/app/src/store.py", 99, None),
        ("api", "/usr/local/lib/python3.13/site-packages/x/src/store.py", 1, None),
        ("web", "/app/dist/static/app.js", 1, None),
        (None, "/app/src/store.py", 1, None),
        ("api", "/app/.env", 1, None),
    ],
)
def test_a_path_in_a_container_is_named_only_when_it_plainly_matches(checkout, service, path, line, expected):
    api = ["src/store.py", "manage.py", "cart/views.py", "shop/views.py", "src/main/java/com/shop/Store.java"]
    names = [*(f"api/{name}" for name in (*api, ".env")), "web/static/app.js", "web/src/store.py"]
    checkout.write({"Tiltfile": "", **{f"services/{name}": "one\ntwo\n" for name in names}})
    place = Sources(find_project(start=checkout.root)).in_service(None, service, Frame(path, line))
    assert (place and place.path) == (expected and f"services/{expected}")


@settings(max_examples=20, deadline=None, database=None)
@given(st.lists(st.tuples(st.text(max_size=30), st.integers(1, 3000)), max_size=18))
def test_any_sections_fit_one_packet(parts):
    fitted = fit([Section("output", "title", text * times) for text, times in parts])
    assert sum(len(section.body.encode()) for section in fitted) <= PACKET_BYTES
