import json
import urllib.error
import urllib.request


class Client:
    def __init__(self, base_url):
        self.base_url = base_url
        self.token = ""

    def call(self, method, path, body=None):
        """The status and the reply."""
        content = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"}
        request = urllib.request.Request(f"{self.base_url}/api/{path}", content, headers, method=method)
        try:
            response = urllib.request.urlopen(request, timeout=10)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, json.load(response)

    def add(self, title):
        status, item = self.call("POST", "items", {"title": title})
        assert status == 201, item
        return item

    def items(self):
        status, items = self.call("GET", "items")
        assert status == 200, items
        return items
