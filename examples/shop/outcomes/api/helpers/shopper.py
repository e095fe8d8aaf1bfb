import json
import urllib.error
import urllib.request


class Shopper:
    """A client of the API, with cookies of its own."""

    def __init__(self, base_url):
        self.base_url = base_url
        self.opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())

    def call(self, method, path, body=None, expect=200):
        content = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.base_url}/api{path}", content, headers, method=method)
        try:
            response = self.opener.open(request, timeout=20)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            reply = response.read().decode()
        assert response.status == expect, f"{method} {path} answered {response.status}: {reply}"
        return json.loads(reply)

    def product(self, name):
        return next(product for product in self.call("GET", "/products") if product["name"] == name)

    def add(self, name, quantity=1, expect=200):
        return self.call("POST", f"/cart/lines/{self.product(name)['id']}", {"quantity": quantity}, expect)

    def check_out(self):
        return self.call("POST", "/orders", {"address": "1 Main Street"}, expect=201)
